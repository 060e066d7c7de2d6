"""An upstream's errors and broken streams, as a client of another format meets them."""

import asyncio
import json

import aiohttp
import anthropic
import openai
import pytest
from aiohttp import web

from tests.support.billing import filler
from tests.support.crossing import CALLS, TASK, TOOLS, every_pair, streamed_and_not
from tests.support.providers import Says
from tests.support.providers.shared.answers import Refusal
from tests.support.upstream import chunk, events, stream_of

HANG_S = 10  # only ends a hang
SDK_ERRORS = (openai.APIError, anthropic.APIError)
ENDINGS = (b"[DONE]", b"message_stop", b"response.completed", b'"finish_reason": "')


@every_pair
async def test_a_rate_limit_keeps_its_status_and_its_wait(across, upstream, wire, name):
    stage = await across(wire, name)
    stage.configure({"url": upstream.url})
    said = stage.provider.envelope(Refusal("Slow down.", 429))
    upstream.answers(lambda _: web.json_response(said, status=429, headers={"Retry-After": "7"}))
    with pytest.raises((openai.RateLimitError, anthropic.RateLimitError)) as raised:
        await stage.agent(stream=True).say(TASK)
    response = raised.value.response
    error = response.json()["error"]
    assert (response.headers["Retry-After"], error["message"]) == ("7", "Slow down.")
    assert wire != "messages" or error["type"] == "rate_limit_error"


@pytest.mark.parametrize("name", ["gemini", "mistral", "vllm", "openrouter"])
async def test_each_providers_own_envelope_is_opened(across, name):
    stage = await across("messages", name)
    stage.provider.script = Says(refuses=(404, "No such model."))
    reply = await stage.client().say(TASK)
    assert (reply.status, reply.error) == (404, "No such model.")
    assert (reply.body["type"], reply.body["error"]["type"]) == ("error", "not_found_error")


@pytest.mark.parametrize(
    ("status", "given", "told"),
    [(503, 503, "<h1>Gateway</h1>"), (200, 502, "not in the chat format")],
)
async def test_a_page_in_place_of_a_reply_is_an_error(across, upstream, status, given, told):
    stage = await across("messages", "openai-chat")
    stage.configure({"url": upstream.url})
    upstream.answers(lambda _: web.Response(text="<h1>Gateway</h1>", status=status))
    reply = await stage.client().say(TASK)
    assert reply.status == given and told in reply.error


@every_pair
async def test_a_prompt_that_is_too_long_is_refused_in_the_clients_words(across, wire, name):
    stage = await across(wire, name, window=300)
    reply = await stage.client().say(filler(1, 60))
    assert reply.status == 400
    if wire == "messages":
        assert reply.error.startswith("prompt is too long: ")
    else:
        assert reply.body["error"]["code"] == "context_length_exceeded"


@every_pair
@streamed_and_not
async def test_a_failure_in_mid_reply_is_raised_by_the_sdk(across, wire, name, stream):
    stage = await across(wire, name)
    stage.provider.script = Says("It began well", fails="The model fell over.")
    with pytest.raises(SDK_ERRORS, match="The model fell over"):
        await stage.agent(stream=stream).say(TASK)


@every_pair
async def test_a_stream_that_stops_short_does_not_look_finished(across, upstream, wire, name):
    stage = await across(wire, name)
    stage.configure({"url": upstream.url})
    stage.provider.script = Says("It began well", calls=CALLS)

    async def stops_short(request, received):
        body = {key: value for key, value in received.body.items() if key != "max_tokens"}
        pieces = stage.provider.answer(received.body if name == "anthropic" else body).chunks()
        return await stream_of(request, pieces[:-5])

    upstream.script = stops_short
    client, arrived = stage.client(stream=True, tools=TOOLS), b""
    client.history.append({"role": "user", "content": TASK})
    with pytest.raises(aiohttp.ClientPayloadError):
        async with stage.proxy.post(client.request(), f"/v1{client.provider.path}") as reply:
            async for piece in reply.content.iter_any():
                arrived += piece
    assert b"well" in arrived and not any(each in arrived for each in ENDINGS)
    assert not (await stage.logged())["complete"]


@pytest.mark.parametrize("wire", ["responses", "messages"])
async def test_words_reach_the_client_before_the_upstream_has_finished(across, upstream, wire):
    stage, has_arrived = await across(wire, "openai-chat"), asyncio.Event()
    stage.configure({"url": upstream.url})

    async def waits(request, _):
        response = await stream_of(request, [events(chunk({"content": "Early"}), done=False)])
        await has_arrived.wait()
        await response.write(events(chunk(finish_reason="stop")))
        return response

    upstream.script = waits
    client = stage.client({"role": "user", "content": TASK}, stream=True)
    async with stage.proxy.post(client.request(), f"/v1{client.provider.path}") as reply:
        await asyncio.wait_for(reply.content.readuntil(b"Early"), HANG_S)
        has_arrived.set()
        rest = await reply.content.read()
    assert any(each in rest for each in ENDINGS)


@pytest.mark.parametrize("wire", ["responses", "messages"])
async def test_interleaved_calls_cut_at_every_byte_arrive_whole(across, upstream, wire):
    stage = await across(wire, "openai-chat")
    stage.configure({"url": upstream.url})
    texts = [json.dumps(arguments, ensure_ascii=False) for _, arguments in CALLS]
    fragments = [{"index": n, "id": f"c{n}", "function": {"name": "ls"}} for n in (0, 1)]
    for part in (slice(5), slice(5, None)):
        fragments += [{"index": n, "function": {"arguments": texts[n][part]}} for n in (0, 1)]
    raw = events(*(chunk({"tool_calls": [each]}) for each in fragments), chunk(None, "tool_calls"))
    upstream.script = lambda request, _: stream_of(request, [bytes([byte]) for byte in raw])
    reply = await stage.client(stream=True, tools=TOOLS).advance(texts=[TASK])
    assert reply.calls == [("c0", *CALLS[0]), ("c1", *CALLS[1])]


async def test_an_event_of_another_shape_breaks_the_stream_off(across, upstream):
    stage = await across("chat", "anthropic")
    stage.configure({"url": upstream.url})
    start = {"type": "content_block_start", "index": 0}
    blocks = ({"type": "text", "text": "It began"}, "x")
    raw = events(*(start | {"content_block": each} for each in blocks), done=False)
    upstream.script = lambda request, _: stream_of(request, [raw])
    with pytest.raises(aiohttp.ClientPayloadError):
        await stage.client(stream=True).say(TASK)
    assert (await stage.logged())["status"] == 200
