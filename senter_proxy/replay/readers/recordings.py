"""Lines that hold a whole request: those of `serve --record`, and a bare `body`."""

from typing import Any

from pydantic import BaseModel, ValidationError

from senter_proxy.failure import Quotable
from senter_proxy.replay.readers.conversation import UNDATED_START, checked, seconds
from senter_proxy.replay.readers.requests import NOT_TOKENS, Count, Request
from senter_proxy.replay.recorder import VERSION
from senter_proxy.turn import Json
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.formats import CHAT, FORMATS, format_at

_TOO_NEW = "recorded by a newer senter-proxy; upgrade this one"


class _Details(BaseModel, extra="allow"):
    cached_tokens: Count | None = None


class _Usage(BaseModel, extra="allow"):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    prompt_tokens_details: _Details | None = None


def bare(line: Json, name: str) -> Request:
    wire_format = format_at(line.get("path", "")) or CHAT
    _opening(line["body"], wire_format)
    headers = {str(k).lower(): str(v) for k, v in line.get("headers", {}).items()}
    return Request(
        name, name, UNDATED_START, line["body"], headers=headers, format=wire_format.name
    )


def recorded(line: Json, file: str) -> Request:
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
        time=seconds(line["time"]),
        body=line["request"],
        reply=line["reply"] and checked([line["reply"]], needs_user=False)[0],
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
        raise Quotable(NOT_TOKENS) from None


def _opening(body: Json, wire_format: Format) -> str:
    """The first words, to name a session by. Raises unless the body is a conversation."""
    if wire_format.continued_id(body):
        return "continued by id"
    items = wire_format.items_of(body)
    if items is body.get("messages"):
        checked(items)
    asked = (item["content"] for item in items if item.get("role") == "user")
    return str(next(asked, ""))[:40]
