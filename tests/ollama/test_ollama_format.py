"""/api/chat in the pipeline, before an upstream that speaks it too."""

import base64
import json

import httpx
import ollama
import pytest
from aiohttp import web

from senter_proxy.notebook.store.tables import facts
from tests.support.command import run
from tests.support.ollama_app import App, as_ollama, call, lines, piece
from tests.support.proxy import dialogue, user
from tests.support.upstream import completion

STREAMS = pytest.mark.parametrize("stream", [False, True])
LS = {"type": "function", "function": {"name": "ls"}}
REMEMBER = call("remember", fact="The user keeps bees", kind="fact")
PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(40)).decode()


@STREAMS
async def test_a_sum_is_answered_here(app, upstream, stream):
    said = await app.say("what is 17.5% of 240", stream=stream)
    assert (said.content.endswith("= 42"), upstream.received) == (True, [])
    assert (app.last.model, app.last.done_reason) == ("m", "stop")
    assert app.last.prompt_eval_count > 5 and app.last.eval_duration > 0


async def test_it_streams_unless_told_not_to(proxy):
    async with proxy.post({"model": "m", "messages": [user("hi")]}, "/api/chat") as reply:
        first, last = map(json.loads, (await reply.text()).splitlines())
    assert reply.content_type == "application/x-ndjson"
    assert (bool(first["message"]["content"]), first["done"], last["done"]) == (True, False, True)


@pytest.mark.parametrize(
    "sent",
    [
        b'{ "model":"m", "messages":[{"role":"user","content":"Name a bird"}], "new": 1.0 }',
        b'{"model": "m", "keep_alive": 0}',
        b'{"model": "m", "messages": []}',
        b"not JSON",
    ],
)
async def test_both_ways_pass_byte_for_byte(proxy, upstream, sent):
    given = b'{"message": {"content":"A wren"}, "new":1.0}\n{ "done":true }\n'
    upstream.answers(lambda _: web.Response(body=given, content_type="application/x-ndjson"))
    async with proxy.post(sent, "/api/chat") as reply:
        assert (await reply.read(), upstream.last.raw) == (given, sent)
    assert upstream.last.path == "/api/chat"


@pytest.mark.parametrize("more", [{"images": [PNG]}, {"format": "json"}])
async def test_an_image_or_a_set_form_gets_no_local_answer(app, upstream, more):
    upstream.answers(lambda r: as_ollama(r, "{}"))
    app.messages = [user("hi") | {"images": more.get("images")}]
    assert (await app.go_on(format=more.get("format"))).content == "{}"


@STREAMS
async def test_a_decision_comes_back_readable_with_its_thinking(app, upstream, stream):
    decision = "hermes_response:\n  decision: Sync by waveform.\n"
    upstream.answers(lambda r: as_ollama(r, decision, thinking="Three cameras."))
    said = await app.say("what's the best workflow for syncing audio", stream=stream)
    assert (said.content, said.thinking) == ("Sync by waveform.", "Three cameras.")
    assert upstream.last.handoffs and app.last.eval_count == 5


async def test_a_long_history_is_shortened_and_keeps_its_last_image(proxy, app, upstream):
    proxy.configure(handoff={"when": "always", "max_tokens": 2000})
    upstream.answers(lambda r: as_ollama(r, "Done."))
    app.messages = dialogue(*(f"Step {n} of the plan is long. " * 12 for n in range(80)))
    app.messages.append(user("Carry on with the plan") | {"images": [PNG]})
    assert (await app.go_on(stream=True)).content == "Done."
    sent = upstream.last.body["messages"]
    assert upstream.last.handoffs and len(sent) < 40 and sent[-1]["images"] == [PNG]
    assert all(isinstance(each["content"], str) for each in sent)


@STREAMS
@pytest.mark.parametrize("speaks", ["ollama", "chat"])
async def test_remember_is_run_here_and_the_app_sees_one_reply(
    proxy, app, upstream, stream, speaks
):
    proxy.configure(upstream={"tools": True, "format": speaks})
    function = REMEMBER["function"] | {"arguments": json.dumps(REMEMBER["function"]["arguments"])}
    write, remember = {
        "ollama": (as_ollama, REMEMBER),
        "chat": (completion, {"id": "c1", "function": function}),
    }[speaks]
    upstream.answers(
        lambda r: write(r, "Noted.") if "Saved." in r.text else write(r, "Bees! ", [remember])
    )
    said = await app.say("The hives did well this year", stream=stream)
    assert (said.content, said.tool_calls, app.last.eval_count) == ("Bees! Noted.", None, 10)
    assert [row.text for row in await proxy.stored(facts)] == ["The user keeps bees"]
    round_ = upstream.last.body["messages"]
    if speaks == "ollama":
        assert round_[-2:] == [
            {"role": "assistant", "content": "Bees! ", "tool_calls": [REMEMBER]},
            {"role": "tool", "content": "Saved.", "tool_name": "remember"},
        ]
    await app.say("Describe a swarm", stream=stream)
    assert upstream.last.body["messages"][: len(round_)] == round_


