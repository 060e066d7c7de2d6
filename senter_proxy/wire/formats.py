"""The three wire formats, and what the rest of the proxy does through them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from senter_proxy.language.text import well_formed
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.rulebook import Clients
from senter_proxy.turn import Inbound, Json, Reply, Turn
from senter_proxy.wire.chat import chat_reply, chat_request
from senter_proxy.wire.coding import TooMuch, Unreadable, decompress, parse_request
from senter_proxy.wire.contents import (
    Contents,
    checked_text,
    tool_name,
    well_typed,
    with_made_up_replies,
)
from senter_proxy.wire.credentials import credential_in, owner_key
from senter_proxy.wire.messages import messages_reply, messages_request
from senter_proxy.wire.rereading import ReadAll, Rereading
from senter_proxy.wire.responses import response_ids, responses_reply, responses_request
from senter_proxy.wire.writer import ReplyWriter

_OTHER_SHAPE = (AttributeError, KeyError, TypeError, OverflowError)


@dataclass(frozen=True)
class Format:
    path: str  # after the base URL
    items_key: str
    text_part: str
    effort_key: Sequence[str]  # the way to its reasoning effort
    last_events: Sequence[str]  # those that end a stream
    read: Callable[[Json, ReadAll], Contents]
    reply_in: Callable[[bytes, bool], Reply]
    recount: Callable[[Json, int], None]  # sets the prompt's size in a reply or event
    writer: type[ReplyWriter]

    def read_reply(self, body: bytes, streamed: bool) -> Reply:
        try:
            return well_typed(self.reply_in(body, streamed))
        except _OTHER_SHAPE:
            raise Unreadable from None

    def with_text_before(self, item: Json, text: str) -> Json:
        """A message with `text` ahead of its own content, whose parts and marks stay."""
        content = item.get("content") or ""
        if isinstance(content, list):
            return item | {"content": [{"type": self.text_part, "text": text}, *content]}
        return item | {"content": f"{text}\n{content}"}


FORMATS = {
    "chat": Format(
        path="/chat/completions",
        items_key="messages",
        text_part="text",
        effort_key=("reasoning_effort",),
        last_events=("[DONE]",),
        read=chat_request.read,
        reply_in=chat_reply.read_reply,
        recount=chat_reply.recount,
        writer=chat_reply.Writer,
    ),
    "responses": Format(
        path="/responses",
        items_key="input",
        text_part="input_text",
        effort_key=("reasoning", "effort"),
        last_events=responses_reply.LAST_EVENTS,
        read=responses_request.read,
        reply_in=responses_reply.read_reply,
        recount=responses_reply.recount,
        writer=responses_reply.Writer,
    ),
    "messages": Format(
        path="/messages",
        items_key="messages",
        text_part="text",
        effort_key=("output_config", "effort"),
        last_events=("message_stop",),
        read=messages_request.read,
        reply_in=messages_reply.read_reply,
        recount=messages_reply.recount,
        writer=messages_reply.Writer,
    ),
}
_BY_PATH = {each.path: name for name, each in FORMATS.items()}


def format_at(path: str) -> str | None:
    return _BY_PATH.get(path.rstrip("/").removeprefix("/v1"))


def format_of(inbound: Inbound) -> Format:
    return FORMATS[inbound.format]


def read_body(inbound: Inbound, settings: Settings) -> Json:
    return parse_request(_decompressed(inbound, settings))


def _decompressed(inbound: Inbound, settings: Settings) -> bytes:
    limit = settings.policy.limits.max_body_bytes
    return decompress(inbound.raw, inbound.headers.get("content-encoding"), limit)


def without_our_ids(inbound: Inbound, settings: Settings) -> Json | None:
    """None where the client's own bytes will do. It needs no model and no notebook."""
    may_hold_one = response_ids.MARK in inbound.raw or "content-encoding" in inbound.headers
    if inbound.format != "responses" or not may_hold_one:
        return None
    try:
        return response_ids.repaired(read_body(inbound, settings))
    except TooMuch:
        raise
    except Unreadable:
        return None


def read_turn(inbound: Inbound, settings: Settings, rereading: Rereading | None = None) -> Turn:
    raw, wire = _decompressed(inbound, settings), format_of(inbound)
    sent, clients = parse_request(raw), settings.rules.clients
    read_all = (rereading or Rereading()).reader(credential_in(inbound.headers), clients, len(raw))
    try:
        body = (inbound.format == "responses" and response_ids.repaired(sent)) or sent
        items = body.get(wire.items_key)
        if isinstance(items, list) and len(items) > settings.policy.limits.max_messages:
            raise TooMuch("too-many-messages")
        turn = _turn(inbound, sent, body, wire.read(body, read_all), clients)
    except (*_OTHER_SHAPE, response_ids.UnknownId):
        raise Unreadable from None
    if not turn.spoken:
        raise Unreadable
    return turn


def _turn(inbound: Inbound, sent: Json, body: Json, contents: Contents, clients: Clients) -> Turn:
    headers = inbound.headers
    named = headers.get("x-senter-user") or contents.user
    user = "" if named is None else well_formed(str(named))
    id_headers = ("x-senter-session", *map(str.lower, clients.conversation_headers))
    conversation_id = next(filter(None, map(headers.get, id_headers)), None)
    limit = contents.max_tokens
    if not isinstance(body.get("stream") or False, bool):
        raise Unreadable
    return Turn(
        inbound=inbound,
        as_sent=sent,
        body=body,
        messages=with_made_up_replies(contents.messages, clients),
        model=checked_text(body.get("model") or ""),
        owner_key=owner_key(credential_in(headers), user),
        user=user,
        conversation_id=conversation_id and well_formed(conversation_id),
        stream=bool(body.get("stream")),
        tools=tuple(contents.tools),
        tool_names=tuple(map(tool_name, contents.tools)),
        max_tokens=limit if isinstance(limit, int) and limit >= 0 else None,
        stops=_texts(contents.stops),
        demand=contents.demand,
        continues=contents.continues and checked_text(contents.continues),
        partial=contents.partial,
    )


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(checked_text, [value] if isinstance(value, str) else value or ()))
