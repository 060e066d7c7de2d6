"""The official SDKs, each through the providers of the other two formats."""

import json

import pytest

from tests.support.crossing import (
    CALLS,
    MORE,
    PAIRS,
    TASK,
    TOOLS,
    every_pair,
    lists_twice,
    streamed_and_not,
)
from tests.support.providers import ALL, Says
from tests.support.strict import assert_grows, instructions, items

STOPS = {  # after calls, at the end, and at the limit
    "chat": ("tool_calls", "stop", "length"),
    "responses": ("completed", "completed", "max_output_tokens"),
    "messages": ("tool_use", "end_turn", "max_tokens"),
}
LIMITS = {"chat": "max_tokens", "responses": "max_output_tokens", "messages": "max_tokens"}
PIXELS, ADDRESS = "iVBORw0KGgo=", "https://example.com/cat.png"
PICTURE = f"data:image/png;base64,{PIXELS}"
SHOWS_CACHE = {"vllm": {"reports_cache": True}}
OTHERS = [
    pytest.param(wire, name, marks=pytest.mark.slow)
    for wire in STOPS
    for name in ALL
    if ALL[name]().format != wire and (wire, name) not in PAIRS and name != "mistral"
]


@streamed_and_not
@pytest.mark.parametrize(("wire", "name"), PAIRS + OTHERS)
async def test_two_turns_of_parallel_calls(across, wire, name, stream):
    stage, seen = await across(wire, name, cache_minimum=512, **SHOWS_CACHE.get(name, {})), []
    stage.provider.script = lambda asked: seen.append(asked) or lists_twice(asked)
    agent = stage.agent(stream=stream, system=instructions(1200), tools=TOOLS)
    await agent.say(TASK)
    await agent.say(MORE)

    said = [(each.text, [call[1:] for call in each.calls], each.stop) for each in agent.heard]
    assert said == [("Looking.", CALLS, STOPS[wire][0]), ("Done.", [], STOPS[wire][1])] * 2
    assert seen[-1].results == [TOOLS["ls"](arguments) for _, arguments in CALLS]
    assert instructions(1200) in seen[-1].seen and seen[-1].text == MORE
    assert stage.refusals == []
    assert {each.key for each in stage.provider.received} == {stage.proxy.key}
    assert_grows(stage.accepted)
    charges = stage.provider.charges
    assert [each.usage for each in agent.heard] == [(c.input, c.cached, c.output) for c in charges]
    assert charges[-1].cached > 1000


@every_pair
@streamed_and_not
async def test_a_reply_that_meets_its_limit_says_so(across, wire, name, stream):
    stage = await across(wire, name)
    stage.provider.script = Says("word " * 100, thought="")
    heard = await stage.agent(stream=stream, **{LIMITS[wire]: 20}).say(TASK)
    assert heard.stop == STOPS[wire][2] and 18 < heard.usage[2] <= 20
    assert heard.text.startswith("word word")


def images_in(value):
    if isinstance(value, list):
        return [url for each in value for url in images_in(each)]
    match value:
        case {"type": "image", "source": {"type": "base64", "media_type": kind, "data": data}}:
            return [f"data:{kind};base64,{data}"]
        case {"type": "image", "source": {"type": "url", "url": url}}:
            return [url]
        case {"type": "image_url", "image_url": {"url": url}}:
            return [url]
        case {"type": "input_image", "image_url": url}:
            return [url]
    return images_in(list(value.values())) if isinstance(value, dict) else []


@every_pair
async def test_images_arrive_from_the_person_and_from_tools(across, wire, name):
    stage = await across(wire, name)
    stage.provider.script = lambda _: "Done." if stage.accepted else Says(calls=CALLS)
    agent = stage.agent(tools={"ls": lambda _: [agent.text("A scan."), agent.image(PICTURE)]})
    await agent.say([agent.text(TASK), agent.image(ADDRESS), agent.image(PICTURE)])
    first, second = stage.accepted
    assert images_in(first) == [ADDRESS, PICTURE]
    assert images_in(second) == [ADDRESS, *[PICTURE] * 3]
    assert json.dumps(second).count("A scan.") == 2
    assert stage.refusals == []


CHOICES = {
    "chat": ["none", "required", {"type": "function", "function": {"name": "ls"}}],
    "responses": ["none", "required", {"type": "function", "name": "ls"}],
    "messages": [{"type": "none"}, {"type": "any"}, {"type": "tool", "name": "ls"}],
}


@every_pair
async def test_the_choice_of_a_tool_arrives(across, wire, name):
    stage = await across(wire, name, thinking=False)
    for choice in CHOICES[wire]:
        await stage.agent(tools=TOOLS, tool_choice=choice).say(TASK)
    assert [body["tool_choice"] for body in stage.accepted] == CHOICES[stage.provider.format]


