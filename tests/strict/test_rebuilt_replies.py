"""Replies that the proxy takes apart: decisions, and the rounds of its own tools."""

import asyncio
import gzip
import json

import pytest
from aiohttp import web

from tests.support.providers import Says
from tests.support.proxy import user
from tests.support.strict import ADVICE, FORMATS, adviser, asks_decision, decides, items, searcher
from tests.support.upstream import chunk, events, stream_of

pytestmark = pytest.mark.usefixtures("clock")
streamed_and_not = pytest.mark.parametrize("stream", [False, True])
SEARCH = ("search_notebook", {"query": "my dog"})
HANG_S = 10  # only ends a hang


@streamed_and_not
@pytest.mark.parametrize("name", ["gemini", "mistral", "openrouter", "vllm", "openai-chat"])
async def test_a_hidden_round_is_accepted_and_the_client_sees_one_reply(behind, name, stream):
    stage = await behind(name)
    stage.configure(upstream={"tools": True})
    stage.provider.script = searcher
    client = stage.client(stream=stream)
    attempts = await stage.attempts(client.say("Dig up what you can"))
    assert [each.error for each in attempts] == ["", ""]
    assert items(attempts[1].body)[-1]["role"] == "tool"
    assert (client.last.text, len(client.replies)) == ("Here is some prose.", 1)
    await stage.play(client, "Carry on then")


@streamed_and_not
@pytest.mark.parametrize("calls", [[SEARCH, ("ls", {})], [("ls", {}), SEARCH]])
async def test_gemini_gets_its_signature_back_when_a_reply_calls_both_kinds_of_tool(
    behind, calls, stream
):
    stage = await behind("gemini")
    stage.configure(upstream={"tools": True})
    stage.provider.script = lambda asked: "Done." if asked.after_tool else Says(calls=calls)
    client = stage.client(tools={"ls": "a.txt"}, stream=stream)
    attempts = await stage.attempts(client.say("Tidy up the folder"))
    assert [name for _, name, _ in client.replies[0].calls] == ["ls"]
    assert [each.error for each in attempts] == ["", ""]


@streamed_and_not
async def test_unknown_fields_reach_the_next_round_and_the_client(behind, stream):
    def script(asked):
        if len(stage.provider.received) > 1:
            return "Done."
        when, call = ("late", ("ls", {})) if asked.after_tool else ("early", SEARCH)
        return Says(
            calls=[call],
            extra_message_fields={f"{when}_in_message": {"deep": [1]}},
            extra_call_fields={f"{when}_in_call": {"deep": [2]}},
        )

    stage = await behind("vllm")
    stage.configure(upstream={"tools": True})
    stage.provider.script = script
    client = stage.client(tools={"ls": "a.txt"}, stream=stream)
    attempts = await stage.attempts(client.say("Tidy up the folder"))
    echoed, shown = items(attempts[1].body)[-2], client.replies[0].body["choices"][0]["message"]
    for when, message in (("early", echoed), ("late", shown)):
        assert message.get(f"{when}_in_message") == {"deep": [1]}
        assert message["tool_calls"][0].get(f"{when}_in_call") == {"deep": [2]}


@streamed_and_not
@pytest.mark.parametrize("name", FORMATS)
async def test_a_decision_keeps_the_fields_that_we_do_not_know(behind, name, stream):
    stage = await behind(name)
    extra = {"invented": {"deep": [1]}}
    stage.provider.script = Says(decides("Sync by waveform."), extra_message_fields=extra)
    reply = await stage.client(stream=stream).say(ADVICE)
    assert reply.text == "Sync by waveform."
    assert json.dumps(extra)[1:-1] in json.dumps(reply.events or reply.body)


