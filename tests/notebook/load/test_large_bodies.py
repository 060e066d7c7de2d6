"""Others are served while a large request is at any step. Each step is held open to show it."""

import asyncio
import gzip
import json
import threading

import pytest

from senter_proxy.models.tokens import TokenCounter
from senter_proxy.wire import formats
from senter_proxy.wire.large import piecewise
from tests.support.proxy import eventually, user

FILE = {"type": "file", "file": {"file_data": "data:application/pdf;base64," + "A" * 3_000_000}}
LARGE = {"model": "m", "messages": [user([{"type": "text", "text": "Sum it up"}, FILE])]}
STEPS = {
    "inflating": (formats, "decompress", lambda raw, coding, limit: coding),
    "parsing": (piecewise, "loads", lambda raw: True),
    "counting": (TokenCounter, "of_message", lambda _, message: message.attachments),
    "writing": (piecewise, "dumps", lambda value: True),
}


@pytest.fixture
def hold(monkeypatch):
    """On the event loop, a held step would stop the test itself, so there it is only noted."""
    release, threads = threading.Event(), []

    def holding(step):
        owner, name, is_the_large_one = STEPS[step]
        work = getattr(owner, name)

        def held(*given):
            if is_the_large_one(*given):
                threads.append(threading.current_thread())
                if threads[-1] is not threading.main_thread():
                    release.wait(30)
            return work(*given)

        monkeypatch.setattr(owner, name, held)
        return threads, release

    yield holding
    release.set()
    assert threading.main_thread() not in threads


async def send(proxy, raw, **headers):
    async with proxy.post(raw, headers=headers) as reply:
        await reply.read()
        return reply


@pytest.mark.parametrize(
    ("step", "policy"),
    [
        *((step, {"upstream": {"model": "other"}}) for step in STEPS),
        ("counting", {"mode": "shadow"}),
        ("parsing", {"mode": "canary"}),
        ("counting", {"mode": "off", "dispatch": [{"name": "a", "min_tokens": 9, "to": "main"}]}),
    ],
)
async def test_another_owner_streams_meanwhile(proxy, upstream, hold, step, policy):
    proxy.configure(**policy)
    (threads, release), raw = hold(step), json.dumps(LARGE).encode()
    headers = {"Content-Encoding": "gzip"} if step == "inflating" else {}
    large = asyncio.create_task(send(proxy, gzip.compress(raw, 1) if headers else raw, **headers))
    await eventually(lambda: threads, seconds=30)
    said = await proxy.chat(key="another").say("Explain tides", stream=True)
    assert (said.text, said.reason == "deadline") == (upstream.DEFAULT, False)
    release.set()
    assert (await large).status == 200
    assert LARGE["messages"] in [each.body["messages"] for each in upstream.received]


async def test_one_owners_huge_requests_take_one_thread_and_are_sent_at_the_deadline(
    proxy, upstream, hold
):
    proxy.configure(senter={"timeout_ms": 50})
    (threads, _), raw = hold("counting"), json.dumps(LARGE).encode()
    replies = await asyncio.gather(*(send(proxy, raw) for _ in range(3)))
    assert {reply.headers["X-Senter-Reason"] for reply in replies} == {"deadline"}
    assert len(threads) == 1
    assert {each.raw for each in upstream.received} == {raw}
    assert upstream.last.headers["Content-Length"] == str(len(raw))
