"""Codex's log: the items of its Responses requests in order, with a count after each reply.

A count is repeated whenever Codex has other news, and some versions write it before the reply.
A sub-agent's log opens with its parent's items, which have no counts.
"""

import json
from dataclasses import dataclass, field

from senter_proxy.replay.readers.agents.calls import UNKNOWN_LINE, Call, Lines, Log
from senter_proxy.replay.readers.conversation import assistant, is_part, seconds
from senter_proxy.replay.readers.problems import Problems
from senter_proxy.replay.readers.requests import Billed
from senter_proxy.turn import Json
from senter_proxy.wire.contents import text_of
from senter_proxy.wire.responses.responses_request import assistants

_KINDS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")


@dataclass
class _Reply:
    sent: list[Json]
    time: float
    model: str
    stretch: int
    billed: Billed | None
    items: list[Json] = field(default_factory=list)
    kind: str = "turn"


def wrote(line: Json) -> bool:
    return "payload" in line and line.get("type") in _KINDS


def read(lines: Lines, log: Log, problems: Problems) -> None:
    threads = [_Thread(log)]
    for place, line in lines:
        with problems.at(place).caught(UNKNOWN_LINE):
            if line["type"] == "session_meta" and threads[-1].ends_at(line["payload"]):
                threads.append(_Thread(log))
            threads[-1].add(line)
    for thread in threads:
        has_counts = any(reply.billed for reply in thread.replies)
        for number, reply in enumerate(thread.replies, 1):
            with problems.at(f"reply {number}").caught(UNKNOWN_LINE):
                if reply.billed or not has_counts:
                    log.calls.append(thread.call_for(reply))


class _Thread:
    def __init__(self, log: Log) -> None:
        self.replies: list[_Reply] = []
        self._log = log
        self._metas: list[Json] = []  # its own, and then those of the threads it was forked from
        self._history: list[Json] = []
        self._model, self._stretch, self._time = "default", 0, 0.0
        self._open: _Reply | None = None  # the reply that more items may belong to
        self._unclaimed: _Reply | None = None  # the one that the next count belongs to
        self._early: Billed | None = None
        self._total: Json | None = None

    def ends_at(self, meta: Json) -> bool:
        """Logs may have been joined into one file."""
        return bool(self._history) and all(meta["id"] != each["id"] for each in self._metas)

    def add(self, line: Json) -> None:
        payload = line.get("payload") or {}
        match line["type"], payload.get("type"):
            case "session_meta", _:
                self._metas.append(payload | {"id": str(payload["id"])})
            case "turn_context", _:
                self._model = str(payload.get("model") or self._model)
            case "response_item", kind if kind != "ghost_snapshot":
                self._add_item(payload, seconds(line["timestamp"]))
            case "event_msg", "task_started":
                self._time = seconds(line["timestamp"])
            case "event_msg", "token_count" if payload.get("info"):
                self._count(payload["info"])
            case "event_msg", "thread_rolled_back":
                asked = [at for at, item in enumerate(self._history) if _is_typed(item)]
                if undone := asked[max(0, len(asked) - payload["num_turns"]) :]:
                    del self._history[undone[0] :]
            case "compacted", _:
                self._compact(payload)

    def call_for(self, reply: _Reply) -> Call:
        own, root = (self._metas[0], self._metas[-1]) if self._metas else ({}, {})
        body: Json = {"model": reply.model, "input": reply.sent, "store": False}
        if any(item["type"] == "additional_tools" for item in reply.sent):
            body["tools"] = []  # the instructions are then among the items too
        elif instructions := (own.get("base_instructions") or {}).get("text"):
            body["instructions"] = instructions
        source = own.get("thread_source") or "user"
        about = json.dumps({"request_kind": reply.kind, "thread_source": source})
        said = assistants(reply.items)
        return Call(
            key=(root.get("id"), reply.billed, json.dumps(reply.items)),
            stretch=f"{own.get('id')} {reply.stretch}",
            time=reply.time,
            format="responses",
            body=body,
            reply=assistant(said.text, [(c.id, c.name, c.arguments) for c in said.tool_calls]),
            billed=reply.billed,
            headers={"thread-id": own.get("id", ""), "x-codex-turn-metadata": about},
        )

    def _add_item(self, item: Json, time: float) -> None:
        kind = item["type"]
        if kind == "message" and not all(map(is_part, item["content"])):
            raise ValueError
        if item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call"):
            if self._open is None:
                sent, asked_at = list(self._history), self._time or time
                self._open = _Reply(sent, asked_at, self._model, self._stretch, self._early)
                self.replies.append(self._open)
                self._unclaimed, self._early = None if self._early else self._open, None
            self._open.items.append(item)
        else:
            self._open, self._time = None, time
            if kind == "message":  # the reply was interrupted, and will get no count
                self._unclaimed = None
        self._history.append(item)

    def _count(self, info: Json) -> None:
        used, total = info["last_token_usage"], info["total_token_usage"]
        if total == self._total or not used["input_tokens"]:
            return
        billed = Billed.of(
            prompt=used["input_tokens"],
            cached=used.get("cached_input_tokens"),
            written=used.get("cache_write_input_tokens"),
            output=used.get("output_tokens"),
        )
        self._set_aside()
        if self._unclaimed:
            self._unclaimed.billed = billed
        else:
            self._early = billed
        self._open, self._unclaimed, self._total = None, None, total

    def _set_aside(self) -> None:
        if self._early:
            self._log.asides[json.dumps(self._total), self._early] = self._early
        self._early = None

    def _compact(self, payload: Json) -> None:
        summary, last = payload.get("message") or "", self.replies[-1:]
        for reply in last:
            if (text := assistants(reply.items).text) and summary.endswith(text):
                reply.kind = "compaction"
        kept = payload.get("replacement_history")
        if kept is None:
            told: Json = {"type": "message", "role": "user"}
            told |= {"content": [{"type": "input_text", "text": summary}]}
            kept = [*filter(_is_typed, self._history), told]
        self._history, self._stretch = list(kept), self._stretch + 1
        self._open = self._unclaimed = None
        self._set_aside()


def _is_typed(item: Json) -> bool:
    """By the person. Codex's own user messages open with a tag or a heading."""
    own = ("<", "# AGENTS.md")
    return item.get("role") == "user" and not text_of(item["content"]).startswith(own)
