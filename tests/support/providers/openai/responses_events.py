"""A response as a stream. Shapes: openai-python, types/responses/response_*_event.py."""

from ..shared.answers import Event
from ..shared.tokens import slices


def events(response, keep_alive=0, error=None):
    opening = response | {"status": "in_progress", "output": [], "usage": None}
    named = [(f"response.{name}", {"response": opening}) for name in ("created", "in_progress")]
    for index, item in enumerate(response["output"]):
        named += [(f"response.{n}", f | {"output_index": index}) for n, f in _item_events(item)]
    if error:
        # The failed response: github.com/openai/codex/pull/4675. Recalled: the `error` event
        # before it nests its fields, though the SDK's type has them at the top.
        reason = {"code": error["code"] or "server_error", "message": error["message"]}
        failed = opening | {"status": "failed", "error": reason}
        named += [("error", {"error": error}), ("response.failed", {"response": failed})]
    else:
        named.append((f"response.{response['status']}", {"response": response}))
    stream = [
        Event({"type": name, "sequence_number": number} | fields, name)
        for number, (name, fields) in enumerate(named)
    ]
    return stream[:2] + [Event(comment="keep-alive")] * keep_alive + stream[2:]


def _item_events(item):
    where = {"item_id": item["id"]}
    if item["type"] == "reasoning":
        # Only the finished item has the whole `encrypted_content`: response_reasoning_item.py.
        yield "output_item.added", {"item": {"id": item["id"], "type": "reasoning", "summary": []}}
        for part in item["summary"]:
            place = where | {"summary_index": 0}
            yield from _part("reasoning_summary_part", "reasoning_summary_text", place, part, {})
    elif item["type"] == "message":
        yield "output_item.added", {"item": item | {"status": "in_progress", "content": []}}
        place = where | {"content_index": 0}
        yield from _part("content_part", "output_text", place, item["content"][0], {"logprobs": []})
    else:
        yield "output_item.added", {"item": item | {"status": "in_progress", "arguments": ""}}
        yield from _deltas("function_call_arguments", where, "arguments", item["arguments"])
    yield "output_item.done", {"item": item}


def _part(name, stem, where, part, extra):
    yield f"{name}.added", where | {"part": part | {"text": ""}}
    yield from _deltas(stem, where | extra, "text", part["text"])
    yield f"{name}.done", where | {"part": part}


def _deltas(stem, where, field, text):
    yield from ((f"{stem}.delta", where | {"delta": piece}) for piece in slices(text))
    yield f"{stem}.done", where | {field: text}
