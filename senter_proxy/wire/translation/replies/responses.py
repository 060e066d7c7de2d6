"""Responses replies, as pieces."""

import itertools
from collections.abc import Iterator

from senter_proxy.turn import Json
from senter_proxy.wire.responses.response_ids import ITEM
from senter_proxy.wire.responses.responses_reply import ECHOED, message_item
from senter_proxy.wire.translation.losses import LeftOut, named
from senter_proxy.wire.translation.replies.pieces import (
    Call,
    Outcome,
    Piece,
    Reader,
    Signature,
    Text,
    Thought,
    Usage,
    Writer,
)
from senter_proxy.wire.translation.signatures import packed

_CUT_BY = {"length": "max_output_tokens", "content_filter": "content_filter"}
_KEPT_OF_REASONING = ("type", "id", "summary", "encrypted_content")
# For an item's type: the names of its events for a part and for text, and the key of its index.
_STREAMED_AS = {
    "message": ("content_part", "output_text", "content_index"),
    "reasoning": ("reasoning_summary_part", "reasoning_summary_text", "summary_index"),
}


class ResponsesReader(Reader):
    def __init__(self, left_out: LeftOut) -> None:
        super().__init__(left_out)
        self._has_deltas = self._has_items = False

    def whole(self, body: Json) -> Iterator[Piece]:
        outcome = self.outcome
        outcome.model, outcome.finish = body.get("model") or outcome.model, "stop"
        if body.get("status") == "incomplete":
            reason = (body.get("incomplete_details") or {}).get("reason")
            outcome.finish = "content_filter" if reason == "content_filter" else "length"
        if used := body.get("usage"):
            cache = used.get("input_tokens_details") or {}
            thought = (used.get("output_tokens_details") or {}).get("reasoning_tokens") or 0
            counts = used["input_tokens"], used["output_tokens"], cache.get("cached_tokens")
            outcome.usage = Usage(*counts, cache.get("cache_write_tokens") or 0, thought)
        for item in () if self._has_items else body["output"]:
            yield from self._closed(item)

    def streamed(self, event: Json) -> Iterator[Piece]:
        match kind := event.get("type", "").removeprefix("response."):
            case "created":
                self.outcome.model = event["response"].get("model") or self.outcome.model
            case "output_text.delta" | "refusal.delta" if event["delta"]:
                self._has_deltas = True
                yield Text(event["delta"])
            case "reasoning_summary_text.delta" | "reasoning_text.delta" if event["delta"]:
                self._has_deltas = True
                yield Thought(event["delta"])
            case "output_item.done":
                yield from self._closed(event["item"])
                self._has_deltas, self._has_items = False, True
            case "completed" | "incomplete":
                yield from self.whole({"status": kind} | event["response"])

    def _closed(self, item: Json) -> Iterator[Piece]:
        kind = item["type"]
        if kind == "function_call":
            yield Call(item["call_id"], item["name"], item["arguments"])
        elif kind not in _STREAMED_AS:
            self._left_out.add(f"reply.{named(kind)}")
        elif not self._has_deltas:
            for part in item.get("summary") or item.get("content") or ():
                if text := part.get("text") or part.get("refusal"):
                    yield Text(text) if kind == "message" else Thought(text)
        if kind == "reasoning" and item.get("encrypted_content"):
            yield Signature(packed("responses", {key: item.get(key) for key in _KEPT_OF_REASONING}))


