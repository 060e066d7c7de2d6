"""What the proxy does not act on arrives as it was sent, both ways."""

import asyncio
import gzip
import json
import socket

import aiohttp
import brotli
import openai
import pytest
import urllib3
from aiohttp import web

from senter_proxy.notebook.store.tables import moments
from tests.support.proxy import user
from tests.support.upstream import USAGE, chunk, completion, events, stream_of

QUESTION = {"model": "m", "messages": [user("Tell me about the tides in Tokyo Bay")]}
STREAMED = QUESTION | {"stream": True}
CODINGS = {"gzip": gzip.compress, "br": brotli.compress, "zstd": urllib3.response.zstd.compress}


async def relayed(proxy, upstream, pieces, content_type="text/event-stream"):
    upstream.script = lambda request, _: stream_of(request, pieces, content_type)
    async with proxy.post(STREAMED) as reply:
        return await reply.read()


async def stored_replies(proxy):
    return [row.text for row in await proxy.stored(moments) if row.role == "assistant"]


async def test_text_streamed_one_byte_at_a_time_arrives_and_is_stored_exactly(proxy, upstream):
    sent = events(chunk({"content": "naïve 東京 🌱"}), chunk(finish_reason="stop"))
    assert await relayed(proxy, upstream, [bytes([byte]) for byte in sent]) == sent
    assert await stored_replies(proxy) == ["naïve 東京 🌱"]


async def test_crlf_events_and_unicode_line_separators_stay_intact(proxy, upstream):
    text = "one\u2028two\u0085three"
    sent = events(chunk({"content": text}, "stop")).replace(b"\n", b"\r\n")
    assert await relayed(proxy, upstream, [sent]) == sent
    assert await stored_replies(proxy) == [text]


async def test_a_two_megabyte_event_arrives_whole(proxy, upstream):
    sent = events(chunk({"reasoning_content": "x" * 2**21}, "stop"))
    assert await relayed(proxy, upstream, [sent]) == sent


@pytest.mark.parametrize("indexed", [True, False])
async def test_interleaved_tool_calls_are_relayed_and_not_fused(proxy, upstream, indexed):
    def fragment(number, arguments, name=None):
        identity = {"id": f"c{number}"} if name or not indexed else {}
        function = {"arguments": arguments} | ({"name": name} if name else {})
        call = identity | ({"index": number} if indexed else {}) | {"function": function}
        return chunk({"tool_calls": [call]})

    sent = events(
        *(fragment(0, '{"a":', "first"), fragment(1, '{"b":', "second")),
        *(fragment(0, "1}"), fragment(1, "2}"), chunk(finish_reason="tool_calls")),
    )
    assert await relayed(proxy, upstream, [sent]) == sent
    assert await stored_replies(proxy) == ['[called first: {"a":1}]\n[called second: {"b":2}]']


@pytest.mark.parametrize("choices", [{"choices": []}, {}])
async def test_a_usage_chunk_without_choices_is_relayed_and_counted_once(proxy, upstream, choices):
    sent = events(
        chunk({"content": "Low at noon."}, "stop", usage=USAGE), {"usage": USAGE} | choices
    )
    assert await relayed(proxy, upstream, [sent]) == sent
    record = json.loads(proxy.home.decision_log.read_text().splitlines()[-1])
    assert record["spend"]["proxied"]["output"] == USAGE["completion_tokens"]


async def test_a_dropped_stream_is_an_error_and_is_not_stored(proxy, upstream):
    async def drop(request, _):
        response = await stream_of(request, [events(chunk({"content": "Half of"}), done=False)])
        request.transport.close()
        return response

    upstream.script = drop
    seen = b""
    async with proxy.post(STREAMED) as reply:
        with pytest.raises(aiohttp.ClientPayloadError):
            async for piece in reply.content.iter_any():
                seen += piece
    assert b"[DONE]" not in seen
    assert await stored_replies(proxy) == []


@pytest.mark.parametrize("coding", [*CODINGS, "invented"])
async def test_an_encoded_request_arrives_with_a_body_that_matches_its_headers(
    proxy, upstream, coding
):
    body = CODINGS.get(coding, bytes.swapcase)(json.dumps(QUESTION).encode())
    async with proxy.post(body, headers={"Content-Encoding": coding}) as reply:
        assert reply.status == 200
    assert upstream.last.raw == body
    assert upstream.last.headers["Content-Encoding"] == coding


@pytest.mark.parametrize("coding", CODINGS)
async def test_an_encoded_request_that_is_rewritten_loses_its_coding(proxy, upstream, coding):
    proxy.configure(handoff={"when": "always"})
    body = CODINGS[coding](json.dumps(QUESTION).encode())
    async with proxy.post(body, headers={"Content-Encoding": coding}):
        assert "Content-Encoding" not in upstream.last.headers
    assert upstream.last.handoffs


