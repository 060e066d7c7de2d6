"""Anthropic's Messages requests."""

import json
from collections.abc import Iterable
from dataclasses import replace

from senter_proxy.policy.rulebook import Clients
from senter_proxy.turn import Json, Message, ToolCall
from senter_proxy.wire.chat.chat_request import ROLES
from senter_proxy.wire.contents import Contents, from_user, parts_of, plain, text_of, tool_call
from senter_proxy.wire.rereading import ReadAll

_KNOWN_BLOCKS = ("text", "thinking", "tool_use", "tool_result")  # or ending so
# With these, the provider keeps or summarises the history, and must see every turn of it.
_ON_THE_SERVER = ("thread", "compaction")


def read(body: Json, read_all: ReadAll) -> Contents:
    system = [plain("system", text_of(body["system"]))] if body.get("system") else []
    return Contents(
        messages=[*system, *read_all(body["messages"], _message)],
        tools=[*(body.get("tools") or ()), *(body.get("mcp_servers") or ())],
        max_tokens=body.get("max_tokens"),
        demand=_demand(body),
        stops=body.get("stop_sequences"),
        continues=(body.get("thread") or {}).get("previous_message_id"),
        partial=any(map(body.get, _ON_THE_SERVER))
        or any(map(_holds_the_unknown, body["messages"])),
    )


def _demand(body: Json) -> str | None:
    if (body.get("tool_choice") or {}).get("type", "auto") not in ("auto", "none"):
        return "required-tool-call"
    if body.get("output_format") or (body.get("output_config") or {}).get("format"):
        return "structured-output"
    return None


def _holds_the_unknown(item: Json) -> bool:
    """Such as a compaction block. Other kinds in a user's message count as attachments."""
    kinds = [block["type"] for block in parts_of(item.get("content"))]
    if item["role"] != "assistant":
        return "compaction" in kinds
    return not all(kind.endswith(_KNOWN_BLOCKS) for kind in kinds)


def _message(item: Json, clients: Clients) -> Message:
    role, blocks = ROLES[item["role"]], parts_of(item.get("content"))
    if role != "user":
        return plain(role, text_of(blocks), item, calls=calls_in(blocks))
    results = [text_of(each.get("content")) for each in blocks if each["type"] == "tool_result"]
    if results:
        beside = text_of(blocks)
        return replace(plain("tool", "\n".join([*results, beside]), item), client_notes=beside)
    return from_user(item, clients)


def calls_in(blocks: Iterable[Json]) -> list[ToolCall]:
    return [
        tool_call(
            each.get("id"), each.get("name"), json.dumps(each.get("input"), ensure_ascii=False)
        )
        for each in blocks
        if each["type"] == "tool_use"
    ]
