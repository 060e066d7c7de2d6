"""dispatch.db as its first version wrote it. Every later one must read it."""

import calendar
import gzip
from pathlib import Path

from tests.support.dispatch import Talk
from tests.support.proxy import dialogue

SAMPLE = Path(__file__).with_name("dispatch-1.db.gz")
THEN = calendar.timegm((2099, 6, 15, 12, 0, 0))  # so that its spending is never pruned
LAST_EXCHANGE = dialogue("Make it shorter", "Here is the local model's answer.")


def configure(proxy, local):
    proxy.key = "sample"
    proxy.configure(
        mode="off",
        upstream={"prices": {"input": 50_000, "output": 100_000}},
        upstreams={"local": {"url": local.url, "prices": {"input": 0, "output": 0}}},
        dispatch=[{"name": "health", "match": "therapist", "to": "local", "private": True}],
        budgets=[{"name": "cap", "limit": 2, "each": "owner"}],
    )


async def test_its_spending_and_its_private_conversation_still_hold(own_proxy, local, clock):
    configure(own_proxy, local)
    own_proxy.home.dispatch.write_bytes(gzip.decompress(SAMPLE.read_bytes()))
    clock.now = THEN
    async with own_proxy.running(wait=False):
        assert await Talk(own_proxy, *LAST_EXCHANGE).say() == "local"
        assert [await Talk(own_proxy).say() for _ in range(2)] == ["main", 429]
