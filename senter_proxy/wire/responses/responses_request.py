"""Responses requests. The items of one assistant turn are read as one message."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from senter_proxy.policy.rulebook import Clients
from senter_proxy.turn import Json, Message
from senter_proxy.wire.chat.chat_request import ROLES
from senter_proxy.wire.contents import Contents, from_user, plain, text_of, tool_call
from senter_proxy.wire.rereading import ReadAll
from senter_proxy.wire.responses.response_ids import items_of

_CALLS_FOR_THE_CLIENT = (
    "function",
    "custom_tool",
    "local_shell",
    "shell",
    "apply_patch",
    "computer",
)


def read(body: Json, read_all: ReadAll) -> Contents:
    items = items_of(body)
    extra = (tool for item in items if _role(item) == "tools" for tool in item["tools"])
    # The first message is always `instructions`, which the upstream does not carry forward.
    instructions = plain("system", text_of(body.get("instructions")))
    return Contents(
        messages=[instructions, *read_all(list(_runs(items)), _message)],
        tools=list(_flat([*(body.get("tools") or ()), *extra])),
        max_tokens=body.get("max_output_tokens"),
        demand=_demand(body),
        continues=body.get("previous_response_id"),
        partial=any(map(body.get, ("conversation", "prompt"))) or None in map(_role, items),
    )


def _demand(body: Json) -> str | None:
    if body.get("tool_choice") not in (None, "auto", "none"):
        return "required-tool-call"
    if ((body.get("text") or {}).get("format") or {}).get("type", "text") != "text":
        return "structured-output"
    if body.get("top_logprobs") or "message.output_text.logprobs" in (body.get("include") or ()):
        return "logprobs"
    return "background" if body.get("background") else None


def _flat(tools: Sequence[Json]) -> Iterator[Json]:
    for tool in tools:
        yield from _flat(tool["tools"]) if tool.get("type") == "namespace" else [tool]


def _role(item: Json) -> str | None:
    """None for a kind of item that we do not know, or that stands for history we cannot see."""
    kind = item.get("type") or ("message" if "role" in item else "item_reference")
    if kind == "message":
        return ROLES[item["role"]]
    if kind == "reasoning" or kind.endswith("_call"):
        return "assistant"
    return "tool" if kind.endswith("_call_output") else {"additional_tools": "tools"}.get(kind)


def _runs(items: Sequence[Json]) -> Iterator[list[Json]]:
    """The items of each message."""
    for role, run in groupby(items, _role):
        together = list(run)
        yield from [together] if role == "assistant" else ([item] for item in together)


def _message(run: list[Json], clients: Clients) -> Message:
    item, role = run[0], _role(run[0])
    if role == "assistant":
        return assistants(run)
    if role == "user":
        return from_user(item, clients)
    if role == "tool":
        output = item.get("output")
        is_text = isinstance(output, str | list) and item["type"] != "shell_call_output"
        return plain(role, text_of(output if is_text else repr(output)), item)
    return plain("system", text_of(item.get("content")) if role == "system" else "", item)


def assistants(items: Sequence[Json]) -> Message:
    texts = (text_of(item["content"]) for item in items if item.get("role") == "assistant")
    calls = [
        tool_call(
            item.get("call_id"),
            item.get("name") or item["type"],
            item.get("arguments") or item.get("input") or item.get("action"),
        )
        for item in items
        if (item.get("type") or "").removesuffix("_call") in _CALLS_FOR_THE_CLIENT
    ]
    return plain("assistant", "\n".join(texts), *items, calls=calls)
