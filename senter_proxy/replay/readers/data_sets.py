"""A row of a data set: `messages`, or ShareGPT's `conversations`."""

import json
from typing import Any

from senter_proxy.failure import Quotable
from senter_proxy.replay.readers.conversation import Conversation, assistant, checked, seconds
from senter_proxy.replay.readers.requests import Billed
from senter_proxy.turn import Json
from senter_proxy.wire.contents import parts_of

_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "chatgpt": "assistant", "bard": "assistant"}
_KNOWN_PARTS = {
    *("text", "input_text", "output_text", "refusal", "thinking", "reasoning"),
    *("image", "image_url", "input_image", "input_audio", "video_url"),
    *("file", "input_file", "document"),
}


def conversation_in(row: Json) -> Conversation:
    messages = checked(row["messages"] if "messages" in row else _sharegpt(row))
    for number, message in enumerate(messages, 1):
        if unknown := {part["type"] for part in parts_of(message.get("content"))} - _KNOWN_PARTS:
            raise Quotable(f"message {number} has a part of the unknown kind {min(unknown)[:40]!a}")
    times = [seconds(each) if each else None for each in _beside(row, "times", messages)]
    fields: Json = {"model": row["model"]} if isinstance(row.get("model"), str) else {}
    if tools := _tools(row.get("tools")):
        fields["tools"] = tools
    return Conversation(str(row.get("id") or ""), messages, times, fields)


def billed_in(row: Json, messages: list[Json]) -> list[Billed | None]:
    """For each message."""
    return [_billed(each) if each else None for each in _beside(row, "usage", messages)]


def _billed(used: Json) -> Billed:
    return Billed.of(
        prompt=used.get("prompt", used.get("prompt_tokens")),
        cached=used.get("cached", (used.get("prompt_tokens_details") or {}).get("cached_tokens")),
        output=used.get("output", used.get("completion_tokens")),
    )


def _beside(row: Json, name: str, messages: list[Json]) -> list[Any]:
    given = row.get(name)
    if not (given and isinstance(given, list)):
        return [None] * len(messages)
    if len(given) != len(messages):
        raise Quotable(f"`{name}` has {len(given)} entries for {len(messages)} messages")
    return given


def _tools(given: Any) -> list[Json]:
    """ShareGPT has them as a string of JSON, and without the wrapping of chat completions."""
    if isinstance(given, str) and given.strip():
        given = _parsed(given, "`tools`")
    return [
        {"type": "function", "function": tool} if "parameters" in tool else dict(tool)
        for tool in (given if isinstance(given, list) else ())
    ]


def _sharegpt(row: Json) -> list[Json]:
    messages = [{"role": "system", "content": row["system"]}] if row.get("system") else []
    waiting: list[str] = []
    for number, entry in enumerate(row["conversations"], 1):
        speaker, value = (
            entry.get("from") or entry["role"],
            entry.get("value", entry.get("content")),
        )
        if speaker == "function_call":
            calls = _calls(value, number)
            messages.append(assistant("", calls))
            waiting = [call_id for call_id, _, _ in calls]
        elif speaker == "observation":
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            call_id = waiting.pop(0) if waiting else f"call_{number}"
            messages.append({"role": "tool", "tool_call_id": call_id, "content": text})
        else:
            messages.append({"role": _SHAREGPT_ROLES.get(speaker, speaker), "content": value})
    return messages


def _calls(value: Any, number: int) -> list[tuple[str, str, str]]:
    made = _parsed(value, f"the call in message {number}") if isinstance(value, str) else value
    calls = []
    for index, call in enumerate(made if isinstance(made, list) else [made]):
        given = call.get("arguments", {})
        arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        calls.append((f"call_{number}_{index}", call["name"], arguments))
    return calls


def _parsed(text: str, what: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        raise Quotable(f"{what} is not JSON") from None
