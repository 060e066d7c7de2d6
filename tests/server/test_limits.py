import asyncio
import json

import pytest

from senter_proxy.pipeline import triage
from tests.support.proxy import eventually, user
from tests.support.upstream import completion

HI = [user("hi")]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ({"messages": HI * 4}, "too-many-messages"),
        ({"messages": HI, "x": json.loads("[" * 300 + "]" * 300)}, "nested-too-deeply"),
        ({"messages": HI, "x": "," * 2_100_000}, "too-many-values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_past_a_limit_a_request_is_only_relayed(proxy, upstream, body, reason):
    proxy.configure(limits={"max_messages": 3})
    async with proxy.post(body) as reply:
        assert reply.headers["X-Senter-Reason"] == reason
    assert upstream.last.raw == json.dumps(body).encode()


async def test_open_bodies_are_limited_together_and_the_room_comes_back(proxy, upstream):
    proxy.configure(mode="off", limits={"max_held_mb": 0.15})
    release, large = asyncio.Event(), [user("x" * 100_000)]

    async def held(_, received):
        await release.wait()
        return completion(received, "Done.")

    upstream.script = held
    first = asyncio.create_task(proxy.send(large))
    await eventually(lambda: upstream.received)
    async with proxy.post({"messages": large}) as refused:
        assert (refused.status, "limits.max_held_mb" in await refused.text()) == (503, True)
    release.set()
    assert [(await first).status, (await proxy.send(large)).status] == [200, 200]


async def test_while_too_many_are_being_decided_others_are_only_relayed(proxy, monkeypatch):
    proxy.configure(limits={"max_deciding": 1})
    began, release, decide = asyncio.Event(), asyncio.Event(), triage.decide

    async def slowly(*arguments):
        began.set()
        await release.wait()
        return await decide(*arguments)

    monkeypatch.setattr(triage, "decide", slowly)
    first = asyncio.create_task(proxy.chat().say("hi"))
    await began.wait()
    assert (await proxy.chat().say("hi")).reason == "overloaded"
    release.set()
    assert [(await first).route, (await proxy.chat().say("hi")).route] == ["trivial"] * 2
