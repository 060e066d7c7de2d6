"""A Responses reply, with the events that a hosted provider sends."""

import json

from aiohttp import web


def message(item_id, text):
    part = {"type": "output_text", "text": text, "annotations": []}
    return {"type": "message", "id": item_id, "role": "assistant", "content": [part]}


def response(request, response_id, item, input_tokens):
    item = item | {"status": "completed"}
    opening = {
        "id": response_id,
        "object": "response",
        "created_at": 1,
        "model": request["model"],
        "status": "in_progress",
        "output": [],
    }
    usage = {
        "input_tokens": input_tokens,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": 20,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": input_tokens + 20,
    }
    whole = opening | {"status": "completed", "output": [item], "usage": usage}
    if not request.get("stream"):
        return web.json_response(whole)
    events = [
        ("created", {"response": opening}),
        ("in_progress", {"response": opening}),
        *((name, fields | {"output_index": 0}) for name, fields in _item_events(item)),
        ("completed", {"response": whole}),
    ]
    body = ""
    for number, (name, fields) in enumerate(events):
        data = {"type": f"response.{name}", "sequence_number": number} | fields
        body += f"event: {data['type']}\ndata: {json.dumps(data)}\n\n"
    return web.Response(body=body.encode(), content_type="text/event-stream")


def _item_events(item):
    field, stem = {
        "message": ("content", "output_text"),
        "function_call": ("arguments", "function_call_arguments"),
        "custom_tool_call": ("input", "custom_tool_call_input"),
    }[item["type"]]
    where = {"item_id": item["id"]}
    empty = [] if field == "content" else ""
    yield "output_item.added", {"item": item | {"status": "in_progress", field: empty}}
    if field == "content":
        [part] = item["content"]
        where |= {"content_index": 0}
        yield "content_part.added", where | {"part": part | {"text": ""}}
        yield from _deltas(stem, where, "text", part["text"])
        yield "content_part.done", where | {"part": part}
    else:
        yield from _deltas(stem, where, field, item[field])
    yield "output_item.done", {"item": item}


def _deltas(stem, where, field, text):
    where = where | ({"logprobs": []} if field == "text" else {})
    for start in range(0, len(text), 7):
        yield f"{stem}.delta", where | {"delta": text[start : start + 7]}
    yield f"{stem}.done", where | {field: text}
