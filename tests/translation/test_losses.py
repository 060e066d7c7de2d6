"""What cannot be carried is refused by name, or named in the log."""

import pytest

from tests.support.crossing import MORE, TASK, TOOLS, lists_twice, streamed_and_not
from tests.support.providers import Says

SEARCH = {"type": "web_search"}
FUNCTION = {"type": "function", "name": "ls", "parameters": {}}
ASKED = {"role": "user", "content": TASK}


def saying(part):
    return [{"role": "user", "content": [part]}]


REFUSED = {
    ("chat", "anthropic"): [
        ("`n`", {"n": 2}),
        ("`modalities`", {"modalities": ["text", "audio"]}),
        ("`logprobs`", {"logprobs": True}),
        ("`json_object`", {"response_format": {"type": "json_object"}}),
        ("`input_audio`", {"messages": saying({"type": "input_audio", "input_audio": {}})}),
        ("`file`", {"messages": saying({"type": "file", "file": {"file_id": "f"}})}),
        (
            "tool result",
            {"messages": [ASKED, {"role": "tool", "tool_call_id": "c", "content": ""}]},
        ),
        ("of this shape", {"messages": 7}),
    ],
    ("responses", "openai-chat"): [
        ("`previous_response_id`", {"previous_response_id": "resp_1"}),
        ("`conversation`", {"conversation": "conv_1"}),
        ("`background`", {"background": True}),
        ("`web_search`", {"tools": [SEARCH]}),
        ("`web_search`", {"tools": [SEARCH, FUNCTION], "tool_choice": SEARCH}),
        ("`item_reference`", {"input": [{"type": "item_reference", "id": "msg_1"}, ASKED]}),
        ("file's id", {"input": saying({"type": "input_image", "file_id": "f"})}),
    ],
    ("messages", "openai-responses"): [
        ("stop sequences", {"stop_sequences": ["END"]}),
        ("`document`", {"messages": saying({"type": "document", "source": {"type": "url"}})}),
        ("to be continued", {"messages": [ASKED, {"role": "assistant", "content": "{"}]}),
        ("`mcp_servers`", {"mcp_servers": [{"type": "url"}]}),
    ],
}


@pytest.mark.parametrize(("wire", "name"), REFUSED)
async def test_what_would_change_the_meaning_is_refused_by_name(across, wire, name):
    stage = await across(wire, name)
    client = stage.client(ASKED)
    for named, fields in REFUSED[wire, name]:
        reply = await client.post(client.request() | fields)
        assert (reply.status, reply.body["error"]["code"]) == (400, "untranslatable"), named
        assert named in reply.error
    assert stage.provider.received == []


@pytest.mark.parametrize(
    ("wire", "name", "fields", "names"),
    [
        ("chat", "anthropic", {"seed": 1, "n": 1, "store": True}, ["seed", "store"]),
        ("chat", "openai-responses", {"a private sentence": 1}, ["unnamed"]),
        ("responses", "openai-chat", {"tools": [SEARCH, FUNCTION]}, ["tools.web_search"]),
        ("messages", "openai-chat", {"top_k": 3, "metadata": {"a": 1}}, ["metadata", "top_k"]),
    ],
)
async def test_the_rest_is_named_in_the_log(across, wire, name, fields, names):
    stage = await across(wire, name)
    client = stage.client(ASKED)
    assert (await client.post(client.request() | fields)).ok
    assert sorted((await stage.logged())["left_out"]) == names


@streamed_and_not
async def test_what_a_reply_loses_is_named_too(across, stream):
    stage = await across("messages", "openai-chat")
    stage.provider.script = Says("See here.", extra_message_fields={"annotations": [{"url": "u"}]})
    assert (await stage.client(stream=stream).say(TASK)).ok
    assert (await stage.logged())["left_out"] == ["reply.annotations"]


async def test_a_setting_that_the_model_refuses_is_given_up_once_and_named_each_time(across):
    stage = await across("chat", "anthropic")
    for count in (1, 2):
        assert (await stage.client(temperature=0.2).say(TASK)).ok
        assert (await stage.logged(count))["left_out"] == ["temperature"]
    assert len(stage.refusals) == 1

    await stage.client(temperature=1).say(TASK)
    assert stage.provider.last.body["temperature"] == 1
    await stage.client(temperature=0.2, key="another").say(TASK)
    assert len(stage.refusals) == 2


@pytest.mark.parametrize(
    ("wire", "name", "key"),
    [
        ("chat", "anthropic", "max_tokens"),
        ("messages", "openai-chat", "max_completion_tokens"),
        ("messages", "openai-responses", "max_output_tokens"),
    ],
)
async def test_a_limit_above_the_models_is_lowered_to_it(across, wire, name, key):
    stage = await across(wire, name, max_output=2000)
    assert (await stage.client().say(TASK)).ok
    assert stage.provider.last.body[key] == 2000
    assert (await stage.logged())["left_out"] == ["max_tokens.above_limit"]


async def test_a_refusal_that_giving_way_does_not_end_reaches_the_client(across):
    stage = await across("chat", "anthropic-earlier")
    stage.provider.script = Says(refuses=(400, "The temperature in Oslo is a secret."))
    reply = await stage.client(temperature=0.2).say(TASK)
    assert (reply.status, len(stage.refusals)) == (400, 2)
    stage.provider.script = "Fine."
    await stage.client(temperature=0.2).say(TASK)
    assert stage.provider.last.body["temperature"] == 0.2


@pytest.mark.parametrize("wire", ["responses", "messages"])
async def test_mistral_stops_refusing_after_the_first_turn(across, wire):
    stage = await across(wire, "mistral")
    stage.provider.script = lists_twice
    agent = stage.agent(stream=True, tools=TOOLS)
    assert (await agent.say(TASK)).text == "Done."
    refusals = stage.refusals
    assert (await agent.say(MORE)).text == "Done."
    assert stage.refusals == refusals
