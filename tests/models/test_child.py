"""Calls to a child process, with workers from the standard library."""

import asyncio
import contextlib

import pytest

from senter_proxy.failure import Unavailable
from senter_proxy.models.child import Child

pytestmark = pytest.mark.slow


@contextlib.asynccontextmanager
async def running(worker, stall_s=60, in_hand=1):
    child = Child("worker", worker, stall_s=stall_s, in_hand=in_hand)
    await child.settled()
    try:
        yield child
    finally:
        await child.close()


async def test_urgent_calls_overtake_others_and_each_gets_its_own_result():
    async with running("builtins:list", in_hand=3) as child:
        calls = [child.begin("append", name, background=True) for name in ("first", "last")]
        calls += [child.begin("append", number) for number in range(5)]
        calls.pop().cancel()  # before the child was given it
        refused = child.begin("index", "absent")
        await asyncio.gather(*calls)
        with pytest.raises(Unavailable, match="failed"):
            await refused
        assert await child.call("copy") == ["first", 0, 1, 2, 3, "last"]
        places = await asyncio.gather(*(child.call("index", number) for number in range(4)))
        assert places == [1, 2, 3, 4]


async def test_a_stall_fails_every_call_that_is_in_hand_or_waiting():
    async with running("threading:Event", stall_s=0.2, in_hand=2) as child:
        calls = [child.call(method) for method in ("wait", "is_set", "is_set")]
        outcomes = await asyncio.gather(*calls, return_exceptions=True)
        assert [str(each) for each in outcomes] == ["the worker stopped"] * 3
