"""Connections are reused, and a request is sent again only where that is safe."""

import asyncio
import json
import socket
import struct

import pytest
from aiohttp import web

from senter_proxy.upstreams.outbound import connections
from tests.support.network import WatchedUpstream
from tests.support.proxy import eventually, user
from tests.support.upstream import chunk, completion, events, stream_of

MESSAGES = [user("Write a poem about rain")]
LAST_EVENTS = {
    "/v1/chat/completions": events(chunk({"content": "Rain."}, "stop")),
    "/v1/messages": b'event: message_stop\ndata: {"type": "message_stop"}\n\n',
    "/v1/responses": b'event: response.completed\ndata: {"instructions": "%b"}\n\n'
    % (b"x" * 90_000),
    "/api/chat": b'{"message": {"role": "assistant", "content": "Rain."}, "done": true}\n',
}


@pytest.fixture
async def far(proxy):
    async with WatchedUpstream().running() as far:
        proxy.configure(upstream={"url": far.url})
        yield far


def closing_reused(far, after=b"", reset=False):
    async def script(request, received):
        if far.is_reused:
            request.transport.write(after)
            linger = (socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
            request.transport.get_extra_info("socket").setsockopt(*linger)
            request.transport.close()
        return completion(received, "Fine.") if request.method == "POST" else web.Response()

    far.script = script


async def statuses(proxy, count, **fields):
    return [(await proxy.send(MESSAGES, **fields)).status for _ in range(count)]


async def hang_up_at_the_last_event(proxy, far, path, then):
    last, kind = LAST_EVENTS[path], "application/x-ndjson" if "api" in path else "text/event-stream"

    async def script(request, _):
        response = await stream_of(request, [last], kind)
        await then()
        return response

    far.script = script
    body = {"model": "m", "stream": True, "input" if "resp" in path else "messages": MESSAGES}
    async with proxy.post(body, path) as reply:
        assert await reply.content.readexactly(len(last)) == last
    far.script = "Fine."


async def test_requests_of_every_kind_share_one_connection(proxy, far):
    await proxy.send(MESSAGES)
    await proxy.send(MESSAGES, stream=True)
    async with proxy.post({"input": "rain"}, "/v1/embeddings") as reply:
        await reply.read()
    await proxy.chat().say("Write a poem about fog", stream=True)
    assert far.used == [0] * 4


@pytest.mark.parametrize("path", LAST_EVENTS)
async def test_a_client_that_hangs_up_at_the_last_event_leaves_it_open(proxy, far, path):
    lingering, may_end = proxy.server._client._connections._lingering, asyncio.Event()
    await hang_up_at_the_last_event(proxy, far, path, may_end.wait)
    await eventually(lambda: lingering, 10)
    may_end.set()
    await eventually(lambda: not lingering)
    await proxy.send(MESSAGES)
    assert far.used == [0, 0]


async def test_a_body_that_never_ends_is_not_waited_for(proxy, far, monkeypatch):
    closed = asyncio.Event()

    async def for_ever():
        try:
            await asyncio.Event().wait()
        finally:
            closed.set()

    monkeypatch.setattr(connections, "LINGER_S", 0.05)
    await hang_up_at_the_last_event(proxy, far, "/v1/chat/completions", for_ever)
    await asyncio.wait_for(closed.wait(), 30)


async def test_a_client_that_leaves_in_mid_stream_closes_it_at_once(proxy, far, monkeypatch):
    monkeypatch.setattr(connections, "LINGER_S", 3600)
    monkeypatch.setitem(
        LAST_EVENTS, "/chat/completions", events(chunk({"content": "R"}), done=False)
    )
    await hang_up_at_the_last_event(proxy, far, "/chat/completions", asyncio.Event().wait)
    await eventually(far._transports[0].is_closing, 30)


@pytest.mark.parametrize("reset", [False, True])
async def test_a_reused_one_that_closes_is_followed_by_an_unused_one(proxy, far, reset):
    both = asyncio.Barrier(2)

    async def together(_, received):
        await both.wait()
        return completion(received, "Fine.")

    far.script = together
    await asyncio.gather(proxy.send(MESSAGES), proxy.send(MESSAGES))
    closing_reused(far, reset=reset)
    assert await statuses(proxy, 1) == [200]
    assert (len(far.used), far.used[-1], far.received[-1].raw) == (4, 2, far.received[-2].raw)


@pytest.mark.parametrize("after", [b"HTTP/1.1 2", b"HTTP/1.1 200 OK\r\nContent-Ty"])
async def test_it_is_not_sent_again_once_a_reply_has_begun(proxy, far, after):
    closing_reused(far, after)
    assert (await statuses(proxy, 2), far.used) == ([200, 502], [0, 0])


@pytest.mark.parametrize(("warm", "used"), [(0, [0]), (1, [0, 0, 1])])
async def test_an_unused_one_that_closes_is_the_last_attempt(proxy, far, warm, used):
    async def die(request, _):
        request.transport.close()
        return web.Response()

    await statuses(proxy, warm)
    far.script = die
    async with proxy.http.delete(f"{proxy.url}/v1/files/one") as reply:
        assert (reply.status, far.used) == (502, used)


async def test_silence_on_a_reused_one_is_no_reason_to_send_again(proxy, far):
    proxy.configure(upstream={"url": far.url, "idle_timeout_s": 0.2})
    far.script = lambda _, received: asyncio.sleep(60 * far.is_reused, completion(received, "Ok"))
    assert (await statuses(proxy, 2), far.used) == ([200, 504], [0, 0])


async def test_a_body_that_is_streamed_gets_an_unused_one(proxy, far):
    async def pieces():
        yield json.dumps({"a": "file"}).encode()

    await proxy.send(MESSAGES)
    closing_reused(far)
    async with proxy.http.post(f"{proxy.url}/v1/files", data=pieces()) as reply:
        assert (reply.status, far.used, far.last.body) == (200, [0, 1], {"a": "file"})


@pytest.mark.parametrize("mode", ["off", "active"])
@pytest.mark.parametrize("known_by", ["kind", "model", "reply"])
async def test_an_upstream_that_runs_tools_never_gets_a_used_one(proxy, far, mode, known_by):
    def reply(received):
        response = completion(received, "Done.")
        response.headers.update({"X-Hermes-Session-Id": "s"} if known_by == "reply" else {})
        return response

    kind = "hermes-agent" if known_by == "kind" else "auto"
    proxy.configure(mode=mode, upstream={"url": far.url, "kind": kind})
    far.answers(reply)
    await statuses(proxy, 3, model="hermes-agent" if known_by == "model" else "m")
    assert far.used == [0, 1, 2]
