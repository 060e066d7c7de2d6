"""Start-up, memory, local answers' latency, long conversations, and many open streams;
many owners, a growing notebook, forgetting, and the neighbours of a huge history.

uv run python benchmarks/footprint.py DATA_FOLDER [--only SECTION ...] [--requests 100000]
"""

import asyncio
import itertools
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import contenders
from driving import CLIENTS, configure, fill_notebook, health, session, timed, until_idle
from harness import OFFLINE_TOKENS, arguments, percentile, rows, scaled
from long_talk import added_turns
from scaling import forgetting, growth, neighbours, owners
from scaling.notebooks import Bench
from workloads import encoded

STREAMS = 1000
STARTS = 7
WAKING = ("Which city do I live in?", "Ich habe eine Katze und esse kein Fleisch.")


def user(text):
    return {"role": "user", "content": text}


def help_seconds(scale):
    def once():
        began = time.perf_counter()
        command = [sys.executable, "-m", "senter_proxy", "--help"]
        subprocess.run(command, capture_output=True, check=True)
        return time.perf_counter() - began

    return median(once() for _ in range(scaled(STARTS, scale)))


async def first_start(http, upstream, tokens):
    with tempfile.TemporaryDirectory() as scratch:
        configure(home := Path(scratch), tokens=tokens)
        async with contenders.running(http, contenders.ours(home, upstream.url)) as server:
            return server.started_s


async def local_answers(http, server, scale):
    await timed(http, server, encoded([user("Remember that my locker is 214.")]), "recall")
    await until_idle(http, server)
    asked = {"trivial": ("hi", "thanks", "good morning"), "recall": ("What's my locker number?",)}
    for route, turns in asked.items():
        times = []
        for words in itertools.islice(itertools.cycle(turns), scaled(100, scale)):
            times.append(await timed(http, server, encoded([user(words)]), route))
            await asyncio.sleep(0.02)
        print(f"{route}: p95 {percentile(times, 0.95):.1f} ms")


async def long_conversation(http, server, data, scale, tokens, reaching_back):
    tokens, before = scaled(tokens, scale), server.megabytes()
    known = await added_turns(http, server, data, scale, tokens, reaching_back)
    print(
        f"{'an order' if reaching_back else 'talk'} added to {tokens:,} tokens: median "
        f"{median(known):.1f} ms, p95 {percentile(known, 0.95):.1f} ms; "
        f"{server.megabytes() - before:+.0f} MB"
    )


async def open_streams(http, server, upstream, count):
    async def opened(number):
        body = encoded([user(f"Write part {number} of the report.")], stream=True)
        reply = await http.post(
            f"{server.url}/v1/chat/completions", data=body, headers={"X-Hold": "1"}
        )
        await reply.content.readline()
        return reply

    replies = await asyncio.gather(*map(opened, range(count)))
    size = server.megabytes()
    await http.post(f"{upstream.url}/release")
    whole = sum([(await reply.read()).endswith(b"[DONE]\n\n") for reply in replies])
    print(f"{whole} of {count} streams, open at once, finished; {size:.0f} MB meanwhile")


async def soak(http, server, data, count):
    said = [row["messages"][-1]["content"] for row in rows(data / "routing-train.jsonl")]
    numbers, began = iter(range(1, count + 1)), time.perf_counter()

    async def client():
        for number in numbers:
            await timed(http, server, encoded([user(f"{said[number % len(said)]} ({number})")]))
            if number % max(1, count // 10) == 0:
                print_size(server, f"after {number:,} requests")

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    print(f"{count / (time.perf_counter() - began):.0f} a second; then", await health(http, server))


async def basics(bench):
    http, up, data, scale = bench.http, bench.upstream, bench.data, bench.scale
    print(f"--help: {help_seconds(scale):.2f} s")
    starts = [await first_start(http, up, bench.tokens) for _ in range(scaled(STARTS, scale))]
    print(f"forwarding after {median(starts):.2f} s; at worst {max(starts):.2f}")
    with bench.home() as home:
        async with bench.serving(home) as server:
            await fill_notebook(http, server, data, scale)
            await local_answers(http, server, scale)
            await open_streams(http, server, up, scaled(STREAMS, scale))
            for kind in itertools.product((100_000, 1_000_000), (True, False)):
                await long_conversation(http, server, data, scale, *kind)


def print_size(server, when):
    parts = (f"{each.memory_full_info().pss >> 20}" for each in server.family())
    print(f"all processes, {when}: {server.megabytes():.0f} MB ({' + '.join(parts)})", flush=True)


async def models(bench):
    http = bench.http
    with bench.home(senter={"unload_after_s": 3, "reader": None, "multilingual": None}) as home:
        async with bench.serving(home) as server:
            await timed(http, server, encoded([user("I live in Ghent.")]))
            await until_idle(http, server)
            print_size(server, "just after use, with a small notebook")
            await fill_notebook(http, server, bench.data, bench.scale)
            await timed(http, server, encoded([user("I keep bees.")]))
            await until_idle(http, server)
            print_size(server, "just after use")
            await asyncio.sleep(4)
            print_size(server, "at rest")
    with bench.home() as home:
        async with bench.serving(home) as server:
            await timed(http, server, encoded([user("I live in Ghent.")]))
            await fill_notebook(http, server, bench.data, bench.scale)
            while set((state := await health(http, server))["models"].values()) != {"loaded"}:
                assert not state["problems"], state
                for words in WAKING:
                    await timed(http, server, encoded([user(words)]))
                await until_idle(http, server)
            print_size(server, "with every model")


async def memory_run(bench, requests):
    if requests:
        with bench.home() as home:
            async with bench.idle_proxy(home) as server:
                await soak(bench.http, server, bench.data, scaled(requests, bench.scale))


SECTIONS = {
    "basics": basics,
    "models": models,
    "owners": owners.measure,
    "growth": growth.measure,
    "forgetting": forgetting.measure,
    "neighbours": neighbours.measure,
    "memory": memory_run,
}


async def main():
    parser = arguments(__doc__, scales=True)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--requests", type=int, default=100_000, help="for the memory run")
    parser.add_argument("--only-memory-run", action="store_const", dest="only", const=["memory"])
    parser.add_argument("--encoding", default=OFFLINE_TOKENS["encoding"], help="for token counts")
    given = parser.parse_args()
    sections = SECTIONS | {"memory": partial(memory_run, requests=given.requests)}
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    async with session() as http, contenders.running(http, contenders.script("upstream")) as up:
        bench = Bench(http, up, given.data, given.scale, {"encoding": given.encoding})
        for name in given.only:
            await sections[name](bench)


if __name__ == "__main__":
    asyncio.run(main())