class ResponsesWriter(Writer):
    def __init__(self, request: Json, outcome: Outcome) -> None:
        super().__init__(request, outcome)
        self._items: list[Json] = []
        self._open: Json | None = None  # the last item, while it may grow
        self._part: Json | None = None
        self._numbers = itertools.count()

    def opening(self) -> list[Json]:
        response = self._response("in_progress")
        return [self._event(kind, response=response) for kind in ("created", "in_progress")]

    def events(self, piece: Piece) -> list[Json]:
        stem = f"{self._outcome.id}{len(self._items)}"
        if isinstance(piece, Call):
            return self._called(piece, stem)
        # With the prefix of our own answers, a message loses its id before any upstream sees it.
        empty = message_item(ITEM + stem, None, "in_progress")
        if not isinstance(piece, Text):
            empty = {"id": f"rs_{stem}", "type": "reasoning", "summary": []}
        events = [] if self._open and self._open["type"] == empty["type"] else self._opened(empty)
        if isinstance(piece, Signature):
            self._items[-1]["encrypted_content"] = piece.packed
            return events + self._closed()
        return events + self._grown(piece.text)

    def ending(self) -> list[Json]:
        events, response = self._closed(), self.whole()
        return [*events, self._event(response["status"], response=response)]

    def whole(self) -> Json:
        self._closed()
        cut_by = _CUT_BY.get(self._outcome.finish_reason)
        response = self._response("incomplete" if cut_by else "completed")
        response |= {"output": self._items, "incomplete_details": cut_by and {"reason": cut_by}}
        if used := self._outcome.usage:
            cache = {"cached_tokens": used.cached or 0, "cache_write_tokens": used.written}
            response["usage"] = {
                "input_tokens": used.prompt,
                "input_tokens_details": cache,
                "output_tokens": used.output,
                "output_tokens_details": {"reasoning_tokens": used.reasoning},
                "total_tokens": used.prompt + used.output,
            }
        return response

    def failure(self, error: Json) -> list[Json]:
        """The SDK raises at the first of these events, and Codex reads the second."""
        code = "server_error" if error["code"] == "upstream_error" else str(error["code"])
        reason = {"code": code, "message": error["message"]}
        first = self._event("error", error=error, param=None, **reason) | {"type": "error"}
        return [first, self._event("failed", response=self._response("failed") | {"error": reason})]

    def _called(self, call: Call, stem: str) -> list[Json]:
        kind, prefix, key = "function_call", "fc", "arguments"
        if call.is_custom:
            kind, prefix, key = "custom_tool_call", "ctc", "input"
        item = {"id": f"{prefix}_{stem}", "type": kind, "call_id": call.id, "name": call.name}
        item |= {"namespace": call.namespace} if call.namespace else {}
        events = self._opened(item | {key: "", "status": "in_progress"})
        self._items[-1][key] = call.arguments
        events.append(self._of_item(f"{kind}_{key}.delta", delta=call.arguments))
        events.append(self._of_item(f"{kind}_{key}.done", name=call.name, **{key: call.arguments}))
        return events + self._closed()

    def _grown(self, text: str) -> list[Json]:
        item, events = self._items[-1], []
        of_part, of_text, _ = _STREAMED_AS[item["type"]]
        if self._part is None:
            if item["type"] == "message":
                [self._part] = item["content"] = message_item("", "")["content"]
            else:
                [self._part] = item["summary"] = [{"type": "summary_text", "text": ""}]
            events.append(self._of_item(f"{of_part}.added", part=dict(self._part)))
        self._part["text"] += text
        return [*events, self._of_item(f"{of_text}.delta", delta=text)]

    def _opened(self, empty: Json) -> list[Json]:
        events = self._closed()
        self._open = dict(empty)
        self._items.append(self._open)
        return [*events, self._of_item("output_item.added", item=empty)]

    def _closed(self) -> list[Json]:
        item, part, events = self._open, self._part, []
        self._open = self._part = None
        if item and part:
            of_part, of_text, _ = _STREAMED_AS[item["type"]]
            events.append(self._of_item(f"{of_text}.done", text=part["text"]))
            events.append(self._of_item(f"{of_part}.done", part=part))
        if item:
            item |= {"status": "completed"} if "status" in item else {}
            events.append(self._of_item("output_item.done", item=item))
        return events

    def _response(self, status: str) -> Json:
        outcome, sent = self._outcome, self._request
        head = {"id": f"resp_{outcome.id}", "object": "response", "created_at": outcome.created}
        state: Json = {"model": outcome.model, "status": status, "output": [], "store": False}
        echoed = {
            key: usual if sent.get(key) is None else sent[key] for key, usual in ECHOED.items()
        }
        return head | state | dict.fromkeys(("error", "incomplete_details", "usage")) | echoed

    def _of_item(self, kind: str, **fields: object) -> Json:
        item = self._items[-1]
        if "item" not in fields:
            fields |= {"item_id": item["id"]}
            fields |= {_STREAMED_AS[item["type"]][2]: 0} if item["type"] in _STREAMED_AS else {}
            fields |= {"logprobs": []} if kind.startswith("output_text") else {}
        return self._event(kind, output_index=len(self._items) - 1, **fields)

    def _event(self, kind: str, **fields: object) -> Json:
        return {"type": f"response.{kind}", "sequence_number": next(self._numbers)} | fields