async def test_a_body_that_inflates_past_the_limit_is_only_relayed(proxy, upstream):
    proxy.configure(limits={"max_body_mb": 1})
    body = gzip.compress(json.dumps({"messages": [user("hi")], "pad": " " * 2**22}).encode())
    async with proxy.post(body, headers={"Content-Encoding": "gzip"}) as reply:
        assert reply.headers["X-Senter-Reason"] == "inflates-too-far"
    assert upstream.last.raw == body


@pytest.mark.parametrize(("coding", "status"), [("gzip", 200), ("gzip", 404), ("br", 200)])
async def test_an_encoded_reply_keeps_its_bytes_and_length(proxy, upstream, coding, status):
    message = {"choices": [{"message": {"content": "Twice a day."}, "finish_reason": "stop"}]}
    body = CODINGS[coding](json.dumps(message).encode())
    upstream.answers(
        lambda _: web.Response(body=body, status=status, headers={"Content-Encoding": coding})
    )
    async with proxy.post(QUESTION) as reply:
        assert (reply.status, await reply.read()) == (status, body)
        assert (reply.headers["Content-Encoding"], reply.content_length) == (coding, len(body))
    assert await stored_replies(proxy) == ["Twice a day."] * (status == 200)


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (429, {"Retry-After": "7", "X-Request-Id": "r1"}),
        (307, {"Location": "/v1/moved"}),
        (400, {}),
    ],
)
async def test_errors_and_redirects_come_back_as_they_are_after_one_call(
    proxy, upstream, status, headers
):
    upstream.answers(lambda _: web.Response(status=status, body=b"no", headers=headers))
    async with proxy.post(QUESTION) as reply:
        assert (reply.status, await reply.read()) == (status, b"no")
        assert {name: reply.headers[name] for name in headers} == headers
    assert len(upstream.received) == 1


async def test_a_large_image_is_forwarded_until_it_passes_the_limit(proxy, upstream):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 6 * 2**20}}
    body = json.dumps({"model": "m", "messages": [user([image])]}).encode()
    async with proxy.post(body):
        assert upstream.last.raw == body
    proxy.configure(limits={"max_body_mb": 5})
    async with proxy.post(body) as reply:
        assert reply.status == 413
        assert "limits.max_body_mb" in (await reply.json())["error"]["message"]
    assert len(upstream.received) == 1


async def test_150_streams_are_open_at_once(proxy, upstream):
    everyone = asyncio.Barrier(150)

    async def wait_for_all(_, received):
        await everyone.wait()
        return completion(received, "All here.")

    upstream.script = wait_for_all
    sending = (proxy.send(QUESTION["messages"], stream=True) for _ in range(150))
    replies = await asyncio.wait_for(asyncio.gather(*sending), 60)
    assert {reply.status for reply in replies} == {200}


async def test_a_slow_stream_may_outlast_the_idle_timeout(proxy, upstream):
    async def slow(request, _):
        response = await stream_of(request, [])
        for _ in range(25):
            await response.write(b": alive\n\n")
            await asyncio.sleep(0.1)
        return response

    proxy.configure(upstream={"idle_timeout_s": 2})
    upstream.script = slow
    async with proxy.post(STREAMED) as reply:
        assert await reply.read() == b": alive\n\n" * 25


@pytest.mark.parametrize("begins", [True, False])
async def test_a_silent_upstream_is_given_up_on(proxy, upstream, begins):
    async def silent(request, _):
        if begins:
            await stream_of(request, [b": hello\n\n"])
        await asyncio.Event().wait()

    proxy.configure(upstream={"idle_timeout_s": 0.5})
    upstream.script = silent
    async with proxy.post(STREAMED) as reply:
        if begins:
            with pytest.raises(aiohttp.ClientPayloadError):
                await reply.read()
        else:
            assert reply.status == 504
            assert "idle_timeout_s" in (await reply.json())["error"]["message"]


@pytest.mark.parametrize(
    ("body", "first_bytes"), [(STREAMED, None), (STREAMED, b": x\n\n"), (QUESTION, None)]
)
async def test_the_upstream_sees_the_client_hang_up(proxy, upstream, body, first_bytes):
    arrived, closed = asyncio.Event(), asyncio.Event()

    async def hold(request, _):
        try:
            if first_bytes:
                await stream_of(request, [first_bytes])
            arrived.set()
            await asyncio.Event().wait()
        finally:
            closed.set()

    async def client():
        async with proxy.post(body) as reply:
            await reply.read()

    upstream.script = hold
    asking = asyncio.create_task(client())
    await arrived.wait()
    asking.cancel()
    await asyncio.wait_for(closed.wait(), 30)


