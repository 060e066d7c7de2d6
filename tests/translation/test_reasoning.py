"""Signed reasoning goes back to the provider that signed it, and to no other."""

import json
import re

import pytest

from tests.support.crossing import (
    CALLS,
    MORE,
    TASK,
    TOOLS,
    USUAL,
    described,
    lists_twice,
    streamed_and_not,
)
from tests.support.providers import Says
from tests.support.providers.shared.signatures import unseal

SIGNERS = [
    ("chat", "anthropic"),
    ("chat", "openai-responses"),
    ("responses", "anthropic"),
    ("responses", "gemini"),
    ("messages", "openai-responses"),
    ("messages", "gemini"),
]


def signatures_in(body):
    """Whatever might be one, be it a provider's or ours."""
    strings = re.findall(r'"([\w+/=.@]{20,})"', json.dumps(body))
    return [each for each in strings if unseal(each) or each.startswith("senter.")]


@streamed_and_not
@pytest.mark.parametrize(("wire", "name"), SIGNERS)
async def test_a_signature_survives_a_tool_loop(across, wire, name, stream):
    stage = await across(wire, name)
    stage.provider.script = lists_twice
    await stage.agent(stream=stream, tools=TOOLS).say(TASK)
    [signature] = signatures_in(stage.accepted[1])
    assert unseal(signature) and stage.refusals == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wire", "first", "second"),
    [
        ("chat", "anthropic", "anthropic"),
        ("chat", "anthropic", "openai-responses"),
        ("chat", "openai-responses", "openrouter"),
        ("responses", "anthropic", "openai-responses"),
        ("responses", "openai-responses", "anthropic"),
        ("messages", "anthropic", "openai-responses"),
        ("messages", "openai-responses", "anthropic"),
        ("messages", "gemini", "openrouter"),
    ],
)
async def test_a_fallback_is_sent_none_of_it(across, started, wire, first, second):
    stage, other = await across(wire, first), await started(second)
    spare = described(other) | {"forward_key": True}
    stage.configure({"fallback": ["spare"]}, upstreams={"spare": spare})
    stage.provider.script = lists_twice
    client = stage.client(tools=TOOLS)
    await client.say(TASK)
    assert signatures_in(client.history)
    await stage.logged(2)
    stage.provider.script = Says(refuses=(500, "Down."))
    reply = await client.say(MORE)
    assert (reply.error, reply.headers["X-Senter-Upstream"]) == ("", "spare")
    assert [signatures_in(each.body) for each in other.received] == [[]]


async def test_reasoning_details_go_back_to_a_chat_upstream_as_they_came(across):
    stage = await across("messages", "openrouter")
    details = [{"type": "reasoning.encrypted", "data": "sealed", "index": 0}]
    said = Says(calls=CALLS, thought="", extra_message_fields={"reasoning_details": details})
    stage.provider.script = lambda asked: "Done." if asked.after_tool else said
    await stage.agent(stream=True, tools=TOOLS).say(TASK)
    assert stage.accepted[1]["messages"][1]["reasoning_details"] == details


@pytest.mark.parametrize("mode", ["active", pytest.param("off", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("wire", "name"),
    [("chat", "anthropic"), ("responses", "vllm"), ("messages", "vllm"), ("messages", "gemini")],
)
async def test_a_conversation_goes_on_once_it_is_no_longer_translated(
    across, started, wire, name, mode
):
    stage, native = await across(wire, name), await started(USUAL[wire])
    stage.provider.script = lists_twice
    client = stage.client(tools=TOOLS, stream=True)
    await client.say(TASK)
    assert signatures_in(client.history)
    stage.proxy.configure(upstream={"url": native.url}, mode=mode)
    assert (await client.say(MORE)).error == ""
    assert [signatures_in(each.body) for each in native.received] == [[]]


async def test_words_that_only_look_like_a_signature_pass_byte_for_byte(proxy, upstream):
    raw = b'{"model":"m",  "messages":[{"role":"user","content":"Explain senter.reasoning.chat"}]}'
    proxy.configure(mode="off")
    async with proxy.post(raw) as reply:
        assert (reply.status, upstream.last.raw) == (200, raw)


@pytest.mark.parametrize("wire", ["chat", "responses"])
async def test_thinking_that_an_edit_made_stale_costs_one_refusal(across, wire):
    stage = await across(wire, "anthropic")
    client = stage.client(system="Be brief.")
    await client.say(TASK)
    client.system = "Be thorough."
    for words in (MORE, "And further"):
        assert (await client.say(words)).error == ""
    assert len(stage.refusals) == 1


@pytest.mark.parametrize("wire", ["responses", "messages"])
async def test_unsigned_thoughts_are_shown_and_go_back_to_a_chat_upstream(across, wire):
    stage = await across(wire, "vllm")
    stage.provider.script = Says("Yes.", thought="Let me ponder.")
    client = stage.client(stream=True)
    assert "Let me ponder." in str((await client.say(TASK)).body)
    await client.say(MORE)
    assert stage.provider.last.body["messages"][1]["reasoning_content"] == "Let me ponder."
