import openai
import pytest

from tests.support.providers import (
    ALL,
    DEFAULT,
    VLLM,
    AzureChat,
    Gemini,
    Mistral,
    OpenAIChat,
    OpenRouter,
    Says,
    calls_once,
    client_for,
)
from tests.support.providers.clients.sdks import sdk_for

TOOLS = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
LONG = "Answer as the manual says. " * 300


def said(role, content="Hi", **fields):
    return {"role": role, "content": content} | fields


def round_of(call_id, **fields):
    call = {"id": call_id, "type": "function", "function": {"name": "look", "arguments": "{}"}}
    return said("assistant", None, tool_calls=[call | fields]), said("tool", tool_call_id=call_id)


def request(*messages, **fields):
    return {"model": "m", "messages": list(messages)} | fields


@pytest.mark.parametrize("name", [name for name in ALL if ALL[name]().format == "chat"])
async def test_the_sdk_plays_a_tool_loop_whole_and_streamed(name):
    # Mistral's lists and Azure's first chunk break the SDK's types, as the real ones do.
    strict = name not in ("mistral", "azure-deployment")
    async with ALL[name]().running() as provider, sdk_for(provider, strict) as sdk:
        provider.script = calls_once("look", {"at": "a town"})
        first = await sdk.chat.completions.create(**request(said("user"), tools=TOOLS))
        message = first.choices[0].message
        [call] = message.tool_calls
        assert call.function.arguments == '{"at": "a town"}'
        assert first.usage.prompt_tokens == provider.charges[0].input
        echo = said("assistant", None, tool_calls=[call.to_dict()])
        body = request(said("user"), echo, said("tool", tool_call_id=call.id), tools=TOOLS)
        stream = await sdk.chat.completions.create(**body, stream=True)
        deltas = [choice.delta.content async for chunk in stream for choice in chunk.choices]
    assert "".join(each for each in deltas if isinstance(each, str)) == DEFAULT
    assert any(isinstance(each, list) for each in deltas) == (name == "mistral")


@pytest.mark.parametrize(
    ("provider", "body", "status", "words"),
    [
        (OpenAIChat(window=9), request(said("user", LONG)), 400, "configured limit of 9 tokens"),
        (
            OpenAIChat(window=9, thinking=False),
            request(said("user", LONG)),
            400,
            "maximum context length is 9 tokens",
        ),
        (OpenAIChat(), request(said("user"), max_tokens=9), 400, "Use 'max_completion_tokens'"),
        (OpenAIChat(), request(said("user"), tool_choice="none"), 400, "only allowed when 'tools'"),
        (OpenAIChat(), request(said("user"), stream_options={"a": 1}), 400, "'stream' is enabled"),
        (OpenAIChat(), request(said("user"), said("tool")), 400, "must be a response"),
        (OpenAIChat(), request(said("user"), *round_of("c" * 41)), 400, "maximum length 40"),
        (Gemini(window=9), request(said("user", LONG)), 400, "tokens allowed (9)"),
        (Gemini(), request(said("user"), *round_of("c")), 400, "missing a thought_signature"),
        (
            Gemini(),
            request(
                said("user"), *round_of("c", extra_content={"google": {"thought_signature": "x"}})
            ),
            400,
            "Corrupted",
        ),
        (Mistral(window=9), request(said("user", LONG)), 400, "with 9 maximum context length"),
        (Mistral(), request(said("user"), *round_of("call_1")), 400, "with a length of 9"),
        (
            Mistral(),
            request(said("user"), *round_of("abcdefghi"), said("user")),
            400,
            "Unexpected role 'user' after role 'tool'",
        ),
        (Mistral(), request(said("user"), said("system")), 400, "Expected last role"),
        (Mistral(), request(said("user", name="Ann")), 422, "extra_forbidden"),
        (OpenRouter(tools=False), request(said("user"), tools=TOOLS), 404, "support tool use"),
        (OpenRouter(window=99), request(said("user"), max_tokens=99), 400, "99 in the output"),
        (VLLM(tools=False), request(said("user"), tools=TOOLS), 400, "--tool-call-parser"),
        (VLLM(alternating=True), request(said("user"), said("user")), 400, "must alternate"),
        (VLLM(window=9), request(said("user", LONG)), 400, "at least 10 input tokens"),
        (
            VLLM(window=99, reserves_output=True),
            request(said("user"), max_tokens=99),
            400,
            "99 in the completion",
        ),
    ],
)
async def test_the_sdk_raises_each_refusal(provider, body, status, words):
    async with provider.running(), sdk_for(provider) as sdk:
        with pytest.raises(openai.APIStatusError) as refused:
            await sdk.chat.completions.create(**body)
    assert refused.value.status_code == status
    assert words in provider.last.error


def test_gemini_asks_for_signatures_in_the_open_turn_alone():
    body = request(said("user"), *round_of("c"), said("assistant"), said("user"))
    assert Gemini().answer(body).status == 200


async def test_openrouter_keeps_alive_and_fails_inside_a_200():
    async with OpenRouter().running() as provider, sdk_for(provider) as sdk:
        provider.script = Says("Half", fails="Provider disconnected")
        reply = await client_for(provider).say("Hi")
        assert (reply.status, reply.body["error"]["code"]) == (200, 502)
        reply = await client_for(provider, stream=True).say("Hi")
        assert reply.raw.startswith(b": OPENROUTER PROCESSING\n\n")
        stream = await sdk.chat.completions.create(**request(said("user")), stream=True)
        with pytest.raises(openai.APIError, match="Provider disconnected"):
            _ = [chunk async for chunk in stream]


def test_claude_behind_openrouter_caches_only_at_marks():
    provider = OpenRouter(marks=True)
    marked = [{"type": "text", "text": LONG, "cache_control": {"type": "ephemeral"}}]
    for content in (LONG, LONG, marked, marked):
        provider.answer(request(said("user", content)))
    assert [bool(each.cached) for each in provider.charges] == [False, False, False, True]


async def test_azure_wants_its_version_its_deployment_and_its_header():
    async with AzureChat().running() as provider:

        async def status(url=None, **options):
            return (await client_for(provider, url, **options).say("Hi")).status

        assert await status() == 200
        assert await status(query={}) == 404
        assert await status(provider.origin + "/openai/deployments/other") == 404
        assert await status(headers={"api-key": "", "Authorization": "Bearer k"}) == 401
        assert await status(provider.origin + "/openai/v1", query={}) == 200


def test_openai_caches_from_1024_in_steps_of_128_and_into_a_message():
    provider = OpenAIChat()
    for content in (LONG + "One", LONG + "Two", LONG[:3000] + "Three"):
        provider.answer(request(said("user", content)))
    assert [each.cached for each in provider.charges] == [0, 1792, 0]


def test_newer_openai_models_read_only_what_a_breakpoint_wrote():
    provider = OpenAIChat(breakpoints=True)
    marked = [{"type": "text", "text": LONG, "prompt_cache_breakpoint": {"mode": "explicit"}}]
    for system, words in ((LONG, "One"), (LONG, "Two"), (marked, "Three"), (LONG, "Four")):
        provider.answer(request(said("system", system), said("user", words)))
    assert [bool(each.cached) for each in provider.charges] == [False, False, False, True]
    first = provider.charges[0]
    assert first.input_money == pytest.approx(1.25 * first.input * provider.prices.input / 1e6)
