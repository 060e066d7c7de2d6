"""Chat-completions requests: reading one into a turn, and the few ways to change one."""

import hashlib
import json
from dataclasses import replace
from typing import Any

from senter_proxy.phrasing import well_formed
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.rulebook import Clients
from senter_proxy.turn import Attachment, Inbound, Json, Message, ToolCall, Turn
from senter_proxy.wire.coding import Unreadable, decompress, parse_object

CREDENTIAL_HEADERS = ("authorization", "x-api-key", "api-key")
_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
_KINDS = {"image_url": "image", "input_audio": "audio", "video_url": "video"}
# How llama-server and vLLM, besides OpenAI's response_format, ask for constrained output.
_CONSTRAINTS = (
    "grammar",
    "json_schema",
    "structured_outputs",
    "guided_json",
    "guided_regex",
    "guided_choice",
    "guided_grammar",
    "logit_bias",
    "prediction",
)


def read_body(inbound: Inbound, settings: Settings) -> Json:
    limit = settings.policy.limits.max_body_bytes
    return parse_object(decompress(inbound.raw, inbound.headers.get("content-encoding"), limit))


def read_turn(inbound: Inbound, settings: Settings) -> Turn:
    body = read_body(inbound, settings)
    try:
        turn = _turn(inbound, body, settings.rules.clients)
    except (AttributeError, KeyError, TypeError):
        raise Unreadable from None
    if not turn.spoken:
        raise Unreadable
    return turn


def owner_key(credential: str, user: str = "") -> str:
    scheme, _, token = credential.partition(" ")
    secret = token.strip() if scheme.lower() == "bearer" else credential
    return hashlib.sha256(json.dumps([secret, user]).encode()).hexdigest()


def _turn(inbound: Inbound, body: Json, clients: Clients) -> Turn:
    headers = inbound.headers
    credential = next(filter(None, map(headers.get, CREDENTIAL_HEADERS)), "")
    named = headers.get("x-senter-user") or body.get("user")
    user = "" if named is None else well_formed(str(named))
    id_headers = ("x-senter-session", *map(str.lower, clients.conversation_headers))
    conversation_id = next(filter(None, map(headers.get, id_headers)), None)
    limit = body.get("max_completion_tokens", body.get("max_tokens"))
    if not isinstance(body.get("stream") or False, bool):
        raise Unreadable
    tools = [tool.get("function") or tool for tool in body.get("tools") or ()]
    return Turn(
        inbound=inbound,
        body=body,
        messages=_messages(body["messages"], clients),
        model=_text(body.get("model") or ""),
        owner_key=owner_key(credential, user),
        user=user,
        conversation_id=conversation_id and well_formed(conversation_id),
        stream=bool(body.get("stream")),
        wants_usage=bool((body.get("stream_options") or {}).get("include_usage")),
        tool_names=tuple(
            str(tool.get("name")) for tool in [*tools, *(body.get("functions") or ())]
        ),
        max_tokens=limit if isinstance(limit, int) and limit >= 0 else None,
        demand=_demand(body),
    )


def _demand(body: Json) -> str | None:
    if any(body.get(key) not in (None, "auto", "none") for key in ("tool_choice", "function_call")):
        return "required-tool-call"
    form = (body.get("response_format") or {}).get("type", "text")
    if form != "text" or any(map(body.get, _CONSTRAINTS)):
        return "structured-output"
    if body.get("n") not in (None, 1):
        return "several-choices"
    if body.get("logprobs") or body.get("top_logprobs"):
        return "logprobs"
    if body.get("modalities") not in (None, ["text"]):
        return "other-modality"
    return None


def _messages(items: list[Json], clients: Clients) -> tuple[Message, ...]:
    messages: list[Message] = []
    for item in items:
        message = _message(item, clients)
        # A client that makes up a user message also makes up the assistant's assent to it.
        if message.role == "assistant" and messages and messages[-1].injected:
            message = replace(message, injected=messages[-1].role == "user")
        messages.append(message)
    return tuple(messages)


def _message(item: Json, clients: Clients) -> Message:
    role, content = _ROLES[item["role"]], item.get("content")
    parts = content if isinstance(content, list) else [{"type": "text", "text": content or ""}]
    text = "\n".join(_text(part["text"]) for part in parts if part["type"] == "text")
    if role != "user":
        calls = tuple(map(_tool_call, item.get("tool_calls") or ()))
        return Message(role, text, text.strip(), tool_calls=calls)
    attachments = [_attachment(part) for part in parts if part["type"] != "text"]
    words, notes = text, []
    for wrapper in clients.wrappers:
        words, *wrapped = words.split(wrapper.opens)
        for piece in wrapped:
            inside, closed, after = piece.partition(wrapper.closes or "\0")
            if wrapper.closes and not closed:  # the person is writing about the tag
                words += wrapper.opens + piece
            elif wrapper.is_attachment:
                attachments.append(Attachment("file", len(inside), {}))
            else:
                notes.append(inside)
            words += after
    return Message(
        role,
        text,
        words.strip(),
        client_notes="\n".join(notes),
        attachments=tuple(attachments),
        injected=text.startswith(clients.injected),
    )


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise Unreadable
    return well_formed(value)


def _tool_call(call: Json) -> ToolCall:
    function = call.get("function") or {}
    fields = (call.get("id"), function.get("name"), function.get("arguments"))
    return ToolCall(*(well_formed(str(field or "")) for field in fields))


def _attachment(part: Json) -> Attachment:
    payload = part.get(part["type"])
    if isinstance(payload, dict):
        payload = payload.get("url") or payload.get("data") or payload.get("file_data")
    inline = isinstance(payload, str) and not payload.startswith("http")
    size = len(str(payload).rpartition("base64,")[2]) * 3 // 4 if inline else 0
    return Attachment(_KINDS.get(part["type"], _text(part["type"])[:40]), size, part)


def with_text_before(item: Json, text: str) -> Json:
    """A message with `text` ahead of its own content, whose parts and marks stay as they are."""
    content = item.get("content") or ""
    if isinstance(content, list):
        return item | {"content": [{"type": "text", "text": text}, *content]}
    return item | {"content": f"{text}\n{content}"}


def with_reasoning_repaired(body: Json) -> Json | None:
    """Give our own earlier answers the `reasoning_content` that some upstreams insist on.

    Such an upstream writes that field on all its own turns, so the plain ones without it are ours.
    The filler is not empty, which DeepSeek refuses too.
    """

    def lacks_it(item: Any) -> bool:
        return (
            isinstance(item, dict)
            and item.get("role") == "assistant"
            and not item.get("reasoning_content")
            and not item.get("tool_calls")
        )

    items = body.get("messages")
    if not isinstance(items, list) or not any(map(lacks_it, items)):
        return None
    filler = {"reasoning_content": "No reasoning was needed."}
    return body | {"messages": [item | filler if lacks_it(item) else item for item in items]}
