"""Real clients finish a tool call through an upstream that does not speak their format."""

import pytest

from tests.real_clients.clients import KEY, NOTE, NOTE_TEXT, Codex, Hermes
from tests.real_clients.served import served
from tests.support.agents import MessagesAgent
from tests.support.providers import ALL, Says
from tests.support.strict import assert_grows

READ, AGAIN = f"Which locker does {NOTE} name?", f"Read {NOTE} once more and check it."


def reads_the_note(name, arguments):
    """It quotes the note only if the client's tool really read it."""

    def script(asked):
        if asked.after_tool:
            return f"It says: {NOTE_TEXT}" if NOTE_TEXT in asked.results[0] else "No note."
        return Says(calls=[(name, arguments)]) if name in asked.tools else "Locker note"

    return script


@pytest.mark.parametrize(
    ("kind", "name"),
    [(Codex, "openai-chat"), (Codex, "anthropic"), (Hermes, "anthropic")],
    ids=lambda each: getattr(each, "name", each),
)
async def test_an_agent_finishes_two_tool_calls(kind, name, tmp_path):
    call = kind.reads_note
    arguments = {"input": call.arguments} if isinstance(call.arguments, str) else call.arguments
    async with ALL[name]().running() as provider:
        provider.script = reads_the_note(call.name, arguments)
        async with served(tmp_path, provider.url, upstream={"format": provider.format}) as proxy:
            printed = await kind(tmp_path, proxy.url).converse(READ, AGAIN)

    assert printed.count(f"It says: {NOTE_TEXT}") == 2
    turns = [each for each in provider.received if each.body and each.body.get("tools")]
    assert [(each.error, each.key) for each in turns] == [("", KEY)] * 4
    assert_grows([each.body for each in turns])
    assert any(charge.cached for charge in provider.charges)


async def test_the_anthropic_sdk_finishes_a_tool_call_through_chat(tmp_path):
    (tmp_path / NOTE).write_text(NOTE_TEXT)
    tools = {"read": lambda arguments: (tmp_path / arguments["path"]).read_text()}
    async with ALL["openai-chat"]().running() as provider:
        provider.script = reads_the_note("read", {"path": NOTE})
        async with served(tmp_path, provider.url, upstream={"format": "chat"}) as proxy:
            for stream in (False, True):
                agent = MessagesAgent(proxy.url, KEY, stream=stream, tools=tools, model="m")
                assert (await agent.say(READ)).text == f"It says: {NOTE_TEXT}"
                assert [each.stop for each in agent.heard] == ["tool_use", "end_turn"]
