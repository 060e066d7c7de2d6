"""What every format's reader gives, and the reading of a message that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from senter_proxy.language.text import well_formed
from senter_proxy.policy.rulebook import Clients
from senter_proxy.turn import Attachment, Json, Message, Reply, ToolCall
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.writer import counts

LONGEST_LABEL = 1000  # of a data URL
LONGEST_NAME = 64
_TEXT_PARTS = ("text", "input_text", "output_text")
_KINDS = {
    "image_url": "image",
    "input_image": "image",
    "input_audio": "audio",
    "video_url": "video",
    "input_file": "file",
    "document": "file",
}


@dataclass(frozen=True)
class Contents:
    messages: Sequence[Message]
    tools: Sequence[Json]
    max_tokens: Any
    demand: str | None
    stops: Any = None
    continues: str | None = None
    partial: bool = False


def parts_of(content: Any) -> list[Json]:
    return content if isinstance(content, list) else [{"type": "text", "text": content or ""}]


def text_of(content: Any) -> str:
    if isinstance(content, str):
        return well_formed(content)
    texts = (part["text"] for part in parts_of(content) if part["type"] in _TEXT_PARTS)
    return "\n".join(map(checked_text, texts))


def only_text(item: Json) -> str | None:
    """The content of a message that is a string, or one text part."""
    parts = parts_of(item.get("content"))
    return parts[0]["text"] if len(parts) == 1 and parts[0]["type"] in _TEXT_PARTS else None


def with_only_text(item: Json, text: str) -> Json:
    content = item.get("content")
    return item | {"content": [content[0] | {"text": text}] if isinstance(content, list) else text}


def checked_text(value: Any) -> str:
    if not isinstance(value, str):
        raise Unreadable
    return well_formed(value)


def well_typed(reply: Reply) -> Reply:
    """Without an id, model or usage that could not be stored or summed. The rest is still good."""

    def text(value: Any) -> str | None:
        return well_formed(value) if isinstance(value, str) else None

    try:
        adds_up = all(0 <= count < 2**53 for count in counts(reply))
    except (AttributeError, TypeError):
        adds_up = False
    return replace(
        reply,
        id=text(reply.id),
        model=text(reply.model),
        finish_reason=text(reply.finish_reason),
        usage=reply.usage if adds_up else None,
    )


def tool_call(*fields: Any) -> ToolCall:
    return ToolCall(*(well_formed(str(field or "")) for field in fields))


def tool_name(tool: Json) -> str:
    """A tool that the provider runs may have only a type, such as web_search."""
    return str((tool.get("function") or tool).get("name") or tool.get("type"))


def plain(role: str, text: str, *items: Json, calls: Sequence[ToolCall] = ()) -> Message:
    return Message(role, text, text.strip(), tool_calls=tuple(calls), items=items)


def from_user(item: Json, clients: Clients) -> Message:
    """With the person's own words parted from what their client put around them."""
    content, name = item.get("content"), item.get("name")
    text = text_of(content)
    if text.startswith(clients.instructions):
        return plain("system", text, item)
    attachments = [_attachment(p) for p in parts_of(content) if p["type"] not in _TEXT_PARTS]
    words, notes = _without_summaries(content, text, clients)
    has_summary = bool(notes)
    present = (each for each in clients.wrappers if each.opens in text)
    # One that runs to the end goes last, since another may only mention it.
    for wrapper in sorted(present, key=lambda each: each.closes is None):
        words, *wrapped = words.split(wrapper.opens)
        for piece in wrapped:
            inside, closed, after = piece.partition(wrapper.closes or "\0")
            if wrapper.closes and not closed:  # the person is writing about the tag
                words += wrapper.opens + piece
            elif wrapper.is_attachment:
                attachments.append(Attachment("file", len(inside), {}))
            elif not wrapper.is_source:
                notes.append(inside)
            words += after
    return Message(
        "user",
        text,
        words.strip(),
        client_notes="\n".join(notes),
        attachments=tuple(attachments),
        injected=text.startswith(clients.injected + clients.injected_with_reply)
        or (has_summary and not words.strip()),
        has_summary=has_summary,
        speaker=well_formed(name[:LONGEST_NAME]) if isinstance(name, str) and name else None,
        items=(item,),
    )


def _without_summaries(content: Any, text: str, clients: Clients) -> tuple[str, list[str]]:
    """And those. A summary is a part of its own, which may share a message with the person's."""
    if not any(opening in text for opening in clients.summaries):
        return text, []
    parts = [text_of([part]) for part in parts_of(content)]
    summaries = [part for part in parts if part.startswith(clients.summaries)]
    return "\n".join(part for part in parts if part and part not in summaries), summaries


def with_made_up_replies(messages: Sequence[Message], clients: Clients) -> tuple[Message, ...]:
    """Some clients that make up a user message also make up the assistant's assent to it."""
    marked = list(messages)
    for index, said in enumerate(messages[:-1]):
        if said.injected and said.text.startswith(clients.injected_with_reply):
            reply = messages[index + 1]
            if reply.role == "assistant" and not reply.tool_calls:
                marked[index + 1] = replace(reply, injected=True)
    return tuple(marked)


def _attachment(part: Json) -> Attachment:
    kind = checked_text(part["type"])
    payload = next(filter(None, map(part.get, (kind, "source", "image_url", "file_data"))), None)
    if isinstance(payload, dict):
        payload = payload.get("url") or payload.get("data") or payload.get("file_data")
    inline = payload if isinstance(payload, str) and not payload.startswith("http") else ""
    label, mark, _ = inline[:LONGEST_LABEL].rpartition("base64,")
    size = (len(inline) - len(label + mark)) * 3 // 4
    return Attachment(_KINDS.get(kind, kind[:40]), size, part)
