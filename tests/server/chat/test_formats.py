"""Responses and Messages, beside chat completions."""

import json

import pytest

from senter_proxy.notebook.store.tables import decisions, moments
from tests.support.billing import long_history
from tests.support.formats import Talk, in_the_clients_format
from tests.support.proxy import assistant, system, user
from tests.support.upstream import Upstream, handoffs_in

WIRES = pytest.mark.parametrize("wire", ["responses", "messages"])
STREAMS = pytest.mark.parametrize("stream", [False, True])
ITEMS = {"responses": "input", "messages": "messages"}


async def sent(proxy, wire, items, headers=None, **fields):
    body = {"model": "m", "max_tokens": 500, ITEMS[wire]: items} | fields
    async with proxy.post(body, f"/v1/{wire}", headers) as reply:
        await reply.read()
        return reply.headers["X-Senter-Route"], reply.headers["X-Senter-Reason"]


@WIRES
@STREAMS
async def test_the_official_sdks_read_every_kind_of_local_answer(proxy, upstream, wire, stream):
    talk = Talk(proxy, wire, strict=True)
    expected = {
        "hi": ("trivial", "help"),
        "what is 6 * 7": ("plugin", "= 42"),
        "Remember that my locker is 214.": ("recall", "214"),
        "What's my locker number?": ("recall", "214"),
    }
    for words, (route, part) in expected.items():
        said = await talk.say(words, stream)
        assert (said.route, part in said.text) == (route, True)
    assert talk.reply.usage.input_tokens > 30
    async with Upstream().running() as llm:
        llm.script = "Written here, naïvely."
        await proxy.switch_on({}, senter={"llm": llm.url, "summaries": False})
        said = await Talk(proxy, wire, strict=True, model="senter").say("Name this chat", stream)
    assert (said.route, said.text) == ("direct", llm.script)
    assert llm.received[-1].body["messages"] == [user("Name this chat")]
    assert not upstream.received


async def test_a_responses_stream_has_every_event_in_order(proxy):
    talk = Talk(proxy, "responses", strict=True)
    await talk.say("hi", stream=True)
    assert [event.type.removeprefix("response.") for event in talk.events] == [
        *("created", "in_progress", "output_item.added", "content_part.added"),
        *("output_text.delta", "output_text.done", "content_part.done", "output_item.done"),
        "completed",
    ]
    assert [event.sequence_number for event in talk.events] == list(range(9))


@WIRES
@STREAMS
async def test_the_upstreams_reply_is_relayed_and_stored(proxy, upstream, wire, stream):
    upstream.answers(in_the_clients_format("Tides follow the moon. Shall I go on?"))
    talk = Talk(proxy, wire)
    said = await talk.say("Tell me about tides", stream)
    assert (upstream.last.path, said.route) == (f"/v1/{wire}", "escalate")
    assert (await talk.say("thanks", stream)).reason == "pending-question"
    stored = [moment.text for moment in await proxy.stored(moments)]
    assert stored == ["Tell me about tides", said.text, "thanks", said.text]


CALL = {"type": "function_call", "call_id": "c1", "name": "ls", "arguments": "{}"}
RESULT = {"type": "function_call_output", "call_id": "c1", "output": "hi"}
USE = assistant([{"type": "tool_use", "id": "t1", "name": "ls", "input": {}}])
USED = user([{"type": "tool_result", "tool_use_id": "t1", "content": "hi"}])
HI = [user("hi")]


@pytest.mark.parametrize(
    ("wire", "items", "fields", "reason"),
    [
        ("responses", [*HI, CALL, RESULT], {}, "tool-result"),
        ("responses", HI, {"tool_choice": "required"}, "required-tool-call"),
        ("responses", HI, {"text": {"format": {"type": "json_object"}}}, "structured-output"),
        ("responses", HI, {"background": True}, "background"),
        ("responses", HI, {"conversation": "conv_1"}, "unseen-history"),
        ("responses", HI, {"previous_response_id": "resp_unknown"}, "unseen-history"),
        ("responses", [{"type": "compaction", "blob": "x"}, *HI], {}, "unseen-history"),
        ("responses", [user([{"type": "input_hologram"}])], {}, "attachment"),
        ("responses", HI, {"instructions": "Translate every message into French."}, "instructed"),
        ("responses", [*HI, {"role": "developer", "content": "Sum it up."}], {}, "instructed"),
        ("messages", [*HI, assistant([{"type": "compaction"}]), *HI], {}, "unseen-history"),
        ("messages", [*HI, USE, USED], {}, "tool-result"),
        ("messages", HI, {"tool_choice": {"type": "any"}}, "required-tool-call"),
        ("messages", HI, {"output_config": {"format": {"type": "x"}}}, "structured-output"),
        ("messages", [*HI, assistant("Well,")], {}, "prefilled-reply"),
        (
            "messages",
            HI,
            {"system": [{"type": "text", "text": "Stay in character."}]},
            "instructed",
        ),
    ],
)
async def test_guards_send_the_clients_own_bytes(proxy, upstream, wire, items, fields, reason):
    assert await sent(proxy, wire, items, **fields) == ("escalate", reason)
    body = {"model": "m", "max_tokens": 500, ITEMS[wire]: items} | fields
    assert upstream.last.raw == json.dumps(body).encode()


