"""What the proxy adds to a request, beside a bare relay and LiteLLM's proxy, in one run.

    uv run python benchmarks/overhead.py DATA_FOLDER [--litellm PATH_TO_ITS_COMMAND]

Its parts are `targets` (each speed target, with a profile and 50 facts in the notebook), `loopback`
(latency and throughput in each mode), `link` (the first byte from a distant HTTPS upstream, which
needs openssl) and `failover` (from a refused connection).

Install LiteLLM apart: uv venv ../litellm && uv pip install --python ../litellm 'litellm[proxy]'
No server is sent the same prompt twice. benchmarks/footprint.py has start-up, size and memory.
"""

import asyncio
import itertools
import tempfile
from pathlib import Path
from statistics import median

import contenders
from distance import failover, first_bytes
from driving import configure, fill_notebook, latencies, logged, session, teach, throughput
from harness import arguments, percentile, scaled
from targets import WARM_UP, against_targets
from workloads import agent_prompt, agent_requests, chat_requests

PREPARED = 5000  # requests of each kind, at least
WAYS = {
    "off": {"mode": "off"},
    "shadow": {"mode": "shadow"},
    "active": {},
    "taught": {},  # with five taught facts too, whose close calls go to the encoder
    "no-memory": {"notebook": {"memory_tokens": 0}},
}
TAUGHT = (
    "I decline meetings on Mondays",
    "I live in Ghent",
    "I am allergic to peanuts",
    "I am vegetarian",
    "I have two kids",
)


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


async def on_loopback(given, workloads):
    floor = {}
    print(f"{'':14} chat: added, p95  agent: added, p95  chat/s  agent/s")
    async with session() as http, contenders.running(http, contenders.script("upstream")) as up:
        await measure(http, "no proxy", up, workloads, given, floor)
        async with contenders.running(http, contenders.script("relay", up.url)) as bare:
            await measure(http, "bare relay", bare, workloads, given, floor)
        with tempfile.TemporaryDirectory() as scratch:
            if given.litellm:
                command = contenders.litellm(given.litellm, Path(scratch), up.url)
                async with contenders.running(http, command, contenders.LITELLM_ENV) as theirs:
                    await measure(http, "LiteLLM", theirs, workloads, given, floor)
            for mode in given.modes:
                (home := Path(scratch, mode)).mkdir()
                configure(home, mode="off" if mode == "off" else "active")
                async with contenders.running(http, contenders.ours(home, up.url)) as server:
                    if mode != "off":
                        await fill_notebook(http, server, given.data, given.scale)
                    if mode == "taught":
                        await teach(http, server, TAUGHT)
                    configure(home, **WAYS[mode])
                    kept = None if "mode" in WAYS[mode] else home
                    await measure(http, f"ours, {mode}", server, workloads, given, floor, kept)


PARTS = {
    "targets": against_targets,
    "loopback": on_loopback,
    "link": first_bytes,
    "failover": failover,
}


async def main():
    parser = arguments(__doc__, scales=True)
    parser.add_argument("--litellm", help="the litellm command, in its own environment")
    parser.add_argument("--requests", type=int, default=250, help="timed one by one, of each kind")
    parser.add_argument("--seconds", type=float, default=5, help="of load, for each kind")
    parser.add_argument("--rate", type=int, default=30, help="chats a second, as the steady load")
    parser.add_argument("--modes", nargs="*", choices=WAYS, default=list(WAYS))
    parser.add_argument("--rounds", type=int, default=40, help="of each kind, in link and failover")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    given = parser.parse_args()
    count, (whose, *prompt) = scaled(PREPARED, given.scale), agent_prompt(given.data)
    agent = list(itertools.islice(agent_requests(given.data, *prompt), count))
    workloads = {"chat": chat_requests(given.data, count), "agent": agent}
    print(f"agent request: {median(map(len, agent)) / 1000:.0f} KB; {whose}")
    for part in given.parts:
        await PARTS[part](given, workloads)


if __name__ == "__main__":
    asyncio.run(main())
