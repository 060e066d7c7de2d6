"""Requests in Anthropic's format, put together as Claude Code and pi do it."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from senter_proxy.failure import Quotable
from senter_proxy.replay.readers.conversation import assistant, is_part
from senter_proxy.turn import Json
from senter_proxy.wire.contents import parts_of, text_of
from senter_proxy.wire.messages.messages_request import calls_in


def blocks_of(content: Any) -> list[Json]:
    if not isinstance(content or "", str | list) or not all(map(is_part, parts_of(content))):
        raise Quotable("a content part of an unknown shape")
    return parts_of(content) if content else []


def message(role: str, blocks: list[Json]) -> Json:
    return {"role": role, "content": blocks}


def joined(messages: Iterable[Json]) -> list[Json]:
    """Neighbours with one role are one message, and an empty one is not sent."""
    found: list[Json] = []
    for each in messages:
        if found and found[-1]["role"] == each["role"]:
            found[-1] = message(each["role"], found[-1]["content"] + each["content"])
        elif each["content"]:
            found.append(each)
    return found


def with_marks(body: Json, is_long: bool) -> Json:
    """At the end of the system prompt, and on the last block."""
    mark = {"cache_control": {"type": "ephemeral"} | ({"ttl": "1h"} if is_long else {})}

    def marked(blocks: Sequence[Json]) -> list[Json]:
        return [*blocks[:-1], blocks[-1] | mark]

    *earlier, last = body["messages"]
    return body | {
        "system": marked(body.get("system") or blocks_of("You are a coding agent.")),
        "messages": [*earlier, message(last["role"], marked(last["content"]))],
    }


def as_reply(blocks: list[Json]) -> Json:
    calls = [(call.id, call.name, call.arguments) for call in calls_in(blocks)]
    return assistant(text_of(blocks), calls)


def from_chat(said: Json) -> Json:
    blocks = blocks_of(said.get("content"))
    if said["role"] in ("tool", "function"):
        result = {"type": "tool_result", "tool_use_id": said.get("tool_call_id")}
        return message("user", [result | {"content": said.get("content") or ""}])
    uses = [
        {"type": "tool_use", "id": call["id"], "name": call["function"]["name"]}
        | {"input": _input(call["function"]["arguments"])}
        for call in said.get("tool_calls") or ()
    ]
    return message(said["role"], [*blocks, *uses])


def tool_from_chat(tool: Json) -> Json:
    function = dict(tool.get("function", tool))
    return {"input_schema": function.pop("parameters", {})} | function


def _input(arguments: Any) -> Any:
    try:
        return json.loads(arguments)
    except (TypeError, ValueError):  # models do write broken JSON, and it was billed all the same
        return {"arguments": arguments}