async def test_a_client_that_does_not_read_holds_the_upstream_back(proxy, upstream):
    megabytes_written = 0

    async def flood(request, _):
        nonlocal megabytes_written
        response = await stream_of(request, [])
        for megabytes_written in range(1, 201):  # noqa: B007
            await response.write(b"x" * 2**20)
        return response

    upstream.script = flood
    async with proxy.http.get(f"{proxy.url}/v1/files/big") as reply:
        before = -1
        while before != megabytes_written:
            before = megabytes_written
            await asyncio.sleep(0.2)
        assert megabytes_written < 100
        assert sum([len(piece) async for piece in reply.content.iter_any()]) == 200 * 2**20


async def test_one_callers_cookie_is_not_sent_for_the_next(proxy, upstream):
    proxy.configure(upstream={"url": f"http://localhost:{upstream.port}/v1"})
    upstream.answers(lambda _: web.Response(headers={"Set-Cookie": "who=first; Path=/"}))
    first = await proxy.send(QUESTION["messages"])
    await proxy.send(QUESTION["messages"])
    assert first.headers["Set-Cookie"] == "who=first; Path=/"
    assert "Cookie" not in upstream.last.headers


async def test_a_proxy_that_is_its_own_upstream_says_so(proxy):
    proxy.configure(upstream={"url": f"{proxy.url}/v1"})
    with pytest.raises(openai.APIStatusError, match="the proxy itself"):
        await proxy.chat().say("Tell me about the tides")


@pytest.mark.parametrize(
    "body",
    [
        b"not json",
        b"",
        b"[1]",
        b'{"messages": 3}',
        b'{"messages": [{"role": "x"}]}',
        b"\xff\xfe{",
        b"[" * 100_000,
        b'{"messages": []}',
        b'{"messages": [{"role": "user", "content": {"a": 1}}]}',
    ],
    ids=range(9),
)
async def test_a_body_of_unknown_shape_is_forwarded_untouched(proxy, upstream, body):
    async with proxy.post(body) as reply:
        assert reply.headers["X-Senter-Route"] == "pass"
    assert upstream.last.raw == body


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "HEAD"])
@pytest.mark.parametrize("path", ["/v1/files/a%2Fb?x=%20&x=2", "/api/tags", "/"])
async def test_every_method_and_path_is_relayed(proxy, upstream, method, path):
    upstream.answers(lambda _: web.Response(status=404, text="none such"))
    body = b"payload" if method.startswith("P") else None
    url = aiohttp.client.URL(proxy.url + path, encoded=True)
    async with proxy.http.request(method, url, data=body) as reply:
        assert reply.status == 404
    assert (upstream.last.method, upstream.last.path, upstream.last.raw) == (
        method,
        path,
        body or b"",
    )


async def test_v1_stands_for_the_upstreams_base_path(proxy, upstream):
    proxy.configure(upstream={"url": f"http://127.0.0.1:{upstream.port}/v1beta/openai/"})
    await proxy.send(QUESTION["messages"])
    assert upstream.last.path == "/v1beta/openai/chat/completions"


async def test_our_headers_are_removed_and_the_clients_are_kept(proxy, upstream):
    ours = {"X-Senter-User": "u", "X-Senter-Session": "s", "X-Senter-Route": "pass"}
    await proxy.send([user("hi")], headers=ours | {"OpenAI-Beta": "x"})
    headers = upstream.last.headers
    assert not [name for name in headers if name.lower().startswith("x-senter")]
    assert (headers["OpenAI-Beta"], headers["Authorization"]) == ("x", f"Bearer {proxy.key}")


async def test_the_policy_can_name_a_key_and_a_model(proxy, upstream, monkeypatch):
    monkeypatch.setenv("REAL_KEY", "real")
    proxy.configure(upstream={"api_key_env": "REAL_KEY", "model": "other"})
    await proxy.send(QUESTION["messages"])
    assert upstream.last.headers["Authorization"] == "Bearer real"
    assert upstream.last.body == QUESTION | {"model": "other"}


async def test_an_unreachable_upstream_gives_a_502_that_names_the_setting(proxy):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        proxy.configure(upstream={"url": f"http://127.0.0.1:{unlistening.getsockname()[1]}/v1"})
        with pytest.raises(
            openai.InternalServerError, match=r"--upstream.*upstream\.url"
        ) as raised:
            await proxy.chat().say("Tell me about the tides")
    assert (raised.value.status_code, raised.value.code) == (502, "upstream_unreachable")


async def test_a_websocket_upgrade_gets_426(proxy, upstream):
    with pytest.raises(aiohttp.WSServerHandshakeError) as raised:
        await proxy.http.ws_connect(f"{proxy.url}/v1/responses")
    assert (raised.value.status, upstream.received) == (426, [])
