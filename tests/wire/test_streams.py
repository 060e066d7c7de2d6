"""A provider's stream reads the same wherever the network cuts it, in each format."""

import json
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from senter_proxy.turn import ToolCall
from senter_proxy.wire import sse
from senter_proxy.wire.chat.chat_reply import read_reply
from senter_proxy.wire.chat.tool_filter import ToolFilter
from senter_proxy.wire.formats import FORMATS
from senter_proxy.wire.recounting import Recounter
from senter_proxy.wire.writer import counts
from tests.support.ollama_app import COUNTS, call, piece
from tests.support.upstream import chunk

# Text that could be taken for a stream's own syntax.
LOOKALIKES = ["\n\ndata: [DONE]\n\n", "event: message_stop", "response.completed", 'input_tokens"']
PIECES = st.lists(
    st.text('aé東🌱\u2028\x85\r\n\\"', max_size=5) | st.sampled_from(LOOKALIKES), max_size=4
)
NAMES = st.lists(st.sampled_from(["ours", "theirs"]), max_size=3)
ENDINGS = st.sampled_from(["\n", "\r\n"])
PREAMBLES = st.sampled_from([(), (": ping",), ("id: 7", "retry: 100")])
CUTS = st.lists(st.floats(0, 1), max_size=20)
ARGUMENTS = '{"town": "東京"}'
each_format = pytest.mark.parametrize("name", FORMATS)
quick = settings(max_examples=30)


def calls_to(names):
    return tuple(ToolCall(f"call_{n}", name, ARGUMENTS) for n, name in enumerate(names))


def chat_events(pieces, calls):
    yield from (chunk({"content": each}) for each in pieces)
    for n, c in enumerate(calls):
        yield chunk({"tool_calls": [{"index": n, "id": c.id, "function": {"name": c.name}}]})
    for part in (ARGUMENTS[:5], ARGUMENTS[5:]):
        for n in range(len(calls)):
            yield chunk({"tool_calls": [{"index": n, "function": {"arguments": part}}]})
    yield chunk(finish_reason="stop")
    yield chunk(choices=[], usage={"prompt_tokens": 10, "completion_tokens": 5})
    yield "[DONE]"


def responses_events(pieces, calls):
    yield from ({"type": "response.output_text.delta", "delta": each} for each in pieces)
    items = [{"role": "assistant", "content": [{"type": "output_text", "text": "".join(pieces)}]}]
    items += [
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments}
        for c in calls
    ]
    yield from ({"type": "response.output_item.done", "item": item} for item in items)
    used = {"input_tokens": 10, "output_tokens": 5}
    yield {"type": "response.completed", "response": {"usage": used}}


def messages_events(pieces, calls):
    yield {"type": "message_start", "message": {"usage": {"input_tokens": 10}}}
    blocks = [({"type": "text"}, "text", pieces)]
    blocks += [
        ({"type": "tool_use", "id": c.id, "name": c.name}, "partial_json", ARGUMENTS.partition(":"))
        for c in calls
    ]
    for n, (block, field, parts) in enumerate(blocks):
        yield {"type": "content_block_start", "index": n, "content_block": block}
        yield from ({"type": "content_block_delta", "index": n, "delta": {field: p}} for p in parts)
    yield {"type": "message_delta", "delta": {}, "usage": {"output_tokens": 5}}
    yield {"type": "message_stop"}


EVENTS = {"chat": chat_events, "responses": responses_events, "messages": messages_events}


def ollama_events(pieces, calls):
    yield from (piece(content=each) for each in pieces)
    for each in calls:
        yield piece(tool_calls=[call(each.name, **json.loads(each.arguments))])
    yield piece() | {"done": True} | COUNTS


def stream_of(name, pieces, names, ending, preamble=()):
    if name == "ollama":
        events = ollama_events(pieces, calls_to(names))
        return "".join(json.dumps(each, ensure_ascii=False) + ending for each in events).encode()
    lines = []
    for event in EVENTS[name](pieces, calls_to(names)):
        data = event if event == "[DONE]" else json.dumps(event, ensure_ascii=False)
        named = [] if name == "chat" else [f"event: {event['type']}"]
        lines += [*preamble, *named, f"data: {data}", ""]
    return "".join(line + ending for line in lines).encode()


def chunked(stream, cuts):
    places = sorted(int(share * len(stream)) for share in cuts)
    return [stream[start:end] for start, end in pairwise([0, *places, len(stream)])]


@each_format
@quick
@given(PIECES, NAMES, ENDINGS, PREAMBLES, CUTS)
def test_a_recounted_stream_differs_only_in_its_prompt_size(
    name, pieces, names, ending, preamble, cuts
):
    wire, stream = FORMATS[name], stream_of(name, pieces, names, ending, preamble)
    recounter = Recounter(wire, 99, streamed=True)
    sent = b"".join(map(recounter.feed, chunked(stream, cuts)))
    assert recounter.rest() == b""
    assert sum(a != b for a, b in zip(stream.split(b"\n"), sent.split(b"\n"), strict=True)) == 1
    calls = tuple(replace(each, id="") if name == "ollama" else each for each in calls_to(names))
    for body, prompt_tokens in ((stream, 10), (sent, 99)):
        reply = wire.read_reply(body, True)
        assert (reply.text, reply.tool_calls) == ("".join(pieces), calls)
        assert reply.finish_reason
        assert counts(reply) == (prompt_tokens, 5, 0)


@each_format
@quick
@given(PIECES, NAMES, ENDINGS, PREAMBLES)
def test_a_stream_ends_at_its_last_byte_and_at_no_other(name, pieces, names, ending, preamble):
    stream = stream_of(name, pieces, names, ending, preamble)
    ends = [n for n in range(len(stream) + 1) if FORMATS[name].has_ended(stream[:n])]
    assert ends == [len(stream)]


@each_format
@quick
@given(PIECES, NAMES, ENDINGS)
def test_a_stream_cut_off_before_its_ending_is_never_read_as_finished(name, pieces, names, ending):
    gap = ending.encode() * (1 if name == "ollama" else 2)
    events = stream_of(name, pieces, names, ending).split(gap)[:-1]
    for end in range(len(events) - 2 * (name == "chat")):
        assert FORMATS[name].read_reply(gap.join(events[:end]), True).finish_reason is None


@given(PIECES, NAMES, ENDINGS, PREAMBLES, CUTS)
def test_hidden_calls_are_taken_out_and_the_others_stay_whole(
    pieces, names, ending, preamble, cuts
):
    reader, shown = sse.EventReader(), ToolFilter({"ours"})
    chunks = chunked(stream_of("chat", pieces, names, ending, preamble), cuts)
    sent = b"".join(
        out.raw for each in chunks for frame in reader.frames(each) for out in shown.passing(frame)
    )
    reply = read_reply(sent, True)
    theirs = tuple(call for call in calls_to(names) if call.name == "theirs")
    assert (reply.text, reply.tool_calls) == ("".join(pieces), theirs)
    assert b'"ours"' not in sent
    assert shown.ended
    if "ours" in names:
        assert reply.finish_reason is None
    else:
        assert sent.rstrip() == b"".join(chunks).rstrip()
