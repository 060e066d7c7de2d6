"""An Ollama app before every other format, and every other client before Ollama's."""

import base64

import httpx
import ollama
import openai
import pytest
from aiohttp import web

from tests.support.ollama_app import as_ollama, call, lines, piece
from tests.support.providers import ALL, Says, client_for
from tests.support.proxy import assistant, system, user
from tests.support.upstream import chunk, completion, events, refusal, tool_call

STREAMS = pytest.mark.parametrize("stream", [False, True])
PROVIDERS = pytest.mark.parametrize("name", ["openai-chat", "openai-responses", "anthropic"])
PARAMETERS = {"type": "object", "properties": {"path": {"type": "string"}}}
LS = {"type": "function", "function": {"name": "ls", "parameters": PARAMETERS}}
JPEG = base64.b64encode(b"\xff\xd8\xff\xe0" + bytes(40)).decode()


def left_out(logs):
    return set(next(each["left_out"] for each in reversed(logs) if "left_out" in each))


@STREAMS
@PROVIDERS
async def test_the_app_finishes_a_tool_loop_at_a_strict_provider(proxy, app, name, stream):
    async with ALL[name]().running() as provider:
        proxy.configure(upstream={"url": provider.url, "format": provider.format})
        calls = [("ls", {"path": "é"}), ("ls", {"path": "b"})]
        provider.script = lambda asked: Says("Done é") if asked.after_tool else Says(calls=calls)
        app.fields = {"model": provider.model, "tools": [LS], "stream": stream}
        app.messages = [system("You code."), user("List these folders") | {"images": [JPEG]}]
        for _ in range(2):
            said = await app.go_on(stream=stream)
            assert [(c.function.name, c.function.arguments) for c in said.tool_calls] == calls
            app.messages += [{"role": "tool", "tool_name": "ls", "content": x} for x in "ab"]
            assert (await app.go_on(stream=stream)).content == "Done é"
            assert app.last.prompt_eval_count > 10
            app.messages.append(user("And once more, with the hidden files"))
        assert [each.error for each in provider.received] == [""] * 4


@STREAMS
@PROVIDERS
async def test_each_client_finishes_a_tool_loop_at_ollama(proxy, upstream, name, stream):
    proxy.configure(upstream={"format": "ollama"})
    upstream.answers(
        lambda r: (
            as_ollama(r, "Done é")
            if r.body["messages"][-1]["role"] == "tool"
            else as_ollama(r, "Looking", [call("ls", path="é")], thinking="A listing.")
        )
    )
    client = client_for(
        ALL[name](), f"{proxy.url}/v1", key=proxy.key, stream=stream, tools={"ls": "a.txt"}
    )
    said = await client.say("List the files in the repo")
    assert (said.error, said.text) == ("", "Done é")
    *_, asked, result = upstream.last.body["messages"]
    assert asked["tool_calls"][0]["function"] == call("ls", path="é")["function"]
    assert (result["tool_name"], result["content"]) == ("ls", "a.txt")
    assert upstream.last.body["stream"] is stream
    assert upstream.last.headers["Authorization"] == f"Bearer {proxy.key}"


@STREAMS
async def test_the_apps_settings_are_carried_or_named(proxy, app, upstream, logs, stream):
    proxy.configure(upstream={"format": "chat"})
    upstream.answers(lambda r: completion(r, "{}", finish_reason="length", reasoning_content="Hm."))
    options = {"temperature": 0, "num_predict": 7, "stop": ["x"], "num_ctx": 9000, "top_k": 3}
    app.messages = [user("Describe it") | {"images": [JPEG]}]
    fields = {"options": options, "format": PARAMETERS, "think": True, "keep_alive": "1m"}
    said = await app.go_on(stream=stream, **fields)
    assert (said.content, said.thinking, app.last.done_reason) == ("{}", "Hm.", "length")
    assert (app.last.prompt_eval_count, app.last.eval_count) == (10, 5)
    sent = upstream.last.body
    assert (sent["temperature"], sent["max_tokens"]) == (0, 7)
    assert sent["stop"] in ("x", ["x"]) and sent["reasoning_effort"] == "medium"
    assert sent["response_format"]["json_schema"]["schema"] == PARAMETERS
    image = sent["messages"][0]["content"][1]["image_url"]["url"]
    assert image == f"data:image/jpeg;base64,{JPEG}"
    await app.say("Describe it again", **fields)
    assert upstream.last.body["messages"][1]["reasoning_content"] == "Hm."
    await proxy.caught_up()
    assert left_out(logs) == {"options.num_ctx", "options.top_k", "keep_alive"}