ONE_AT_A_TIME = {
    "chat": {"parallel_tool_calls": False},
    "responses": {"parallel_tool_calls": False},
    "messages": {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}},
}
CLOSED = {
    "type": "object",
    "properties": {"kind": {"$ref": "#/$defs/kind"}},
    "$defs": {"kind": {"const": "a"}},
    "required": ["kind"],
    "additionalProperties": False,
}
NAMED = {"name": "reply", "schema": CLOSED, "strict": True}
SHAPED = {
    "chat": {"response_format": {"type": "json_schema", "json_schema": NAMED}},
    "responses": {"text": {"format": {"type": "json_schema"} | NAMED}},
    "messages": {"output_config": {"format": {"type": "json_schema", "schema": CLOSED}}},
}


@every_pair
async def test_settings_and_schemas_arrive_unchanged(across, wire, name):
    stage, usual = await across(wire, name, thinking=False), {"temperature": 0, "top_p": 0.5}
    client = stage.client(**usual | ONE_AT_A_TIME[wire] | SHAPED[wire])
    client.offer([{"name": "ls", "description": "Lists.", "parameters": CLOSED}])
    assert (await client.say(TASK)).ok
    [body], theirs = stage.accepted, stage.provider.format
    wanted = usual | ONE_AT_A_TIME[theirs] | SHAPED[theirs]
    assert {key: body[key] for key in wanted} == wanted
    assert json.dumps(CLOSED) in json.dumps(body["tools"])
    assert "left_out" not in await stage.logged()


@pytest.mark.parametrize("name", ["openai-chat", "openai-responses"])
async def test_a_failed_result_says_that_it_failed(across, name):
    stage = await across("messages", name)
    call = {"type": "tool_use", "id": "toolu_1", "name": "ls", "input": {}}
    client = stage.client(
        {"role": "user", "content": TASK}, {"role": "assistant", "content": [call]}
    )
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "2", "is_error": True}
    stage.provider.script = lambda asked: asked.results[0]
    assert (await client.say([result])).text == "The tool call failed.\n2"


@pytest.mark.parametrize(
    ("wire", "name"), [("chat", "anthropic"), ("responses", "openai-chat"), ("messages", "mistral")]
)
async def test_ids_that_the_upstream_would_refuse_are_replaced(across, wire, name):
    stage = await across(wire, name)
    client = stage.client(tools=TOOLS)
    for number, call_id in enumerate(["functions.ls:0", "functions.ls:0", "call_" + "x" * 60]):
        call = {"name": "ls", "arguments": "{}"}
        made = {
            "chat": {"tool_calls": [{"id": call_id, "type": "function", "function": call}]},
            "messages": {
                "content": [{"type": "tool_use", "id": call_id, "name": "ls", "input": {}}]
            },
        }
        item = {"type": "function_call", "call_id": call_id} | call
        client.history += [
            {"role": "user", "content": TASK},
            {"role": "assistant"} | made[wire] if wire in made else item,
            *client._results([(call_id, f"result {number}")]),
        ]
    stage.provider.script = lambda asked: " ".join(each for each in asked.seen if "result" in each)
    reply = await client.say(MORE)
    assert reply.ok, reply.error
    assert all(f"result {number}" in reply.text for number in range(3))


@pytest.mark.parametrize("name", ["openai-chat", "anthropic"])
@streamed_and_not
async def test_a_free_text_tool_in_a_namespace_is_called_as_it_was_offered(across, name, stream):
    stage, code = await across("responses", name), 'print("é")\n'
    tools = [{"type": "namespace", "name": "box", "tools": [{"type": "custom", "name": "run"}]}]
    stage.provider.script = lambda asked: (
        asked.results[0] if asked.after_tool else Says(calls=[(asked.tools[0], {"input": code})])
    )
    client = stage.client(stream=stream)
    client.fields["tools"] = tools
    call = (await client.say(TASK)).body["output"][-1]
    wanted = {"type": "custom_tool_call", "namespace": "box", "name": "run", "input": code}
    assert {key: call[key] for key in wanted} == wanted
    output = {"type": "custom_tool_call_output", "call_id": call["call_id"], "output": "[1,  2]"}
    client.history.append(output)
    assert (await client.advance()).text == "[1,  2]"


@pytest.mark.parametrize(("wire", "name"), [("chat", "anthropic"), ("responses", "vllm")])
async def test_instructions_in_mid_conversation_stay_where_they_are(across, wire, name):
    stage = await across(wire, name)
    client = stage.client(system="Be brief.")
    await client.say(TASK)
    client.history.append({"role": "developer", "content": "Now answer in French."})
    assert (await client.say(MORE)).ok
    assert_grows(stage.accepted)
    assert "Now answer in French." in str(items(stage.accepted[-1])[-2])
