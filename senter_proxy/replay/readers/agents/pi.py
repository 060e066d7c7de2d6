"""pi's log: a tree of entries, of which a compaction keeps the latest and sums up the rest.

Its first version had no ids, and no branches. The format is in pi's docs/session-format.md.
"""

import json
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from senter_proxy.failure import Quotable
from senter_proxy.replay.readers.agents import blocks
from senter_proxy.replay.readers.agents.calls import UNKNOWN_LINE, Call, Lines, Log
from senter_proxy.replay.readers.conversation import assistant, seconds
from senter_proxy.replay.readers.problems import Problems
from senter_proxy.replay.readers.requests import Billed
from senter_proxy.turn import Json
from senter_proxy.wire.contents import text_of

# How pi opens one. With the bare tag, the whole message would be taken for LibreChat's own.
_SUMMARY = "The conversation history before this point was compacted into the following summary:"


class _Said(NamedTuple):
    """In both forms, since the person may change the model at any turn."""

    entry: int  # its place in the log
    original: Json
    chat: Json
    anthropic: Json


@dataclass(frozen=True)
class _Context:
    stretch: str = ""
    said: tuple[_Said, ...] = ()
    sections: Json = field(default_factory=dict)  # of the system prompt
    tools: Json = field(default_factory=dict)

    def with_system(self, said: Json) -> "_Context":
        """A system message changes the prompt and the tools by name."""
        sections = self.sections | (said.get("sections") or {})
        if text := text_of(said.get("content")):
            sections[text] = text
        gone = [tool["name"] for tool in said.get("toolsRemoved") or ()]
        tools = {name: tool for name, tool in self.tools.items() if name not in gone}
        tools |= {tool["name"]: tool for tool in said.get("toolsAdded") or ()}
        return replace(self, sections=sections, tools=tools)


def wrote(line: Json) -> bool:
    return "timestamp" in line and (
        (line.get("type") == "session" and "cwd" in line) or ("type" in line and "parentId" in line)
    )


def read(lines: Lines, log: Log, problems: Problems) -> None:
    places: dict[str, int] = {}
    contexts: dict[int, _Context] = {}
    context = _Context()
    for number, (place, entry) in enumerate(lines):
        with problems.at(place).caught(UNKNOWN_LINE):
            if entry["type"] == "session" or entry.get("parentId", "") is None:
                context = _Context(stretch=place)
            elif entry.get("parentId") in places:  # if not, the line before is the best guess
                context = contexts[places[entry["parentId"]]]
            places[entry.get("id", place)] = number
            context = _after(entry, number, context, places, log)
        contexts[number] = context


def _after(entry: Json, at: int, before: _Context, places: dict[str, int], log: Log) -> _Context:
    kind = entry["type"]
    said = entry["message"] if kind == "message" else {}
    if said.get("role") != "assistant" and (billed := _billed((said or entry).get("usage"))):
        log.asides[entry.get("id"), entry["timestamp"]] = billed
    if kind == "compaction":
        first = places.get(
            entry.get("firstKeptEntryId", ""), int(entry.get("firstKeptEntryIndex", at))
        )
        kept = (each for each in before.said if each.entry >= first)
        after = replace(before, stretch=f"after {at}", said=(_said(-1, _told(entry)), *kept))
        system = entry.get("systemMessage")
        return replace(after, sections={}, tools={}).with_system(system) if system else after
    if kind == "context_edit":
        return _edited(before, places[entry["targetId"]], entry["replacement"])
    if kind in ("branch_summary", "custom_message"):
        said = _told(entry)
    if not said or said.get("excludeFromContext"):
        return before
    if said["role"] == "system":
        return before.with_system(said)
    added = _said(at, said)
    if said["role"] == "assistant":
        billed, failed = _billed(said.get("usage")), said.get("stopReason") in ("error", "aborted")
        if before.said and (billed or not failed):
            log.calls.append(_call(entry, before, added.chat, billed))
        if failed:  # pi does not send it again
            return before
    return replace(before, said=(*before.said, added))


def _told(entry: Json) -> Json:
    if "summary" not in entry:
        return {"role": "user", "content": entry["content"]}
    return {"role": "user", "content": f"{_SUMMARY}\n\n<summary>\n{entry['summary']}\n</summary>"}


def _edited(context: _Context, target: int, replacement: Any) -> _Context:
    content = replacement["content"] if isinstance(replacement, dict) else replacement
    said = tuple(
        _said(target, each.original | {"content": content}) if each.entry == target else each
        for each in context.said
        if each.entry != target or content is not None
    )
    return replace(context, said=said)


def _said(at: int, original: Json) -> _Said:
    role, parts = original["role"], blocks.blocks_of(original.get("content"))
    text, thoughts = text_of(parts), []
    if role == "assistant":
        calls = [
            (each["id"], each["name"], json.dumps(each["arguments"], ensure_ascii=False))
            for each in parts
            if each["type"] == "toolCall"
        ]
        chat = assistant(text, calls)
        thoughts = [
            {"type": "thinking", "thinking": each["thinking"], "signature": signature}
            for each in parts
            if (signature := each.get("thinkingSignature"))
        ]
    elif role == "toolResult":
        chat = {"role": "tool", "tool_call_id": original["toolCallId"], "content": text}
    elif role == "bashExecution":
        chat = {"role": "user", "content": f"Ran `{original['command']}`\n{original['output']}"}
    elif role in ("user", "custom", "hookMessage"):
        chat = {"role": "user", "content": text or "[image]"}
    else:
        raise Quotable(f"a message with the unknown role {role[:40]!a}")
    anthropic = blocks.from_chat(chat)
    anthropic["content"][:0] = thoughts
    return _Said(at, original, chat, anthropic)


def _call(entry: Json, context: _Context, reply: Json, billed: Billed | None) -> Call:
    said, system = entry["message"], "\n\n".join(filter(None, context.sections.values()))
    tools = [{"type": "function", "function": tool} for tool in context.tools.values()]
    body: Json = {"model": said["model"]}
    is_anthropic = said.get("api") == "anthropic-messages" or "claude" in said["model"]
    if is_anthropic:
        tools = list(map(blocks.tool_from_chat, tools))
        body["system"] = blocks.blocks_of(system)
        body["messages"] = blocks.joined(each.anthropic for each in context.said)
    else:
        opening = [{"role": "system", "content": system}] if system else []
        body["messages"] = [*opening, *(each.chat for each in context.said)]
    # The message has the time of the request, and its entry that of the reply's end.
    time = seconds(said.get("timestamp") or entry["timestamp"])
    return Call(
        key=(entry.get("id"), seconds(entry["timestamp"]), time),
        stretch=context.stretch,
        time=time,
        format="messages" if is_anthropic else "chat",
        body=body | ({"tools": tools} if tools else {}),
        reply=reply,
        billed=billed,
    )


def _billed(used: Json | None) -> Billed | None:
    if not used:
        return None
    fresh, cached, written = (int(used.get(k) or 0) for k in ("input", "cacheRead", "cacheWrite"))
    billed = Billed.of(
        prompt=fresh + cached + written,
        cached=cached,
        written=written,
        written_for_an_hour=used.get("cacheWrite1h"),
        output=used.get("output"),
    )
    return billed if billed.prompt else None
