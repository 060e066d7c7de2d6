"""A message as a stream. Shapes: anthropic-sdk-python, types/raw_*_event.py."""

import json

from ..shared.answers import Event
from ..shared.prompt import without
from ..shared.tokens import slices


def events(message, pings, error=None):
    opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield _event("message_start", message=message | opening)
    yield from [_event("ping")] * pings
    for index, block in enumerate(message["content"]):
        if error and block["type"] == "tool_use":
            break
        empty, deltas = _in_pieces(block)
        yield _event("content_block_start", index=index, content_block=block | empty)
        if index == 0:
            yield _event("ping")
        yield from (_event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield _event("content_block_stop", index=index)
    if error:
        yield _event("error", error=error)
        return
    delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield _event("message_delta", delta=delta, usage=without(message["usage"], "cache_creation"))
    yield _event("message_stop")


def _event(name, **fields):
    return Event({"type": name} | fields, name)


def _in_pieces(block):
    def deltas(kind, field, pieces):
        return [{"type": f"{kind}_delta", field: piece} for piece in pieces]

    match block["type"]:
        case "text":
            return {"text": ""}, deltas("text", "text", slices(block["text"]))
        case "tool_use":
            pieces = ["", *slices(json.dumps(block["input"]) if block["input"] else "")]
            return {"input": {}}, deltas("input_json", "partial_json", pieces)
        case "thinking":
            words = deltas("thinking", "thinking", slices(block["thinking"], 20))
            signature = deltas("signature", "signature", [block["signature"]])
            return {"thinking": "", "signature": ""}, words + signature
    return {}, []  # not confirmed: that a signed compaction block comes whole