async def test_codexs_housekeeping_is_known_by_its_header_and_not_stored(proxy):
    label = {"x-codex-turn-metadata": '{"request_kind":"compaction","thread_source":"user"}'}
    assert await sent(proxy, "responses", HI, label) == ("pass", "housekeeping")
    assert not await proxy.stored(moments)
    label = {"x-codex-turn-metadata": '{"request_kind":"turn","thread_source":"user"}'}
    setting = user("<environment_context>\n<cwd>/p</cwd>\n</environment_context>")
    assert (await sent(proxy, "responses", [setting, *HI], label))[0] == "trivial"
    assert (await proxy.stored(moments))[0].text == "hi"


@WIRES
async def test_a_handoff_keeps_tool_pairs_and_reasoning_that_it_does_not_void(
    proxy, upstream, wire
):
    proxy.configure(handoff={"when": "always", "max_tokens": 2000})
    upstream.answers(in_the_clients_format("Done."))
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sig"}
    signed = assistant([{"type": "thinking", "thinking": "hm", "signature": "s"}, *USE["content"]])
    loop = [thought, CALL, RESULT] if wire == "responses" else [signed, USED]
    tail = [user("List the files"), *loop, assistant("One file."), user("Describe that file")]
    fields = {"instructions" if wire == "responses" else "system": "Be kind.", "new_field": [1]}
    await sent(proxy, wire, [*long_history(40), *tail], **fields)
    items = upstream.last.body[ITEMS[wire]]
    assert handoffs_in({"messages": items[:1]})
    tail = [USE if each is signed else each for each in tail]
    assert (items[-len(tail) : -1], len(items) < 12) == (tail[:-1], True)
    assert fields.items() <= upstream.last.body.items()
    assert [tool["name"] for tool in upstream.last.body["tools"]] == ["search_notebook"]


@WIRES
@STREAMS
async def test_a_decision_comes_back_readable(proxy, upstream, wire, stream):
    upstream.answers(in_the_clients_format("hermes_response:\n  decision: Sync by waveform.\n"))
    talk = Talk(proxy, wire, strict=True)
    said = await talk.say("what's the best workflow for syncing audio", stream)
    assert said.text == "Sync by waveform."
    assert [row.result for row in await proxy.stored(decisions)] == [said.text]


@WIRES
@STREAMS
@pytest.mark.parametrize("client", ["You are Codex, an agent.", "You are a helpful assistant."])
async def test_a_client_that_gauges_its_context_is_told_the_size_it_sent(
    proxy, upstream, wire, stream, client
):
    proxy.configure(handoff={"when": "always", "max_tokens": 2000})
    upstream.answers(in_the_clients_format("Done.", input_tokens=700))
    prompt = {"instructions" if wire == "responses" else "system": client}
    talk = Talk(proxy, wire, *long_history(40), **prompt)
    assert (await talk.say("Carry on with the plan", stream)).text == "Done."
    told = talk.reply.usage.input_tokens
    assert told > 1500 if "Codex" in client else told == 700


async def test_so_is_a_chat_client_on_a_stream_that_the_proxy_filters(proxy, upstream):
    proxy.configure(handoff={"when": "always", "max_tokens": 2000})
    messages = [system("You are Hermes Agent."), *long_history(40), user("Carry on with the plan")]
    stream = await proxy.sdk().chat.completions.create(
        model="m", messages=messages, stream=True, stream_options={"include_usage": True}
    )
    (used,) = [chunk.usage async for chunk in stream if chunk.usage]
    assert "search_notebook" in upstream.last.text
    assert used.total_tokens - 5 == used.prompt_tokens > 1500


@pytest.mark.parametrize(
    "part",
    [
        {"type": "document", "source": {"type": "text", "data": "The penalty is nine."}},
        {"type": "text", "text": "Read on.", "cache_control": {"type": "ephemeral"}},
        {"type": "text", "text": "Read on."},
    ],
    ids=["file", "mark", "neither"],
)
async def test_a_history_is_not_cut_past_a_file_or_a_cache_mark(proxy, upstream, part):
    proxy.configure(prices={"default": {"input": 3, "cached_input": 3, "output": 15}})
    history = [user([part]), assistant("I have it."), *long_history(60), user("Lovely day.")]
    await sent(proxy, "messages", history)
    assert (upstream.last.body["messages"] == history) == (set(part) != {"type", "text"})


async def test_messages_may_have_an_upstream_of_its_own(proxy, upstream, monkeypatch):
    monkeypatch.setenv("MAIN_KEY", "main")
    monkeypatch.setenv("OTHER_KEY", "other")
    async with Upstream().running() as other:
        other.answers(in_the_clients_format("From the other one."))
        own = {"url": other.url.removesuffix("/v1"), "api_key_env": "OTHER_KEY"}
        proxy.configure(upstream={"model": "big", "api_key_env": "MAIN_KEY", "messages": own})
        assert (await Talk(proxy, "messages").say("Name a tide")).text == "From the other one."
        async with proxy.post({"messages": []}, "/v1/messages/count_tokens"):
            await proxy.chat().say("Name a tide")
    first = other.received[0]
    assert [each.path for each in other.received] == ["/v1/messages", "/v1/messages/count_tokens"]
    assert (first.body["model"], first.headers["x-api-key"]) == ("m", "other")
    assert "main" not in str(first.headers.values()) and len(upstream.received) == 1
