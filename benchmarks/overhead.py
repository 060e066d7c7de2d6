"""What the proxy adds to a request, beside a bare relay and LiteLLM's proxy, in one run.

    uv run python benchmarks/overhead.py DATA_FOLDER [--litellm PATH_TO_ITS_COMMAND]

Install LiteLLM apart: uv venv ../litellm && uv pip install --python ../litellm 'litellm[proxy]'
No server is sent the same prompt twice. benchmarks/footprint.py has start-up, size and memory.
"""

import asyncio
import itertools
import json
import tempfile
import time
from pathlib import Path
from statistics import median

import aiohttp
import contenders
from harness import HERE, OFFLINE_TOKENS, arguments, percentile, rows, scaled
from workloads import agent_prompt, agent_requests, chat_requests, encoded

CLIENTS = 32
MOMENTS = 1000
WARM_UP = 20
PREPARED = 4000  # requests of each kind, at least
WAYS = {
    "off": {"mode": "off"},
    "shadow": {"mode": "shadow"},
    "active": {},
    "taught": {},  # with five taught facts too, whose close calls go to the encoder
    "no-memory": {"notebook": {"memory_tokens": 0}},
}


def session():
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        headers={"Authorization": f"Bearer {contenders.KEY}", "Content-Type": "application/json"},
    )


async def timed(http, server, body, route=None):
    """Milliseconds to the reply's last byte."""
    began = time.perf_counter()
    async with http.post(f"{server.url}/v1/chat/completions", data=body) as reply:
        content = await reply.read()
    took = (time.perf_counter() - began) * 1000
    assert reply.status == 200, content
    assert route in (None, reply.headers.get("X-Senter-Route")), dict(reply.headers)
    return took


async def health(http, server):
    async with http.get(f"{server.url}/health") as reply:
        return await reply.json()


async def until_idle(http, server):
    while not (state := await health(http, server))["ready"] or state["backlog"]:
        assert not state["problems"], state
        await asyncio.sleep(0.5)


def configure(home, **policy):
    (home / "policies.yaml").write_text(json.dumps({"tokens": OFFLINE_TOKENS} | policy))


async def fill_notebook(http, server, data, scale):
    """With people's talk of their lives, so that there are facts to weigh on every turn."""
    said = [message for chat in rows(data / "long-chats.jsonl") for message in chat["messages"]]
    await until_idle(http, server)
    for start in range(0, min(len(said), scaled(MOMENTS, scale)), 50):
        chosen, roles = said[start : start + 49], itertools.cycle(["user", "assistant"])
        talk = [message | {"role": role} for message, role in zip(chosen, roles, strict=False)]
        await timed(http, server, encoded(talk))
    await until_idle(http, server)


async def teach(http, server):
    for case in rows(HERE / "cases/facts.jsonl")[:5]:
        said = {"role": "user", "content": f"Remember that {case['fact']}"}
        await timed(http, server, encoded([said]), "recall")
    await until_idle(http, server)


async def latencies(http, server, bodies, warm_up):
    """One at a time, with a pause, as one person's requests come."""
    times = []
    for body in bodies:
        times.append(await timed(http, server, body))
        await asyncio.sleep(0.01)
    return times[warm_up:]


async def throughput(http, server, bodies, seconds):
    """Each client keeps to its own run of five, so that a tool loop's rounds come in order."""
    done, began = 0, time.perf_counter()

    async def client():
        nonlocal done
        while time.perf_counter() - began < seconds and (run := list(itertools.islice(bodies, 5))):
            for body in run:
                await timed(http, server, body)
                done += 1

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return done / (time.perf_counter() - began)


def logged(home, count):
    return [
        json.loads(line) for line in (home / "decisions.jsonl").read_text().splitlines()[-count:]
    ]


async def measure(http, name, server, workloads, given, floor, home=None):
    figures, warm_up = [], scaled(WARM_UP, given.scale)
    one_by_one = warm_up + scaled(given.requests, given.scale)
    for workload, bodies in workloads.items():
        times = await latencies(http, server, bodies[:one_by_one], warm_up)
        floor.setdefault(workload, median(times))
        figures.append(f"{median(times) - floor[workload]:7.2f} {percentile(times, 0.95):7.1f}")
        if home and workload == "chat":
            records = logged(home, len(times))
            slow = [t for t, record in zip(times, records, strict=True) if record["encoder_ms"]]
            apart = f"{len(slow) / len(times):.0%} of chat turns waited for the encoder"
            apart += f", and added {median(slow) - floor[workload]:.2f} ms" if slow else ""
    for bodies in workloads.values():
        await asyncio.sleep(2 * given.scale)
        rest = iter(bodies[one_by_one:])
        figures.append(f"{await throughput(http, server, rest, given.seconds * given.scale):8.0f}")
        if home:
            last = logged(home, scaled(200, given.scale))
            unread = sum(record["reason"] in ("deadline", "overloaded") for record in last)
            apart += f"; {unread} of the last {len(last)} under load passed the deadline"
    print(f"{name:14}", *figures, f"\n{'':14} {apart}" if home else "", flush=True)


async def main():
    parser = arguments(__doc__, scales=True)
    parser.add_argument("--litellm", help="the litellm command, in its own environment")
    parser.add_argument("--requests", type=int, default=250, help="timed one by one, of each kind")
    parser.add_argument("--seconds", type=float, default=5, help="of load, for each kind")
    parser.add_argument("--modes", nargs="*", choices=WAYS, default=list(WAYS))
    given, floor = parser.parse_args(), {}
    count, (whose, *prompt) = scaled(PREPARED, given.scale), agent_prompt(given.data)
    agent = list(itertools.islice(agent_requests(given.data, *prompt), count))
    workloads = {"chat": chat_requests(given.data, count), "agent": agent}
    print(f"agent request: {median(map(len, agent)) / 1000:.0f} KB; {whose}")
    print(f"{'':14} chat: added, p95  agent: added, p95  chat/s  agent/s")
    async with session() as http, contenders.running(http, contenders.script("upstream")) as up:
        await measure(http, "no proxy", up, workloads, given, floor)
        async with contenders.running(http, contenders.script("relay", up.url)) as bare:
            await measure(http, "bare relay", bare, workloads, given, floor)
        with tempfile.TemporaryDirectory() as scratch:
            if given.litellm:
                command = contenders.litellm(given.litellm, Path(scratch), up.url)
                offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
                offline["LITELLM_MASTER_KEY"] = contenders.KEY
                async with contenders.running(http, command, offline) as theirs:
                    await measure(http, "LiteLLM", theirs, workloads, given, floor)
            for mode in given.modes:
                (home := Path(scratch, mode)).mkdir()
                configure(home, mode="off" if mode == "off" else "active")
                async with contenders.running(http, contenders.ours(home, up.url)) as server:
                    if mode != "off":
                        await fill_notebook(http, server, given.data, given.scale)
                    if mode == "taught":
                        await teach(http, server)
                    configure(home, **WAYS[mode])
                    kept = None if "mode" in WAYS[mode] else home
                    await measure(http, f"ours, {mode}", server, workloads, given, floor, kept)


if __name__ == "__main__":
    asyncio.run(main())