@STREAMS
async def test_of_two_calls_the_app_gets_only_its_own(proxy, app, upstream, stream):
    proxy.configure(upstream={"tools": True})
    upstream.answers(lambda r: as_ollama(r, "", [REMEMBER, call("ls", path="x")]))
    said = await app.say("List the hives", stream=stream, tools=[LS])
    assert [each.model_dump() for each in said.tool_calls] == [call("ls", path="x")]
    assert (len(upstream.received), len(await proxy.stored(facts))) == (1, 1)


async def test_a_model_that_has_no_tools_is_asked_again_without_ours(proxy, app, upstream):
    proxy.configure(upstream={"tools": True})
    refused = {"error": "registry.ollama.ai/library/m:latest does not support tools"}
    upstream.answers(
        lambda r: (
            web.json_response(refused, status=400) if r.body["tools"] else as_ollama(r, "A wren.")
        )
    )
    assert (await app.say("Name a bird", stream=True)).content == "A wren."


async def test_a_stream_that_stops_short_is_not_passed_off_as_whole(proxy, app, upstream):
    proxy.configure(upstream={"tools": True})
    upstream.answers(lambda _: lines(piece(content="Hm"), piece(tool_calls=[REMEMBER])))
    with pytest.raises(httpx.RemoteProtocolError):
        await app.say("The hives did well this year", stream=True)


async def test_our_own_errors_have_ollamas_shape(proxy, app, nobody):
    proxy.configure(upstream={"url": nobody})
    for asking in (app.say("Name a bird"), app.sdk.list()):
        with pytest.raises(ollama.ResponseError) as raised:
            await asking
        assert raised.value.error.startswith("senter-proxy cannot reach")


async def test_thinking_stays_with_the_upstream_that_wrote_it(proxy, app, upstream, spare):
    proxy.configure(upstream={"fallback": "spare"}, upstreams={"spare": {"url": spare.url}})
    upstream.answers(lambda r: as_ollama(r, "A wren.", thinking="Something small."))
    spare.answers(lambda r: as_ollama(r, "A robin."))
    await app.say("Name a bird")
    upstream.answers(lambda _: web.json_response({"error": "busy"}, status=503))
    assert (await app.say("Name another bird", stream=True)).content == "A robin."
    assert "Something small." in upstream.last.text
    assert "A wren." in spare.last.text and "Something small." not in spare.last.text


@STREAMS
async def test_the_local_llm_loads_and_answers_under_its_alias(proxy, app, upstream, local, stream):
    proxy.configure(senter={"llm": local.url, "summaries": False})
    assert (await app.sdk.chat("senter")).done_reason == "load"
    said = await app.say("Name a bird", model="senter", stream=stream, options={"num_predict": 9})
    assert (said.content, upstream.received) == (local.script, [])
    assert local.last.body["max_tokens"] == 9


async def test_explain_knows_the_format_by_its_shape(proxy):
    explained = await proxy.explain([user("hi") | {"images": [PNG]}], options={"seed": 1})
    assert explained["route"] == "escalate"
    assert explained["upstream_request"]["messages"][-1]["images"] == [PNG]


@pytest.mark.slow
async def test_a_recording_replays(own_proxy, upstream, tmp_path):
    own_proxy.configure(mode="shadow")
    upstream.answers(lambda r: as_ollama(r, "In a drawer."))
    recording, home = tmp_path / "r.jsonl", ("--home", own_proxy.home.path)
    async with own_proxy.running(record=recording) as proxy, (app := App(proxy)).sdk:
        for words in ("hi", "best way to back up photos"):
            await app.say(words, stream=True)
    replayed = json.loads((await run("replay", recording, "--json", "--live", *home)).out)
    assert replayed["routes"] == {"trivial": 1, "escalate": 1}
    assert [each["rewritten"] for each in replayed["live"]] == ["In a drawer."]
