"""The proxy in front of Ollama, which drops what does not fit and says nothing.

.ci/run provides it and a very small model, and runs this where only loopback exists.
"""

import asyncio
import json
import os
import shutil
import socket

import aiohttp
import anthropic
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support import command
from tests.support.proxy import RunningProxy, assistant, dialogue, eventually, user

GGUF = os.environ.get("SENTER_TEST_GGUF")
pytestmark = pytest.mark.skipif(
    not (GGUF and shutil.which("ollama")), reason="needs ollama and SENTER_TEST_GGUF"
)
MODEL, WINDOW = "smol-narrow", 1024
WIDE_MODEL = "smol-wide"  # the same weights, to count a prompt that nothing was dropped from
BRIEF = 16  # tokens of reply


@pytest.fixture(scope="module")
async def ollama(tmp_path_factory):
    home = tmp_path_factory.mktemp("ollama")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    own = {"HOME": str(home), "OLLAMA_MODELS": str(home / "models"), "OLLAMA_HOST": url}
    env = os.environ | own | {"OLLAMA_NO_CLOUD": "1"}
    server = await asyncio.create_subprocess_exec("ollama", "serve", env=env)

    async def listening():
        assert server.returncode is None
        try:
            async with aiohttp.request("GET", f"{url}/api/version") as reply:
                return reply.ok
        except aiohttp.ClientError:
            return False

    try:
        await eventually(listening)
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
    finally:
        server.terminate()  # if killed, it would leave its runners behind
        await server.wait()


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


in_every_format = pytest.mark.parametrize("ask", [in_chat, in_responses, in_messages])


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