@streamed_and_not
@pytest.mark.parametrize(
    ("name", "reasoning"),
    [
        ("anthropic", '"signature"'),
        ("openai-responses", '"encrypted_content"'),
        ("openrouter", '"reasoning_details"'),
        ("mistral", '"thinking"'),  # its content is then a list
    ],
)
async def test_a_decision_is_rendered_beside_its_reasoning(behind, name, reasoning, stream):
    stage = await behind(name)
    stage.provider.script = adviser
    client = stage.client(stream=stream)
    await stage.play(client, ADVICE)
    assert client.last.text == "Sync by waveform."
    assert reasoning in json.dumps(client.history[1:])
    await stage.play(client, "Carry on then")


@streamed_and_not
@pytest.mark.parametrize("added", ["decision", "tools"])
async def test_an_error_inside_a_200_that_we_caused_is_followed_by_the_original(
    behind, added, stream
):
    stage = await behind("openrouter")
    stage.configure(upstream={"tools": added == "tools"})
    failure = Says(thought="", fails="Provider returned error")
    stage.provider.script = lambda a: failure if a.tools or asks_decision(a) else "Prose."
    client = stage.client(stream=stream)
    attempts = await stage.attempts(client.say(ADVICE if added == "decision" else "Carry on then"))
    assert [(each.status, bool(each.error)) for each in attempts] == [(200, True), (200, False)]
    assert (client.last.text, attempts[1].body) == ("Prose.", client.sent[0])


@streamed_and_not
async def test_an_error_inside_a_200_that_the_original_gets_too_reaches_the_client(behind, stream):
    stage = await behind("openrouter")
    stage.provider.script = Says(thought="", fails="Provider returned error")
    assert (await stage.client(stream=stream).say(ADVICE)).error == "Provider returned error"


def written(text):
    return events(chunk({"content": text}), done=False)


OPENING = "hermes_response:\n  decision: Sync by waveform.\n  steps:\n"


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param(
            [(b": keep-alive\n\n", b"\n")] * 2
            + [(written(OPENING), b""), (b": keep-alive\n\n", b"\n")]
            + [(written("  - Select all clips\n  - Run auto sync\n"), b"")],
            id="keep-alive",
        ),
        pytest.param(
            [
                (written(OPENING + "  - Select all clips\n  - Run"), b"all clips"),
                (written(" auto sync\n  confidence: 0"), b"auto sync"),
                (written(".9\n"), b""),
            ],
            id="steps",
        ),
    ],
)
async def test_a_streamed_decision_is_heard_while_it_is_written(proxy, upstream, pieces):
    """The upstream writes no more until the client has heard what goes with each piece."""
    heard = asyncio.Queue()

    async def script(request, _):
        response = await stream_of(request, [])
        for piece, _ in pieces:
            await response.write(piece)
            await heard.get()
        await response.write(events(chunk(finish_reason="stop")))
        return response

    upstream.script, raw = script, b""
    body = {"model": "m", "messages": [user(ADVICE)], "stream": True}
    async with asyncio.timeout(HANG_S), proxy.post(body) as reply:
        for _, awaited in pieces:
            start = len(raw)
            while awaited not in raw[start:]:
                raw += (more := await reply.content.readany())
                assert more, raw
            heard.put_nowait(True)
        raw += await reply.read()
    chunks = [json.loads(line[6:]) for line in raw.splitlines() if line.startswith(b"data: {")]
    text = "".join(c["choices"][0]["delta"].get("content") or "" for c in chunks if c["choices"])
    assert text == "Sync by waveform.\n\n- **Select** all clips\n- **Run** auto sync"


async def test_a_decision_is_shown_from_a_stream_that_is_compressed_unasked(proxy, upstream):
    body = gzip.compress(events(chunk({"content": decides("Sync by waveform.")}, "stop")))
    headers = {"Content-Type": "text/event-stream", "Content-Encoding": "gzip"}
    upstream.answers(lambda _: web.Response(body=body, headers=headers))
    assert (await proxy.chat().say(ADVICE, stream=True)).text == "Sync by waveform."
