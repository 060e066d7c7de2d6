"""Requests to Ollama's /api/chat."""

import base64
import binascii
from dataclasses import replace
from typing import Any

import filetype

from senter_proxy.policy.rulebook import Clients
from senter_proxy.turn import Json, Message, ToolCall
from senter_proxy.wire.coding import parse_object, serialise
from senter_proxy.wire.contents import Contents, checked_text, from_user, plain, tool_call
from senter_proxy.wire.rereading import ReadAll

ROLES = {each: each for each in ("system", "user", "assistant", "tool")}
_OWN_FIELDS = ("options", "think", "keep_alive", "format")


def read(body: Json, read_all: ReadAll) -> Contents:
    options = body.get("options") or {}
    return Contents(
        messages=read_all(body["messages"], _message),
        tools=body.get("tools") or (),
        max_tokens=reply_limit(options),
        demand=_demand(body),
        stops=options.get("stop"),
    )


def is_streamed(body: Json) -> bool:
    return body.get("stream") is not False


def has_its_shape(body: Json) -> bool:
    """Whether it holds something that no other format has."""
    items = body.get("messages")
    items = items if isinstance(items, list) else []
    in_items = (isinstance(each, dict) and each.keys() & {"images", "tool_name"} for each in items)
    return any(key in body for key in _OWN_FIELDS) or any(in_items)


def reply_limit(options: Json) -> int | None:
    """Zero and less mean that there is none."""
    limit = options.get("num_predict")
    return int(limit) if isinstance(limit, int | float) and limit >= 1 else None


def image_part(image: str) -> Json:
    """As chat completions has it. Ollama's are bare base64, so the first bytes give the type."""
    try:
        kind = filetype.guess_mime(base64.b64decode(image[:64]))
    except (binascii.Error, ValueError):
        kind = None
    return {"type": "image_url", "image_url": {"url": f"data:{kind or 'image/png'};base64,{image}"}}


def arguments_of(call: Json) -> str:
    return serialise(call["function"].get("arguments") or {}).decode()


def calls_in(message: Json) -> tuple[ToolCall, ...]:
    """Without their ids: the Python SDK drops them, and its history must still match the reply."""
    calls = message.get("tool_calls") or ()
    return tuple(tool_call("", each["function"]["name"], arguments_of(each)) for each in calls)


def from_chat_items(items: list[Json]) -> list[Json]:
    """Of messages whose content is text. Templates tell a result by the name of its tool."""
    written, awaited = [], []
    for item in items:
        message = {"thinking": item.get("reasoning_content"), "images": item.get("images")}
        if calls := item.get("tool_calls"):
            awaited = list(calls)
            message["tool_calls"] = list(map(_from_chat_call, calls))
        if item["role"] == "tool":
            call_id = item.get("tool_call_id") or None
            if call := next((each for each in awaited if each.get("id") == call_id), None):
                awaited.remove(call)
                message |= {"tool_name": call["function"]["name"], "tool_call_id": call_id}
        given = {key: value for key, value in message.items() if value}
        written.append({"role": item["role"], "content": item.get("content") or ""} | given)
    return written


def _from_chat_call(call: Json) -> Json:
    function = call["function"] | {"arguments": parse_object(call["function"]["arguments"])}
    return ({"id": call["id"]} if call.get("id") else {}) | {"function": function}


def _demand(body: Json) -> str | None:
    if body.get("format"):
        return "structured-output"
    return "logprobs" if body.get("logprobs") or body.get("top_logprobs") else None


def _message(item: Any, clients: Clients) -> Message:
    role, text = ROLES[item["role"].lower()], checked_text(item.get("content") or "")
    if role != "user":
        return plain(role, text, item, calls=calls_in(item))
    parts = [{"type": "text", "text": text}, *map(image_part, item.get("images") or ())]
    return replace(from_user({"content": parts}, clients), items=(item,))