async def test_results_are_paired_with_calls_as_loosely_as_ollama_allows(proxy, app, upstream):
    proxy.configure(upstream={"format": "chat"})
    app.messages = [
        user("Look around"),
        assistant("", tool_calls=[call("ls"), call("pwd"), call("date")]),
        {"role": "tool", "tool_name": "pwd", "content": "/here"},
        {"role": "tool", "tool_name": "clock", "content": "noon"},
        {"role": "tool", "content": "a.txt"},
    ]
    await app.go_on()
    _, asked, *results, stray = upstream.last.body["messages"]
    names = {each["id"]: each["function"]["name"] for each in asked["tool_calls"]}
    paired = {names[each["tool_call_id"]]: each["content"] for each in results}
    assert paired == {"pwd": "/here", "ls": "a.txt", "date": "No result."}
    assert stray == user("Result of the tool clock:\nnoon")


async def test_a_chat_clients_settings_are_carried_or_named(proxy, upstream, logs):
    proxy.configure(upstream={"format": "ollama"})
    upstream.answers(lambda r: as_ollama(r, "{}", thinking="Hm."))
    image = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{JPEG}"}}
    reply = await proxy.sdk().chat.completions.create(
        model="m",
        messages=[user([{"type": "text", "text": "Describe it"}, image])],
        tools=[LS, {"type": "function", "function": {"name": "pwd"}}],
        tool_choice={"type": "function", "function": {"name": "ls"}},
        response_format={"type": "json_object"},
        **{"max_tokens": 7, "stop": "x", "reasoning_effort": "none", "logit_bias": {"1": 1}},
    )
    assert upstream.last.body == {
        "model": "m",
        "messages": [user("Describe it") | {"images": [JPEG]}],
        "tools": [LS],
        "options": {"stop": ["x"], "num_predict": 7},
        **{"format": "json", "think": False, "stream": False},
    }
    assert (reply.choices[0].message.reasoning_content, reply.usage.total_tokens) == ("Hm.", 15)
    await proxy.caught_up()
    assert left_out(logs) == {"tool_choice", "logit_bias"}


async def test_an_effort_is_given_up_for_a_model_that_cannot_think(proxy, upstream):
    proxy.configure(upstream={"format": "ollama"})
    refused = {"error": '"m" does not support thinking'}
    upstream.answers(
        lambda r: (
            web.json_response(refused, status=400) if "think" in r.body else as_ollama(r, "A wren.")
        )
    )
    assert (await proxy.chat().say("Name a bird", reasoning_effort="low")).text == "A wren."


async def test_what_would_change_the_meaning_is_refused_by_name(proxy, app, upstream):
    proxy.configure(upstream={"format": "chat"})
    for asking, named in (
        (app.say("Name a bird", logprobs=True), "`logprobs`"),
        (app.sdk.generate("m", "Name a bird"), "/api/generate"),
        (app.sdk.embed("m", "a bird"), "/api/embed"),
        (app.sdk.pull("m"), "/api/pull"),
    ):
        with pytest.raises(ollama.ResponseError, match=f"^senter-proxy cannot translate {named}"):
            await asking
    proxy.configure(upstream={"format": "ollama"})
    image = {"type": "image_url", "image_url": {"url": "https://site.test/a.png"}}
    with pytest.raises(openai.BadRequestError, match="an image that is given by its address"):
        await proxy.chat().say([image])
    assert upstream.received == []


async def test_loading_and_unloading_need_no_upstream(proxy, app, upstream):
    proxy.configure(upstream={"format": "chat"})
    replies = [await app.sdk.chat("m"), await app.sdk.chat("m", keep_alive=0)]
    replies += [each async for each in await app.sdk.generate("m", stream=True)]
    assert [each.done_reason for each in replies] == ["load", "unload", "load"]
    assert upstream.received == []


