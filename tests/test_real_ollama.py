"""The proxy in front of Ollama, which drops what does not fit and says nothing.

.ci/run provides it, llama-server and a very small model, and runs this where only loopback exists.
"""

import asyncio
import json
import os
import shutil

import aiohttp
import anthropic
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support import command
from tests.support.model_servers import GGUF, free_port, running_llama_server, serving
from tests.support.ollama_app import App
from tests.support.proxy import RunningProxy, assistant, dialogue, user

pytestmark = pytest.mark.skipif(
    not (GGUF and shutil.which("ollama")), reason="needs ollama and SENTER_TEST_GGUF"
)
MODEL, WINDOW = "smol-narrow", 1024
WIDE_MODEL = "smol-wide"  # the same weights, to count a prompt that nothing was dropped from
BRIEF = 16  # tokens of reply
OPTIONS = {"num_predict": BRIEF, "temperature": 0}


@pytest.fixture(scope="module")
async def ollama(tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    url = f"http://127.0.0.1:{free_port()}"
    own = {"HOME": str(home), "OLLAMA_MODELS": str(home / "models"), "OLLAMA_HOST": url}
    env = os.environ | own | {"OLLAMA_NO_CLOUD": "1"}
    async with serving(("ollama", "serve"), f"{url}/api/version", env):
        for name, window in ((MODEL, WINDOW), (WIDE_MODEL, 8 * WINDOW)):
            (home / "Modelfile").write_text(
                f"FROM {os.path.realpath(GGUF)}\nPARAMETER num_ctx {window}\n"
                "PARAMETER num_thread 1\nPARAMETER temperature 0\n"
            )
            making = await asyncio.create_subprocess_exec(
                "ollama", "create", name, env=env, cwd=home
            )
            assert await making.wait() == 0
        yield url


@pytest.fixture(scope="module")
async def proxy(ollama, tmp_path_factory):
    async with RunningProxy(tmp_path_factory.mktemp("home"), f"{ollama}/v1").running() as proxy:
        yield proxy


async def in_chat(proxy, messages, stream):
    """The reply's text and the reported size of the prompt, as in the two below."""
    create, asked = proxy.sdk().chat.completions.create, {"model": MODEL, "max_tokens": BRIEF}
    asked |= {"temperature": 0}  # its OpenAI routes put 1 in place of the model's own
    if not stream:
        reply = await create(messages=messages, **asked)
        return reply.choices[0].message.content, reply.usage.prompt_tokens
    asked |= {"stream": True, "stream_options": {"include_usage": True}}
    chunks = [chunk async for chunk in await create(messages=messages, **asked)]
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)
    return text, chunks[-1].usage.prompt_tokens


async def in_responses(proxy, messages, stream):
    reply = await proxy.sdk().responses.create(
        model=MODEL, input=messages, max_output_tokens=BRIEF, stream=stream, temperature=0
    )
    if not stream:
        return reply.output_text, reply.usage.input_tokens
    events = [event async for event in reply]
    text = "".join(each.delta for each in events if each.type == "response.output_text.delta")
    return text, events[-1].response.usage.input_tokens


async def in_messages(proxy, messages, stream):
    asked = {"model": MODEL, "messages": messages, "max_tokens": BRIEF}
    asked |= {"extra_body": {"temperature": 0}}
    async with anthropic.AsyncAnthropic(
        base_url=proxy.url, api_key=proxy.key, max_retries=0
    ) as client:
        if stream:
            async with client.messages.stream(**asked) as events:
                reply = await events.get_final_message()
        else:
            reply = await client.messages.create(**asked)
    return reply.content[0].text, reply.usage.input_tokens


async def in_ollama(proxy, messages, stream):
    async with (app := App(proxy, MODEL, options=OPTIONS)).sdk:
        app.messages = list(messages)
        return (await app.go_on(stream=stream)).content, app.last.prompt_eval_count


in_every_format = pytest.mark.parametrize("ask", [in_chat, in_responses, in_messages, in_ollama])


def diary(day):
    return (
        f"On day {day} we walked along the river as far as the old mill, where the herons stand "
        "in the shallows below the weir. The path was muddy after the rain, so we came home by "
        "the lane and stopped at the farm for eggs. Describe the walk in one line."
    )


@in_every_format
@pytest.mark.parametrize("stream", [False, True])
async def test_a_turn_is_answered_by_the_model(proxy, ask, stream):
    proxy.reset()
    text, size = await ask(proxy, [user("What is the capital of France?")], stream)
    assert "Paris" in text
    assert 7 < size < 50


@pytest.mark.parametrize("ask", [in_chat, in_responses, in_messages])
@pytest.mark.parametrize("stream", [False, True])
async def test_a_turn_is_translated_into_ollamas_own_format(proxy, tapped, ask, stream):
    proxy.reset()
    proxy.configure(upstream={"url": str(tapped.make_url("/v1")), "format": "ollama"})
    text, size = await ask(proxy, [user("What is the capital of France?")], stream)
    ((sent, read),) = tapped.answered
    assert ("Paris" in text, size, sent["options"]) == (True, read, OPTIONS)
    assert f"{MODEL}:latest" in [each.id async for each in proxy.sdk().models.list()]


async def test_the_ollama_sdk_lists_shows_loads_and_unloads(proxy):
    proxy.reset()
    async with App(proxy).sdk as sdk:
        assert f"{MODEL}:latest" in [each.model for each in (await sdk.list()).models]
        assert (await sdk.show(MODEL)).details.family == "llama"
        assert (await sdk.chat(MODEL)).done_reason == "load"
        assert f"{MODEL}:latest" in [each.model for each in (await sdk.ps()).models]
        assert (await sdk.chat(MODEL, keep_alive=0)).done_reason == "unload"


