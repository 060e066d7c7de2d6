"""The four wire formats, and reading a request in any of them."""

import re
from collections.abc import Mapping
from typing import Any

from senter_proxy.policy.loading import Settings
from senter_proxy.policy.patterns import any_found
from senter_proxy.turn import Inbound, Json, Turn
from senter_proxy.wire.asker import OPENING, asker_of
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.chat.chat_format import Chat
from senter_proxy.wire.coding import OTHER_SHAPE, TooMuch, Unreadable, decompress, parse_request
from senter_proxy.wire.contents import (
    Contents,
    checked_text,
    tool_name,
    with_made_up_replies,
)
from senter_proxy.wire.credentials import credential_in
from senter_proxy.wire.messages.messages_format import Messages
from senter_proxy.wire.ollama import ollama_request
from senter_proxy.wire.ollama.ollama_format import Ollama
from senter_proxy.wire.rereading import Rereading
from senter_proxy.wire.responses import response_ids
from senter_proxy.wire.responses.responses_format import Responses

CHAT, RESPONSES, MESSAGES, OLLAMA = Chat(), Responses(), Messages(), Ollama()
FORMATS: dict[str, Format] = {each.name: each for each in (CHAT, RESPONSES, MESSAGES, OLLAMA)}
AZURE_PREFIX, DEPLOYMENTS = "/openai/", "/openai/deployments/"
_OLLAMAS = re.compile(r"/|/api/(?!v\d).*")  # LM Studio and OpenRouter have /api/v1
_BY_PATH = {each.path: each for each in FORMATS.values()}


def format_at(path: str) -> Format | None:
    return _BY_PATH.get(path.rstrip("/").removeprefix("/v1"))


def format_beside(path: str, headers: Mapping[str, str]) -> Format:
    """Whose upstream a request belongs to that is no turn itself, such as a count of tokens."""
    if _OLLAMAS.fullmatch(path):
        return OLLAMA
    is_anthropic = "anthropic-version" in headers
    is_under_messages = f"{path.removeprefix('/v1')}/".startswith("/messages/")
    return format_at(path) or (MESSAGES if is_anthropic or is_under_messages else CHAT)


def format_by_shape(inbound: Inbound, settings: Settings) -> Format:
    """For a body that came with no path."""
    try:
        body = read_body(inbound, settings)
    except Unreadable:
        return CHAT
    if "messages" not in body and "input" in body:
        return RESPONSES
    if ollama_request.has_its_shape(body):
        return OLLAMA
    return MESSAGES if "anthropic-version" in inbound.headers or "system" in body else CHAT


def format_of(inbound: Inbound) -> Format:
    return FORMATS[inbound.format]


def read_body(inbound: Inbound, settings: Settings) -> Json:
    return parse_request(_decompressed(inbound, settings))


def _decompressed(inbound: Inbound, settings: Settings) -> bytes:
    limit = settings.policy.limits.max_body_bytes
    return decompress(inbound.raw, inbound.headers.get("content-encoding"), limit)


def without_our_ids(inbound: Inbound, settings: Settings) -> Json | None:
    """None where the client's own bytes will do. It needs no model and no notebook."""
    wire = format_of(inbound)
    if not wire.may_hold_our_ids(inbound):
        return None
    try:
        return wire.without_our_ids(read_body(inbound, settings))
    except TooMuch:
        raise
    except Unreadable:
        return None


def read_turn(inbound: Inbound, settings: Settings, rereading: Rereading | None = None) -> Turn:
    raw, wire = _decompressed(inbound, settings), format_of(inbound)
    sent, clients = inbound.parsed or parse_request(raw), settings.rules.clients
    read_all = (rereading or Rereading()).reader(credential_in(inbound.headers), clients, len(raw))
    try:
        body = wire.without_our_ids(sent) or sent
        items = body.get(wire.items_key)
        if isinstance(items, list) and len(items) > settings.policy.limits.max_messages:
            raise TooMuch("too-many-messages")
        turn = _turn(inbound, sent, body, wire.read(body, read_all), settings)
    except (*OTHER_SHAPE, response_ids.UnknownId):
        raise Unreadable from None
    if not turn.spoken:
        raise Unreadable
    return turn


def _turn(inbound: Inbound, sent: Json, body: Json, contents: Contents, settings: Settings) -> Turn:
    asker, clients = asker_of(inbound, body, settings), settings.rules.clients
    limit = contents.max_tokens
    prompt = "".join(m.text[:OPENING] for m in contents.messages[:1] if m.role == "system")
    if not isinstance(body.get("stream") or False, bool):
        raise Unreadable
    return Turn(
        inbound=inbound,
        as_sent=sent,
        body=body,
        messages=with_made_up_replies(contents.messages, clients),
        model=checked_text(body.get("model") or inbound.deployment),
        owner_key=asker.owner_key,
        user=asker.user,
        is_a_person=asker.is_a_person,
        conversation_id=asker.conversation_id,
        stream=format_of(inbound).is_streamed(body),
        tools=tuple(contents.tools),
        tool_names=tuple(map(tool_name, contents.tools)),
        max_tokens=limit if isinstance(limit, int) and limit >= 0 else None,
        stops=_texts(contents.stops),
        demand=contents.demand,
        continues=contents.continues and checked_text(contents.continues),
        partial=contents.partial,
        holds_rules=any_found(clients.never_shortened, prompt),
    )


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(checked_text, [value] if isinstance(value, str) else value or ()))
