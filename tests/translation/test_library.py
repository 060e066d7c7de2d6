"""The faults of llm-rosetta that our own code mends. When one fails, that code can go."""

import subprocess
import sys

import pytest
from llm_rosetta import ConversionPipeline

from tests.support.crossing import CALLS, TASK, TOOLS, USUAL
from tests.support.providers import ALL, Says, client_for
from tests.support.strict import instructions

NAMES = {"chat": "openai_chat", "responses": "openai_responses", "messages": "anthropic"}
ASKED = {"role": "user", "content": TASK}


def request(wire, other, **fields):
    pipeline = ConversionPipeline(NAMES[wire], NAMES[other])
    return pipeline.convert_request({"model": "m"} | fields), pipeline.warnings


def reply(wire, other, says, **options):
    """To a request that was sent twice, and so is cached. A stream is a list of events."""
    provider, pipeline = ALL[USUAL[other]](), ConversionPipeline(NAMES[wire], NAMES[other])
    provider.script = says
    client = client_for(ALL[USUAL[wire]](), tools=TOOLS, system=instructions(1500), **options)
    client.history.append(ASKED)
    body = pipeline.convert_request(client.request())
    body |= {"cache_control": {"type": "ephemeral"}} if other == "messages" else {}
    _, answer = provider.answer(body), provider.answer(body)
    if answer.events is None:
        return pipeline.convert_response(answer.body)
    process = pipeline.create_stream_processor().process_chunk
    return [out for event in answer.events if event.data != "[DONE]" for out in process(event.data)]


def test_it_gives_parallel_calls_one_block():
    events = reply("messages", "chat", Says(calls=CALLS), stream=True)
    starts = [event["index"] for event in events if event["type"] == "content_block_start"]
    assert len(set(starts)) < len(starts)


def test_it_ends_a_failed_stream_cleanly():
    events = reply("chat", "responses", Says("Hi", fails="Down."), stream=True)
    assert events[-1]["choices"][0]["finish_reason"] == "stop" and "Down." not in str(events)


def test_it_loses_a_signature():
    assert "encrypted_content" not in str(reply("responses", "messages", Says("Hi"), stream=True))


def test_it_says_that_a_turn_has_ended_when_tools_were_called():
    assert reply("messages", "responses", Says(calls=CALLS))["stop_reason"] == "end_turn"


def test_it_miscounts_cached_tokens():
    used = reply("chat", "messages", Says("Hi"))["usage"]
    assert used["prompt_tokens"] < used["prompt_tokens_details"]["cached_tokens"]


def test_it_edits_a_schema():
    tool = {"name": "ls", "input_schema": {"type": "object", "properties": {"a": {"const": 1}}}}
    body, _ = request("messages", "chat", messages=[ASKED], max_tokens=9, tools=[tool])
    assert body["tools"][0]["function"]["parameters"]["properties"] == {"a": {}}


def test_it_drops_a_stored_history_in_silence_and_makes_a_function_of_a_hosted_tool():
    fields = {"previous_response_id": "resp_1", "tools": [{"type": "web_search"}]}
    body, warnings = request("responses", "chat", input=[ASKED], **fields)
    assert "resp_1" not in str(body) and warnings == []
    assert body["tools"][0]["function"]["name"] == "web_search"


def test_it_sends_one_providers_signature_to_another():
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    said = [ASKED, thought, {"role": "assistant", "content": "Hi"}, ASKED]
    assert "'signature': 'sealed'" in str(request("responses", "messages", input=said))


def test_it_parses_a_result_that_looks_like_json():
    call = {"type": "function_call", "call_id": "c", "name": "ls", "arguments": "{}"}
    output = {"type": "function_call_output", "call_id": "c", "output": "[1, 2]"}
    body, _ = request("responses", "chat", input=[ASKED, call, output])
    assert body["messages"][-1]["content"] == [1, 2]


@pytest.mark.slow
def test_it_is_not_imported_until_something_is_translated():
    code = "import sys, senter_proxy.server.app; sys.exit('llm_rosetta' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
