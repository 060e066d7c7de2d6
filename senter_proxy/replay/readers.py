"""Reading sessions: our recordings, JSONL of messages, ShareGPT files and ChatGPT's export."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from senter_proxy.failure import Quotable
from senter_proxy.language.text import well_formed
from senter_proxy.replay.json_files import values_in
from senter_proxy.replay.recorder import VERSION
from senter_proxy.turn import Json
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.chat.chat_request import ROLES
from senter_proxy.wire.formats import CHAT, FORMATS, format_at

SECONDS_BETWEEN_TURNS = 30.0
UNDATED_START = 1_767_258_000.0  # 1 January 2026, 09:00 UTC
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "chatgpt": "assistant", "bard": "assistant"}
_REQUEST_FIELDS = ("model", "tools")
_TOO_NEW = "recorded by a newer senter-proxy; upgrade this one"
_Count = Annotated[int, Field(ge=0, lt=2**53)] | None


class _Details(BaseModel, extra="allow"):
    cached_tokens: _Count = None


class _Usage(BaseModel, extra="allow"):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None
    prompt_tokens_details: _Details | None = None


@dataclass(frozen=True)
class Request:
    session: str
    owner: str
    time: float
    body: Json
    reply: Json | None = None  # the recorded assistant message
    usage: Json | None = None
    headers: dict[str, str] = field(default_factory=dict)
    upstream: str | None = None
    failed: bool = False
    format: str = "chat"
    reply_id: str | None = None


@dataclass
class Reading:
    requests: list[Request] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def read_sessions(path: Path) -> Reading:
    """A file, or every .json and .jsonl under a folder. What cannot be read is listed."""
    is_folder = path.is_dir()
    files = (
        sorted(p for p in path.rglob("*") if p.suffix.lower() in (".json", ".jsonl"))
        if is_folder
        else [path]
    )
    reading = Reading()
    for file in files:
        label = str(file.relative_to(path)) if is_folder else file.name
        for place, item in values_in(file, reading.problems):
            try:
                reading.requests += [
                    replace(each, session=well_formed(each.session), owner=well_formed(each.owner))
                    for each in _requests(item, label, f"{label}:{place}")
                ]
            except Quotable as error:
                reading.problems.append(f"{file}:{place}: {error}")
            except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
                reading.problems.append(f"{file}:{place}: not a session in any known form")
    # An owner's conversations run in the order of their clock, since they share a memory.
    first_seen = {
        owner: n for n, owner in enumerate(dict.fromkeys(r.owner for r in reading.requests))
    }
    reading.requests.sort(key=lambda request: (first_seen[request.owner], request.time))
    return reading


def _requests(item: Json, file: str, place: str) -> Iterator[Request]:
    if "senter_recording" in item:
        yield _recorded(item, file)
    elif "mapping" in item:
        yield from _turns(*_chatgpt(item), f"{place} {item.get('title') or ''}".strip(), file, {})
    elif "body" in item:
        wire_format = format_at(item.get("path", "")) or CHAT
        _opening(item["body"], wire_format)
        headers = {str(k).lower(): str(v) for k, v in item.get("headers", {}).items()}
        yield Request(
            place, place, UNDATED_START, item["body"], headers=headers, format=wire_format.name
        )
    else:
        messages = (
            item["messages"] if "messages" in item else list(map(_sharegpt, item["conversations"]))
        )
        times = [None] * len(messages)
        fields = {
            name: item[name] for name in _REQUEST_FIELDS if isinstance(item.get(name), str | list)
        }
        yield from _turns(
            _checked(messages), times, f"{place} {item.get('id') or ''}".strip(), place, fields
        )


def _recorded(line: Json, file: str) -> Request:
    if float(line["senter_recording"]) != VERSION:
        raise Quotable(_TOO_NEW)
    headers = {str(name): str(value) for name, value in line["headers"].items()}
    wire_format = FORMATS.get(line.get("format", CHAT.name))
    if wire_format is None:
        raise Quotable(_TOO_NEW)
    if not isinstance(line["request"], dict):
        raise Quotable("`request` must be an object")
    conversation = headers.get("x-senter-session") or _opening(line["request"], wire_format)
    return Request(
        session=f"{file} {line['owner'][:6]} {conversation}",
        owner=str(line["owner"]),
        time=_time(line["time"]),
        body=line["request"],
        reply=line["reply"] and _checked([line["reply"]], needs_user=False)[0],
        usage=_usage(line["usage"]) if line["usage"] else None,
        headers=headers,
        upstream=str(line["upstream"]),
        failed=line["reply"] is None,
        format=wire_format.name,
        reply_id=line.get("reply_id"),
    )


def _usage(value: Any) -> Json:
    try:
        return _Usage.model_validate(value).model_dump(exclude_unset=True)
    except ValidationError:
        raise Quotable("`usage` must hold whole numbers of tokens") from None


def _opening(body: Json, wire_format: Format) -> str:
    """The first words, to name a session by. Raises unless the body is a conversation."""
    if wire_format.continued_id(body):
        return "continued by id"
    items = wire_format.items_of(body)
    if items is body.get("messages"):
        _checked(items)
    asked = (item["content"] for item in items if item.get("role") == "user")
    return str(next(asked, ""))[:40]


def _checked(messages: list[Json], needs_user: bool = True) -> list[Json]:
    for message in messages:
        if not isinstance(message["role"], str) or not isinstance(
            message.get("content") or "", str | list
        ):
            raise Quotable("a message needs a `role`, and text or parts as its `content`")
        if message["role"] not in ROLES:
            raise Quotable(f"the role {message['role'][:20]!a} is none of {', '.join(ROLES)}")
    if needs_user and not any(message["role"] == "user" for message in messages):
        raise Quotable("it has no user message")
    return messages


def _time(value: Any) -> float:
    if not 0 <= float(value) < 2**33:
        raise Quotable("a time must be in seconds since 1970")
    return float(value)


def _sharegpt(entry: Json) -> Json:
    speaker = entry.get("from") or entry["role"]
    return {
        "role": _SHAREGPT_ROLES.get(speaker, speaker),
        "content": entry.get("value", entry.get("content")),
    }


def _chatgpt(conversation: Json) -> tuple[list[Json], list[float | None]]:
    """The branch that was on screen: from the current node up to the root."""
    nodes, node_id = dict(conversation["mapping"]), conversation["current_node"]
    messages: list[Json] = []
    times: list[float | None] = []
    while node := nodes.pop(node_id, None):
        node_id, message = node.get("parent"), node.get("message") or {}
        parts = (message.get("content") or {}).get("parts") or ()
        text = "\n".join(part for part in parts if isinstance(part, str))
        role = (message.get("author") or {}).get("role")
        if (
            text
            and role in ("system", "user", "assistant")
            and message.get("recipient", "all") == "all"
        ):
            messages.insert(0, {"role": role, "content": text})
            stamp = message.get("create_time") or conversation.get("create_time")
            times.insert(0, stamp and _time(stamp))
    return messages, times


def _turns(
    messages: list[Json], times: list[Any], session: str, owner: str, fields: Json
) -> Iterator[Request]:
    """A client's requests: one before each reply, and one for an unanswered last message."""
    now = UNDATED_START
    roles = [message["role"] for message in messages]
    for end in range(1, len(messages) + 1):
        answered = roles[end : end + 1] in (["assistant"], [])
        if answered and roles[end - 1] != "assistant" and "user" in roles[:end]:
            now = times[end - 1] or now + SECONDS_BETWEEN_TURNS
            body = {"model": "default"} | fields | {"messages": messages[:end]}
            yield Request(session, owner, now, body, messages[end] if end < len(messages) else None)
