"""Start-up, memory, local answers' latency, long conversations, and many open streams.

uv run python benchmarks/footprint.py DATA_FOLDER [--requests 100000]
"""

import asyncio
import itertools
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import contenders
from harness import OFFLINE_TOKENS, arguments, percentile, rows
from overhead import CLIENTS, configure, encoded, fill_notebook, health, session, timed, until_idle

STREAMS = 1000
TOKENS_A_CHARACTER = 1 / 4.4


def user(text):
    return {"role": "user", "content": text}


def help_seconds():
    def once():
        began = time.perf_counter()
        subprocess.run([sys.executable, "-m", "senter_proxy", "--help"], capture_output=True)
        return time.perf_counter() - began

    return median(once() for _ in range(7))


async def first_start(http, upstream, tokens):
    with tempfile.TemporaryDirectory() as scratch:
        configure(home := Path(scratch), tokens=tokens)
        async with contenders.running(http, contenders.ours(home, upstream.url)) as server:
            return server.started_s


async def local_answers(http, server):
    await timed(http, server, encoded([user("Remember that my locker is 214.")]), "recall")
    await until_idle(http, server)
    asked = {"trivial": ("hi", "thanks", "good morning"), "recall": ("What's my locker number?",)}
    for route, turns in asked.items():
        times = []
        for words in itertools.islice(itertools.cycle(turns), 100):
            times.append(await timed(http, server, encoded([user(words)]), route))
            await asyncio.sleep(0.02)
        print(f"{route}: p95 {percentile(times, 0.95):.1f} ms")


async def long_conversation(http, server, data, tokens, reaching_back):
    """Turns that keep reaching back are sent whole. Mere talk soon goes on a checkpoint."""
    said = [m["content"] for chat in rows(data / "long-chats.jsonl") for m in chat["messages"]]
    source, messages, size = enumerate(itertools.cycle(said), tokens + reaching_back), [], 0
    while size * TOKENS_A_CHARACTER < tokens or len(messages) % 2:
        text = " ".join(f"{words} ({n})" for n, words in itertools.islice(source, 6))
        messages.append({"role": ("user", "assistant")[len(messages) % 2], "content": text})
        size += len(text)
    before, times = server.megabytes(), []
    for turn in range(45):
        messages.append(user(f"Add step {turn} to the plan." if reaching_back else said[-turn]))
        times.append(await timed(http, server, encoded(messages)))
        messages.append({"role": "assistant", "content": contenders.TEXT})
        await asyncio.sleep(max(0.1, 2 * times[-1] / 1000) if turn > 4 else 2 + tokens / 2e5)
    known = times[5:]
    print(
        f"{'an order' if reaching_back else 'talk'} added to {tokens:,} tokens: median "
        f"{median(known):.1f} ms, p95 {percentile(known, 0.95):.1f} ms; "
        f"{server.megabytes() - before:+.0f} MB"
    )


async def open_streams(http, server, upstream):
    async def opened(number):
        body = encoded([user(f"Write part {number} of the report.")], stream=True)
        reply = await http.post(
            f"{server.url}/v1/chat/completions", data=body, headers={"X-Hold": "1"}
        )
        await reply.content.readline()
        return reply

    replies = await asyncio.gather(*map(opened, range(STREAMS)))
    size = server.megabytes()
    await http.post(f"{upstream.url}/release")
    whole = sum([(await reply.read()).endswith(b"[DONE]\n\n") for reply in replies])
    print(f"{whole} of {STREAMS} streams, open at once, finished; {size:.0f} MB meanwhile")


async def soak(http, server, data, count):
    said = [row["messages"][-1]["content"] for row in rows(data / "routing-train.jsonl")]
    numbers, began = iter(range(1, count + 1)), time.perf_counter()

    async def client():
        for number in numbers:
            await timed(http, server, encoded([user(f"{said[number % len(said)]} ({number})")]))
            if number % (count // 10) == 0:
                print(f"after {number:,} requests: {server.megabytes():.0f} MB", flush=True)

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    print(f"{count / (time.perf_counter() - began):.0f} a second; then", await health(http, server))


async def main():
    parser = arguments(__doc__)
    parser.add_argument("--requests", type=int, default=100_000, help="for the memory run")
    parser.add_argument("--only-memory-run", action="store_true")
    parser.add_argument("--encoding", default=OFFLINE_TOKENS["encoding"], help="for token counts")
    given = parser.parse_args()
    tokens = {"encoding": given.encoding}
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    async with session() as http, contenders.running(http, contenders.script("upstream")) as up:
        with tempfile.TemporaryDirectory() as scratch:
            configure(home := Path(scratch), tokens=tokens)
            if not given.only_memory_run:
                print(f"--help: {help_seconds():.2f} s")
                starts = [await first_start(http, up, tokens) for _ in range(7)]
                print(f"forwarding after {median(starts):.2f} s; at worst {max(starts):.2f}")
                async with contenders.running(http, contenders.ours(home, up.url)) as server:
                    await fill_notebook(http, server, given.data)
                    await local_answers(http, server)
                    parts = (f"{each.memory_full_info().pss >> 20}" for each in server.family())
                    print(f"all processes: {server.megabytes():.0f} MB ({' + '.join(parts)})")
                    await open_streams(http, server, up)
                    for kind in itertools.product((100_000, 1_000_000), (True, False)):
                        await long_conversation(http, server, given.data, *kind)
        with tempfile.TemporaryDirectory() as scratch:
            configure(home := Path(scratch), tokens=tokens)
            if given.requests:
                async with contenders.running(http, contenders.ours(home, up.url)) as server:
                    await until_idle(http, server)
                    await soak(http, server, given.data, given.requests)


if __name__ == "__main__":
    asyncio.run(main())
