"""The conversations in ChatGPT's, Claude's and Open WebUI's exports, each as it was on screen."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from senter_proxy.failure import Quotable
from senter_proxy.replay.readers.conversation import Conversation, checked, seconds
from senter_proxy.replay.readers.problems import Problems
from senter_proxy.turn import Json
from senter_proxy.wire.contents import text_of

Said = tuple[str, str, Any]  # a role, a text and a time; with no text, it is left out

_UNSAID = ("thoughts", "reasoning_recap", "model_editable_context")
_CLAUDES_OWN = ("thinking", "tool_use", "tool_result", "token_budget")
# ChatGPT's marks for its sources, which its page shows as links.
_CITATION = re.compile(r" ?\ue200(file|mem)?cite[^\ue200\ue201]*\ue201")
# Open WebUI keeps reasoning and tool calls in the reply's text, and does not send them again.
_FOLDED = re.compile(r'<details type="\w+".*?</details>\s*', re.S)


def exported(item: Json, problems: Problems, with_attachments: bool = True) -> Conversation | None:
    """None if it is from none of them. A message that cannot be read is named and left out."""
    if "mapping" in item:
        found = _chatgpt(item, problems)
    elif "chat_messages" in item:
        found = _claude(item, problems, with_attachments)
    elif isinstance(item.get("chat"), dict):
        found = _open_webui(item, problems)
    else:
        return None
    return replace(
        found, id=str(item.get("conversation_id") or item.get("uuid") or item.get("id") or "")
    )


def _chatgpt(item: Json, problems: Problems) -> Conversation:
    def read(node: Json) -> Said:
        message = node.get("message") or {}
        role, content = (message.get("author") or {}).get("role"), message.get("content") or {}
        kind, time = content.get("content_type"), message.get("create_time")
        about = (message.get("metadata") or {}).get("user_context_message_data") or {}
        if kind == "user_editable_context" or about:
            given = [content.get("user_profile"), content.get("user_instructions")]
            return (
                "system",
                "\n\n".join(filter(None, given if any(given) else about.values())),
                None,
            )
        is_shown = role in ("system", "user", "assistant") and kind not in _UNSAID
        if not is_shown or message.get("recipient", "all") != "all":
            return "", "", None
        parts = content["parts"] if "parts" in content else [content["text"]]
        return (
            str(role),
            "\n".join(map(_chatgpt_part, parts or ())),
            time or item.get("create_time"),
        )

    is_empty = not any(node.get("message") for node in item["mapping"].values())
    nodes = [] if is_empty else _branch(item["mapping"], item["current_node"], "parent")
    return _conversation(item.get("title"), nodes, read, problems)


def _chatgpt_part(part: str | Json) -> str:
    if isinstance(part, str):
        return _CITATION.sub("", part)
    kind = part["content_type"]
    if kind == "audio_transcription":
        return text_of(part["text"])
    if not kind.endswith("asset_pointer"):
        raise Quotable(f"a part of the unknown kind {kind[:40]!a}")
    return "[image]" if kind.startswith("image") else ""


def _claude(item: Json, problems: Problems, with_attachments: bool) -> Conversation:
    def read(message: Json) -> Said:
        blocks = message.get("content") or []
        if unknown := {block["type"] for block in blocks} - {"text", *_CLAUDES_OWN}:
            if not message.get("text"):
                raise Quotable(f"a part of the unknown kind {min(unknown)[:40]!a}")
            blocks = []
        files = message.get("attachments") or ()
        attached = [each.get("extracted_content") for each in files if with_attachments]
        text = "\n\n".join(filter(None, [*attached, text_of(blocks) or message.get("text")]))
        role = "user" if message["sender"] == "human" else message["sender"]
        return (
            role,
            text or "[file]" * bool(files or message.get("files")),
            message.get("created_at"),
        )

    messages = item["chat_messages"]
    if messages and messages[-1].get("parent_message_uuid"):
        leaf = item.get("current_leaf_message_uuid") or messages[-1]["uuid"]
        messages = _branch({each["uuid"]: each for each in messages}, leaf, "parent_message_uuid")
    return _conversation(item.get("name"), messages, read, problems)


def _open_webui(item: Json, problems: Problems) -> Conversation:
    def read(message: Json) -> Said:
        (said,) = checked([message], needs_user=False)
        text = _FOLDED.sub("", text_of(said["content"]))
        return said["role"], text or "[file]" * bool(said.get("files")), said.get("timestamp")

    chat = item["chat"]
    history = chat.get("history") or {}
    if history.get("currentId"):
        messages = _branch(history["messages"], history["currentId"], "parentId")
    else:
        messages = chat["messages"]
    if system := (chat.get("params") or {}).get("system") or chat.get("system"):
        messages = [{"role": "system", "content": system}, *messages]
    return replace(
        _conversation(chat.get("title"), messages, read, problems),
        fields={"model": str(chat["models"][0])} if chat.get("models") else {},
        person=str(item.get("user_id") or ""),
    )


def _branch(nodes: Mapping[str, Json], leaf: str, parent: str) -> list[Json]:
    """From the root down to that leaf."""
    if nodes and leaf not in nodes:
        raise Quotable("the message that it names as its last is missing")
    left, found = dict(nodes), []
    while node := left.pop(leaf, None):
        found.append(node)
        leaf = node.get(parent, "")
    return found[::-1]


def _conversation(
    title: Any, entries: Iterable[Json], read: Callable[[Json], Said], problems: Problems
) -> Conversation:
    conversation = Conversation(str(title or ""), [], [])
    for number, entry in enumerate(entries, 1):
        with problems.at(f"message {number}").caught("content of an unknown shape"):
            role, text, time = read(entry)
            if text.strip():
                when = seconds(time) if time else None
                conversation.messages.extend(checked([{"role": role, "content": text}], False))
                conversation.times.append(when)
    return conversation
