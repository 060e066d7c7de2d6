"""A conversation in the form of chat completions, whichever program saved it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from senter_proxy.failure import Quotable
from senter_proxy.turn import Json
from senter_proxy.wire.chat.chat_request import ROLES

SECONDS_BETWEEN_TURNS = 30.0
UNDATED_START = 1_767_258_000.0  # 1 January 2026, 09:00 UTC
_TEXTS = ("text", "input_text", "output_text")
_MOMENT = TypeAdapter(datetime)


@dataclass(frozen=True)
class Conversation:
    title: str
    messages: list[Json]
    times: list[float | None]  # of each message
    fields: Json = field(default_factory=dict)  # of its requests, such as `model` and `tools`
    person: str = ""  # where an export may hold several people's
    id: str = ""  # in its export

    def asked(self) -> Iterator[tuple[int, float]]:
        """Each request's length and time: one before each reply, and one if the last has none."""
        now, has_user = UNDATED_START, False
        roles = [message["role"] for message in self.messages]
        for end, role in enumerate(roles, 1):
            has_user |= role == "user"
            if has_user and role != "assistant" and roles[end : end + 1] in (["assistant"], []):
                now = self.times[end - 1] or now + SECONDS_BETWEEN_TURNS
                yield end, now


def checked(messages: list[Json], needs_user: bool = True) -> list[Json]:
    for number, message in enumerate(messages, 1):
        content = message.get("content") or ""
        if not isinstance(message["role"], str) or not isinstance(content, str | list):
            raise Quotable("a message needs a `role`, and text or parts as its `content`")
        if message["role"] not in ROLES:
            raise Quotable(f"the role {message['role'][:20]!a} is none of {', '.join(ROLES)}")
        if isinstance(content, list) and not all(map(is_part, content)):
            raise Quotable(f"message {number} has a content part of an unknown shape")
    if needs_user and not any(message["role"] == "user" for message in messages):
        raise Quotable("it has no user message")
    return messages


def is_part(part: Any) -> bool:
    kind = part.get("type") if isinstance(part, dict) else None
    return isinstance(kind, str) and (kind not in _TEXTS or isinstance(part.get("text"), str))


def seconds(value: Any) -> float:
    """Since 1970, from seconds, milliseconds or ISO 8601. With no zone, it is UTC."""
    try:
        moment = _MOMENT.validate_python(value)
        since = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValidationError:
        since = -1
    if not 0 <= since < 2**33:
        raise Quotable("a time must be in seconds since 1970, or in ISO 8601")
    return since


def assistant(text: str, calls: Sequence[tuple[str, str, str]] = ()) -> Json:
    """`calls`: the id, name and arguments of each."""
    made = [
        {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
        for call_id, name, arguments in calls
    ]
    return {"role": "assistant", "content": text} | ({"tool_calls": made} if made else {})
