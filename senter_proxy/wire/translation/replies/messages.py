"""Messages replies, as pieces."""

from collections.abc import Iterator

from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable, parse_object, serialise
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

_READ, _WRITTEN = "cache_read_input_tokens", "cache_creation_input_tokens"
_STOP_REASONS = {"length": "max_tokens", "content_filter": "refusal", "tool_calls": "tool_use"}
_FINISHES = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}


class MessagesReader(Reader):
    def __init__(self, left_out: LeftOut) -> None:
        super().__init__(left_out)
        self._blocks: dict[int, Json] = {}
        self._used: Json = {}
        self._stop_reason = ""

    def whole(self, body: Json) -> Iterator[Piece]:
        self._note(body, has_ended=True)
        for block in body["content"]:
            yield from _words_in(block)
            yield from self._closed(block)

    def streamed(self, event: Json) -> Iterator[Piece]:
        match event.get("type"):
            case "message_start":
                self._note(event["message"])
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
                yield from _words_in(event["content_block"])
            case "content_block_delta":
                block, delta = self._blocks[event["index"]], event["delta"]
                for key in delta.keys() & {"thinking", "signature", "partial_json"}:
                    block[key] = (block.get(key) or "") + delta[key]
                yield from _words_in(delta)
            case "content_block_stop":
                yield from self._closed(self._blocks.pop(event["index"]))
            case "message_delta":
                self._note(event["delta"] | {"usage": event.get("usage")})
            case "message_stop":
                self._note({}, has_ended=True)

    def held(self) -> Iterator[Piece]:
        for block in self._blocks.values():
            yield from self._closed(block)

    def _closed(self, block: Json) -> Iterator[Piece]:
        if block["type"] == "tool_use":
            arguments = block.get("partial_json") or serialise(block.get("input") or {}).decode()
            yield Call(block["id"], block["name"], arguments)
        elif block["type"] not in ("text", "thinking", "redacted_thinking"):
            self._left_out.add(f"reply.{named(block['type'])}")
        elif block.get("signature") or block.get("data"):
            yield Signature(packed("messages", block))

    def _note(self, message: Json, has_ended: bool = False) -> None:
        outcome, used = self.outcome, self._used
        outcome.model = message.get("model") or outcome.model
        self._stop_reason = message.get("stop_reason") or self._stop_reason
        if has_ended:
            outcome.finish = _FINISHES.get(self._stop_reason, "stop")
        used |= {k: n for k, n in (message.get("usage") or {}).items() if n or k not in used}
        if used:
            prompt = sum(used.get(key) or 0 for key in ("input_tokens", _READ, _WRITTEN))
            thought = (used.get("output_tokens_details") or {}).get("thinking_tokens") or 0
            output, written = used.get("output_tokens") or 0, used.get(_WRITTEN) or 0
            outcome.usage = Usage(prompt, output, used.get(_READ), written, thought)


def _words_in(block: Json) -> Iterator[Piece]:
    if block.get("thinking"):
        yield Thought(block["thinking"])
    if block.get("text"):
        yield Text(block["text"])


class MessagesWriter(Writer):
    def __init__(self, request: Json, outcome: Outcome) -> None:
        super().__init__(request, outcome)
        self._blocks: list[Json] = []
        self._open: str | None = None  # the type of the last block, while it may grow

    def opening(self) -> list[Json]:
        message: Json = self.whole() | {"content": [], "stop_reason": None}
        return [{"type": "message_start", "message": message}]

    def events(self, piece: Piece) -> list[Json]:
        thinking = {"type": "thinking", "thinking": "", "signature": ""}
        match piece:
            case Text(text):
                return self._grown({"type": "text", "text": ""}, "text", text)
            case Thought(text):
                return self._grown(thinking, "thinking", text)
            case Signature(signature):
                return self._grown(thinking, "signature", signature) + self._closed()
            case Call():
                empty = {"type": "tool_use", "id": piece.id, "name": piece.name, "input": {}}
                events = self._opened(empty)
                given = self._blocks[-1]["input"] = self._input_of(piece)
                delta = {"type": "input_json_delta", "partial_json": serialise(given).decode()}
                return [*events, self._of_block("delta", delta=delta), *self._closed()]

    def ending(self) -> list[Json]:
        message = self.whole()
        stop = {key: message[key] for key in ("stop_reason", "stop_sequence")}
        last = {"type": "message_delta", "delta": stop, "usage": message["usage"]}
        return [*self._closed(), last, {"type": "message_stop"}]

    def whole(self) -> Json:
        outcome, used = self._outcome, self._outcome.usage or Usage()
        fresh = max(0, used.prompt - (used.cached or 0) - used.written)
        cache = {_READ: used.cached, _WRITTEN: used.written} if used.cached is not None else {}
        return {
            "id": f"msg_{outcome.id}",
            "type": "message",
            "role": "assistant",
            "model": outcome.model,
            "content": self._blocks,
            "stop_reason": _STOP_REASONS.get(outcome.finish_reason, "end_turn"),
            "stop_sequence": None,
            "usage": {"input_tokens": fresh, "output_tokens": used.output} | cache,
        }

    def failure(self, error: Json) -> list[Json]:
        return [{"type": "error", "error": error}]

    def _input_of(self, call: Call) -> Json:
        try:
            return parse_object(call.arguments or "{}")
        except Unreadable:  # an empty input might be run as if it were meant
            return {"invalid_json": call.arguments}

    def _grown(self, empty: Json, key: str, text: str) -> list[Json]:
        events = [] if self._open == empty["type"] else self._opened(empty)
        self._blocks[-1][key] += text
        return [*events, self._of_block("delta", delta={"type": f"{key}_delta", key: text})]

    def _opened(self, empty: Json) -> list[Json]:
        events = self._closed()
        self._blocks.append(dict(empty))
        self._open = empty["type"]
        return [*events, self._of_block("start", content_block=empty)]

    def _closed(self) -> list[Json]:
        was_open, self._open = self._open, None
        return [self._of_block("stop")] if was_open else []

    def _of_block(self, kind: str, **fields: Json) -> Json:
        return {"type": f"content_block_{kind}", "index": len(self._blocks) - 1} | fields
