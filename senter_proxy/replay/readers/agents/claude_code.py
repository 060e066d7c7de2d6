"""Claude Code's log: a tree of lines, in which a rewind is a branch and a compaction a new root.

A reply has a line for each of its blocks, and every one repeats the usage. The results of parallel
calls hang from different lines of it, so they are found by the calls' ids and not by the tree.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from senter_proxy.replay.readers.agents import blocks
from senter_proxy.replay.readers.agents.calls import UNKNOWN_LINE, Call, Lines, Log
from senter_proxy.replay.readers.conversation import seconds
from senter_proxy.replay.readers.problems import Problems
from senter_proxy.replay.readers.requests import Billed
from senter_proxy.turn import Json

_BOOKKEEPING = {"parentUuid", "sessionId", "leafUuid", "messageId", "agentId"}


@dataclass(frozen=True)
class _Context:
    """What the model would be sent after a line."""

    root: str
    time: float = 0.0
    messages: tuple[Json, ...] = ()

    def with_more(self, *messages: Json) -> "_Context":
        return replace(self, messages=(*self.messages, *messages))


@dataclass
class _Reply:
    first: Json  # of its lines
    before: _Context
    time: float
    billed: Billed | None = None
    # Later lines fill these two in place, so every context that holds them is completed.
    said: Json = field(default_factory=lambda: blocks.message("assistant", []))
    results: Json = field(default_factory=lambda: blocks.message("user", []))


def wrote(line: Json) -> bool:
    return "type" in line and not _BOOKKEEPING.isdisjoint(line)


def read(lines: Lines, log: Log, problems: Problems) -> None:
    tree = _Tree()
    for place, line in lines:
        with problems.at(place).caught(UNKNOWN_LINE):
            tree.add(line)
    for number, reply in enumerate(tree.replies.values(), 1):
        with problems.at(f"reply {number}").caught(UNKNOWN_LINE):
            if messages := blocks.joined(reply.before.messages):
                log.calls.append(tree.call_for(reply, messages))
            elif reply.billed:
                log.asides[reply.first["uuid"]] = reply.billed


class _Tree:
    def __init__(self) -> None:
        self.replies: dict[Hashable, _Reply] = {}
        self._contexts: dict[str, _Context] = {}
        self._latest: dict[bool, _Context] = {}  # of the main agent, and of a sub-agent
        self._added: dict[str, tuple[Json, ...]] = {}  # by each line
        self._callers: dict[str, _Reply] = {}
        self._kept: dict[str, list[str]] = {}  # lines that a compaction puts back after that one
        self._requests: dict[str, Json] = {}
        self._shapes: dict[str, Json] = {}

    def add(self, line: Json) -> None:
        if line["type"] == "api-request":
            self._requests[line["id"]] = line
        elif line["type"] == "api-request-shape":
            self._shapes[line["shapeHash"]] = _opening(line["shape"])
        elif "uuid" in line or line["type"] in ("user", "assistant"):
            self._add_node(line)

    def call_for(self, reply: _Reply, messages: list[Json]) -> Call:
        line = reply.first
        request = self._requests.get(line.get("requestRef", ""), {})
        body = {"model": line["message"]["model"], "messages": messages}
        body |= self._shapes.get(request.get("shapeHash", ""), {})
        if thinking := request.get("params", {}).get("thinking"):
            body["thinking"] = thinking
        return Call(
            key=(str(line["message"].get("id")), reply.time),
            stretch=reply.before.root,
            time=reply.before.time or reply.time,
            format="messages",
            body=body,
            reply=blocks.as_reply(reply.said["content"]),
            billed=reply.billed,
            headers={"x-claude-code-session-id": str(line.get("sessionId", ""))},
        )

    def _add_node(self, line: Json) -> None:
        name, parent, is_side = line["uuid"], line.get("parentUuid"), bool(line.get("isSidechain"))
        # A parent that could not be read is most likely the line before.
        before = parent and (self._contexts.get(parent) or self._latest.get(is_side))
        before = before or _Context(root=name)
        time = seconds(line["timestamp"]) if "timestamp" in line else before.time
        if line["type"] == "assistant":
            after = self._after_reply(line, before, time)
        else:
            self._added[name] = added = self._said_in(line)
            after = before.with_more(*added)
        if kept := (line.get("compactMetadata") or {}).get("preservedMessages"):
            self._kept[kept["anchorUuid"]] = kept["uuids"]
        for each in self._kept.get(name, ()):
            after = after.with_more(*self._added.get(each, ()))
        after = replace(after, time=max(time, before.time))
        self._contexts[name] = self._latest[is_side] = after

    def _after_reply(self, line: Json, before: _Context, time: float) -> _Context:
        said = line["message"]
        if said["model"] == "<synthetic>":  # an error or a notice, which no provider wrote
            return before
        content, billed = blocks.blocks_of(said["content"]), _billed(said.get("usage"))
        key = (said.get("id") or line["uuid"], line.get("requestId"), billed and billed.prompt)
        if key not in self.replies:
            self.replies[key] = reply = _Reply(line, before, time)
            self._added[line["uuid"]] = (reply.said, reply.results)
        reply = self.replies[key]
        if line["uuid"] not in self._contexts:
            reply.said["content"] += content
        reply.billed = billed  # the last line has the whole output
        self._callers |= {each["id"]: reply for each in content if each["type"] == "tool_use"}
        return reply.before.with_more(reply.said, reply.results)

    def _said_in(self, line: Json) -> tuple[Json, ...]:
        if line["type"] == "user":
            content = blocks.blocks_of(line["message"]["content"])
        else:
            shown = line.get("rendered") or ()
            content = [block for each in shown for block in blocks.blocks_of(each["content"])]
        rest = []
        for block in content:
            if caller := self._callers.get(block.get("tool_use_id", "")):
                if block not in caller.results["content"]:
                    caller.results["content"].append(block)
            else:
                rest.append(block)
        return (blocks.message("user", rest),) if rest else ()


def _opening(shape: Json) -> Json:
    """A deferred tool is not in the prompt until the model has searched for it."""
    tools = [each for each in shape.get("tools") or () if not each.get("defer_loading")]
    return {"system": blocks.blocks_of(shape.get("system")), "tools": tools}


def _billed(used: Json | None) -> Billed | None:
    if not used:
        return None
    fresh, cached, written = (
        int(used.get(f"{kind}input_tokens") or 0) for kind in ("", "cache_read_", "cache_creation_")
    )
    billed = Billed.of(
        prompt=fresh + cached + written,
        cached=cached,
        written=written,
        written_for_an_hour=(used.get("cache_creation") or {}).get("ephemeral_1h_input_tokens"),
        output=used.get("output_tokens"),
    )
    return billed if billed.prompt else None