async def test_a_load_does_not_fail_while_a_fallback_could_answer(proxy, app, nobody, local):
    others = {"local": {"url": local.url, "format": "chat"}}
    proxy.configure(upstream={"url": nobody, "fallback": "local"}, upstreams=others)
    assert (await app.sdk.chat("m")).done_reason == "load"


async def test_a_load_goes_to_the_ollama_that_the_name_leads_to(proxy, app, upstream, local):
    health = {"name": "health", "match": "diagnosis", "to": "spare", "private": True}
    others = {"local": {"url": local.url}, "spare": {"url": upstream.url, "format": "chat"}}
    proxy.configure(upstream={"format": "chat"}, upstreams=others, dispatch=[health])
    local.answers(lambda _: web.json_response(piece() | {"done": True, "done_reason": "load"}))
    assert (await app.sdk.chat("small@local")).done_reason == "load"
    assert (local.last.body["model"], upstream.received) == ("small", [])


@STREAMS
async def test_a_refusal_reaches_each_side_in_its_own_shape(proxy, app, upstream, stream):
    proxy.configure(upstream={"format": "chat"})
    upstream.answers(lambda _: refusal("No such model.", 404))
    with pytest.raises(ollama.ResponseError) as raised:
        await app.say("Name a bird", stream=stream)
    assert (raised.value.error, raised.value.status_code) == ("No such model.", 404)
    proxy.configure(upstream={"format": "ollama"})
    upstream.answers(lambda _: web.json_response({"error": "model 'm' not found"}, status=404))
    with pytest.raises(openai.NotFoundError) as raised:
        await proxy.chat().say("Name a bird", stream=stream)
    assert raised.value.body["message"] == "model 'm' not found"


@pytest.mark.parametrize(
    ("ending", "error"),
    [([{"error": {"message": "Overloaded"}}], ollama.ResponseError), ([], httpx.TransportError)],
)
async def test_the_app_hears_of_a_stream_that_fails(proxy, app, upstream, ending, error):
    proxy.configure(upstream={"format": "chat"})
    body = events(chunk({"content": "A wr"}), *ending, done=False)
    upstream.answers(lambda _: web.Response(body=body, content_type="text/event-stream"))
    with pytest.raises(error, match="^Overloaded" if ending else None):
        await app.say("Name a bird", stream=True)


async def test_so_does_a_client_when_ollama_fails(proxy, upstream):
    proxy.configure(upstream={"format": "ollama"})
    upstream.answers(lambda _: lines(piece(content="A wr"), {"error": "the runner has stopped"}))
    with pytest.raises(openai.APIError, match="the runner has stopped"):
        await proxy.chat().say("Name a bird", stream=True)


async def test_a_call_that_the_limit_cut_off_is_not_given(proxy, app, upstream):
    proxy.configure(upstream={"format": "chat"})
    cut = tool_call("c1", "ls") | {"function": {"name": "ls", "arguments": '{"pa'}}
    upstream.answers(lambda r: completion(r, "Looking", [cut], "length"))
    said = await app.say("List the files", tools=[LS])
    assert (said.content, said.tool_calls, app.last.done_reason) == ("Looking", None, "length")


async def test_the_app_falls_back_on_the_local_llm(proxy, app, nobody, local):
    senter = {"llm": local.url, "summaries": False}
    proxy.configure(upstream={"url": nobody, "fallback": "senter"}, senter=senter)
    said = await app.say("Write a long essay on the migration of terns", stream=True)
    assert (said.content, app.headers["x-senter-upstream"]) == (local.script, "senter")


async def test_a_window_option_that_we_drew_from_an_agent_is_taken_out(proxy, upstream):
    proxy.configure(upstream={"format": "chat"})
    upstream.answers(
        lambda r: (
            refusal("Unknown parameter: 'options'.") if "options" in r.body else completion(r, "Ok")
        )
    )
    chat = proxy.chat(extra_body={"options": {"num_ctx": 128_000}})
    assert [(await chat.say(f"Name a {each}")).text for each in ("bird", "tree")] == ["Ok"] * 2
    assert ["options" in each.body for each in upstream.received] == [True, False, False]
