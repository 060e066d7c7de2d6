"""How near replay's bill for no proxy is to the logged one, and how fast replay is.

It reads DATA/coding-sessions.jsonl.gz, whose rows have `messages` with `times` and `usage`.
The logged bill is worked out here from the rows, at the default prices with Anthropic's premium
for writes. The rate leaves out loading the models; CPU time is also that of their processes.
"""

import asyncio
import json
import tempfile
import time
from collections import Counter
from pathlib import Path

import harness
import psutil

from senter_proxy.replay.figures import costs
from senter_proxy.replay.readers import read_sessions
from senter_proxy.replay.replayer import replaying

WRITE_PREMIUM = 1.25


def logged_bill(row, price):
    used = list(filter(None, row["usage"]))
    prompt, cached, output = (sum(u[name] for u in used) for name in ("prompt", "cached", "output"))
    written = (prompt - cached) * price.input * WRITE_PREMIUM
    return (written + cached * price.cached_input + output * price.output) / 1e6


def cpu_seconds():
    children = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(each.cpu_times()[:2]) for each in children)


async def measure(rows, settings):
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "rows.jsonl")
        file.write_text("\n".join(map(json.dumps, rows)))
        modelled, unexplained, count = Counter(), Counter(), 0
        async with replaying(settings) as replayer:
            began, cpu_before = time.perf_counter(), cpu_seconds()
            reading = read_sessions(file)
            async for step in replayer.steps(reading.requests):
                owner, spend = step.request.owner, step.outcome.spend
                modelled[owner] += costs([spend] if spend else [])["no_proxy"]
                unexplained[owner] += step.unexplained
                count += 1
            took, cpu = time.perf_counter() - began, cpu_seconds() - cpu_before
    print(
        f"{'session':32}{'logged':>9}{'modelled':>10}{'ratio':>7}{'without unexplained misses':>28}"
    )
    bills = [
        (
            row["id"],
            logged_bill(row, settings.policy.prices["default"]),
            modelled[o],
            unexplained[o],
        )
        for number, row in enumerate(rows, 1)
        for o in [f"{file.name}:{number}"]
    ]
    totals = (sum(bill[column] for bill in bills) for column in (1, 2, 3))
    for name, logged, ours, missed in [*bills, ("all", *totals)]:
        ratios = f"{ours / logged:7.3f}{(ours - missed) / logged:28.3f}"
        print(f"{name[:31]:32}{logged:9.2f}{ours:10.2f}{ratios}")
    print(f"{count:,} requests, {len(reading.problems)} skipped:", end=" ")
    print(f"{count / took:.1f} a second, {count / cpu:.1f} a second of CPU")


def main():
    given = harness.arguments(__doc__, scales=True).parse_args()
    path = given.data / "coding-sessions.jsonl.gz"
    if harness.is_there(path):
        rows = harness.rows(path)
        settings = harness.settings(tokens=harness.OFFLINE_TOKENS)
        asyncio.run(measure(rows[: harness.scaled(len(rows), given.scale)], settings))


if __name__ == "__main__":
    main()
