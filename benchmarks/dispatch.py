"""How often dispatch rules by examples and by tier choose rightly, as `explain` reports them.

uv run python benchmarks/dispatch.py [--tuning]
"""

import argparse
import asyncio
import json
import tempfile
from pathlib import Path

import aiohttp
from harness import HERE, OFFLINE_TOKENS, rows, settings, share

from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.server.serving import listening

NOWHERE = {"url": "http://127.0.0.1:9/v1", "prices": {"input": 0, "output": 0}}  # never contacted
POLICY = {
    "upstream": {"url": NOWHERE["url"]},
    "upstreams": {"other": NOWHERE},
    "tokens": OFFLINE_TOKENS,
    "senter": {"timeout_ms": 30_000},
}


async def moved_by(rule, texts, home, http):
    """For each text: whether the rule takes it, or None where it is answered locally."""
    home.policies.write_text(
        json.dumps(POLICY | {"dispatch": [{"name": "r", "to": "other"} | rule]})
    )
    moved = []
    for text in texts:
        body = {"model": "m", "messages": [{"role": "user", "content": text}]}
        async with http.post("/senter/explain", json=body) as reply:
            upstream = (await reply.json()).get("upstream")
        moved.append(upstream and upstream == "other")
    return moved


def report(title, pairs):
    """Of (whether it moved, whether it should have)."""
    wanted, others = (
        [m for m, label in pairs if m is not None and label is side] for side in (True, False)
    )
    print(f"{title}: moved {share(sum(wanted), len(wanted))} of those that it is for, ", end="")
    print(f"and {share(sum(others), len(others))} of the others")


async def by_examples(cases, private, home, http):
    """Every message of a file against every rule of it."""
    messages, pairs = [row for row in cases if "text" in row], []
    for rule in (row for row in cases if "examples" in row):
        keys = {"examples": rule["examples"], "private": private}
        moved = await moved_by(keys, [row["text"] for row in messages], home, http)
        pairs += zip(moved, (row["rule"] == rule["rule"] for row in messages), strict=True)
    return pairs


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="the rows that chose the thresholds")
    kind = "tuning-*" if parser.parse_args().tuning else "held-out"
    files = [rows(path) for path in sorted(HERE.glob(f"cases/dispatch-{kind}.jsonl"))]
    tasks = rows(HERE / "cases/gates-held-out.jsonl")
    settings()  # quiets the log
    with tempfile.TemporaryDirectory() as folder:
        (home := Home(Path(folder))).policies.write_text(json.dumps(POLICY))
        async with (
            listening(LiveSettings(Sources(home)), "127.0.0.1", 0) as (proxy, url),
            aiohttp.ClientSession(url) as http,
        ):
            await proxy.warming
            await proxy.services.settled()
            for title, private in (("examples", False), ("examples, private", True)):
                judged = [await by_examples(cases, private, home, http) for cases in files]
                report(title, [pair for pairs in judged for pair in pairs])
            moved = await moved_by({"tier": "fast"}, [row["task"] for row in tasks], home, http)
            report(
                "tier: fast",
                list(zip(moved, (row["tier"] == "fast" for row in tasks), strict=True)),
            )


if __name__ == "__main__":
    asyncio.run(main())