async def test_the_ollama_sdk_talks_to_llama_server(proxy):
    async with running_llama_server() as (url, _):
        proxy.reset()
        # Older builds of llama-server do not list their window.
        proxy.configure(upstream={"url": url, "format": "chat", "context_tokens": 4096})
        async with (app := App(proxy, options=OPTIONS)).sdk as sdk:
            (listed,) = (await sdk.list()).models
            shown = await sdk.show(listed.model)
            assert "completion" in shown.capabilities
            assert shown.modelinfo["senter.context_length"] == 4096
            for country, capital, stream in (("France", "Paris", False), ("Italy", "Rome", True)):
                words = f"What is the capital of {country}?"
                said = await app.say(words, model=listed.model, stream=stream)
                assert (capital in said.content, app.headers["x-senter-upstream"]) == (True, "main")
                assert app.last.prompt_eval_count > 7 and 0 < app.last.eval_count <= BRIEF


async def by_the_openai_sdk(proxy, messages, stream):
    create = proxy.sdk().chat.completions.with_raw_response.create
    raw = await create(model="any", messages=messages, stream=stream, max_tokens=BRIEF)
    if stream:
        text = "".join([c.choices[0].delta.content or "" async for c in raw.parse() if c.choices])
    else:
        text = raw.parse().choices[0].message.content
    return text, raw.headers["x-senter-upstream"]


async def by_the_ollama_sdk(proxy, messages, stream):
    async with (app := App(proxy, "any", options=OPTIONS)).sdk:
        app.messages = list(messages)
        return (await app.go_on(stream=stream)).content, app.headers["x-senter-upstream"]


@pytest.mark.parametrize("ask", [by_the_openai_sdk, by_the_ollama_sdk])
async def test_killing_llama_server_in_mid_conversation_loses_no_turn(proxy, tapped, ask):
    async with running_llama_server() as (url, llama_server):
        proxy.reset()
        proxy.configure(
            upstream={"url": url, "format": "chat", "fallback": ["local"]},
            upstreams={
                "local": {"url": str(tapped.make_url("/v1")), "format": "ollama", "model": MODEL}
            },
        )
        messages, answered_by = [], []
        for day in range(4):
            if day == 2:
                llama_server.kill()
                await llama_server.wait()
            messages.append(user(diary(day)))
            text, upstream = await ask(proxy, messages, stream=day in (1, 2))
            assert text.strip()
            answered_by.append(upstream)
            messages.append(assistant(text))
    assert answered_by == ["main", "main", "local", "local"]
    assert [sent["messages"] for sent, _ in tapped.answered] == [messages[:5], messages[:7]]
    assert tapped.answered[0][1] > 3 * len(diary(0).split())


@in_every_format
async def test_a_conversation_that_fits_is_never_taken_for_truncated(proxy, ask):
    """From the second turn on, Ollama has most of each prompt in its cache."""
    proxy.reset()
    messages, sizes = [], [0]
    while sizes[-1] < 0.6 * WINDOW:
        messages.append(user(diary(len(sizes))))
        text, size = await ask(proxy, messages, stream=len(sizes) % 2 == 0)
        assert size > sizes[-1] + len(diary(1).split())
        assert "window" not in (await proxy.health())["problems"]
        messages.append(assistant(text))
        sizes.append(size)
    _, again = await ask(proxy, messages[:-1], stream=False)
    assert again == sizes[-1]
    assert "window" not in (await proxy.health())["problems"]


async def complete(ollama, body):
    async with aiohttp.request("POST", f"{ollama}/v1/chat/completions", json=body) as reply:
        return await reply.json()


@pytest.fixture
async def tapped(ollama):
    """A relay to Ollama that keeps each request that was answered, with its reported size."""

    async def relay(request):
        sent = await request.read()
        async with aiohttp.request(request.method, ollama + request.path_qs, data=sent) as reply:
            body = await reply.read()
        if reply.ok and request.path == "/v1/chat/completions":
            tap.answered.append((json.loads(sent), json.loads(body)["usage"]["prompt_tokens"]))
        elif reply.ok and request.path == "/api/chat":
            size = json.loads(body.splitlines()[-1])["prompt_eval_count"]
            tap.answered.append((json.loads(sent), size))
        return web.Response(status=reply.status, body=body, content_type=reply.content_type)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", relay)
    async with TestServer(app) as tap:
        tap.answered = []
        yield tap


async def test_silent_truncation_is_named_and_then_avoided(ollama, tapped, tmp_path):
    said = [text for day in range(60) for text in (diary(day), "A muddy walk to the mill.")]
    async with RunningProxy(tmp_path, str(tapped.make_url("/v1"))).running() as proxy:
        chat = proxy.chat(*dialogue(*said), model=MODEL, max_tokens=BRIEF)
        await chat.say(diary(60))
        sent, reported = tapped.answered[0]
        assert len(" ".join(each["content"] for each in sent["messages"]).split()) > 3 * WINDOW
        assert reported <= WINDOW

        await proxy.caught_up()
        problem = (await proxy.health())["problems"].get("window", "")
        assert MODEL in problem and "context_tokens" in problem
        doctor = await command.run("doctor", "--home", proxy.home.path)
        assert MODEL in doctor.out and "context_tokens" in doctor.out

        await chat.say(diary(61))
    sent, reported = tapped.answered[-1]
    checkpoint, *since = sent["messages"]
    assert "notebook_handoff:" in checkpoint["content"] and 0 < len(since) < len(said)
    # Ollama drops the oldest messages first, so the checkpoint would be the first to go.
    whole = await complete(ollama, sent | {"model": WIDE_MODEL, "max_tokens": 1})
    assert reported == whole["usage"]["prompt_tokens"]
