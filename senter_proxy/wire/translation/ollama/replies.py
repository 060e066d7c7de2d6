"""Ollama's replies, as pieces."""

import secrets
from collections.abc import Iterator

from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable, parse_object
from senter_proxy.wire.formats import OLLAMA
from senter_proxy.wire.ollama import ollama_reply
from senter_proxy.wire.ollama.ollama_request import arguments_of
from senter_proxy.wire.translation.replies.pieces import (
    Call,
    Outcome,
    Piece,
    Reader,
    Text,
    Thought,
    Usage,
    Writer,
)
from senter_proxy.wire.writer import cache_use, usage


class OllamaReader(Reader):
    def whole(self, body: Json) -> Iterator[Piece]:
        if "message" not in body:
            raise Unreadable
        return self.streamed(body)

    def streamed(self, event: Json) -> Iterator[Piece]:
        message, outcome = event.get("message") or {}, self.outcome
        self._left_out.all_but(("role", "content", "thinking", "tool_calls"), message, "reply.")
        outcome.model = event.get("model") or outcome.model
        outcome.finish = ollama_reply.finish_reason(event, has_calls=False)
        if used := ollama_reply.usage_in(event):
            counts = used["prompt_tokens"], used["completion_tokens"]
            outcome.usage = Usage(*counts, *cache_use(used))
        if message.get("thinking"):
            yield Thought(message["thinking"])
        if message.get("content"):
            yield Text(message["content"])
        for call in message.get("tool_calls") or ():
            call_id = call.get("id") or f"call_{secrets.token_hex(12)}"
            yield Call(call_id, call["function"]["name"], arguments_of(call))


class OllamaWriter(Writer):
    """A signature is not given, since Ollama's clients have no field to send it back in."""

    def __init__(self, request: Json, outcome: Outcome) -> None:
        super().__init__(request, outcome)
        self._pieces = ollama_reply.Pieces(request.get("model") or "")
        self._said = {"content": "", "thinking": ""}
        self._calls: list[Call] = []

    def opening(self) -> list[Json]:
        return []

    def events(self, piece: Piece) -> list[Json]:
        if isinstance(piece, Call):
            self._calls.append(piece)
        if not isinstance(piece, Text | Thought):
            return []
        key = "content" if isinstance(piece, Text) else "thinking"
        self._said[key] += piece.text
        return [self._pieces.saying({key: piece.text})]

    def ending(self) -> list[Json]:
        calls = list(self._whole_calls())
        return [self._pieces.saying({"tool_calls": calls})] * bool(calls) + [self._last({})]

    def whole(self) -> Json:
        self._pieces.untimed()
        return self._last(self._said | {"tool_calls": list(self._whole_calls())})

    def failure(self, error: Json) -> list[Json]:
        return [OLLAMA.passed_error(error)]

    def _whole_calls(self) -> Iterator[Json]:
        """Arguments are an object here, so a call that the length limit cut off has no form."""
        for index, call in enumerate(self._calls):
            try:
                arguments = parse_object(call.arguments or "{}")
            except Unreadable:
                if self._outcome.finish != "length":
                    raise
                continue
            function = {"index": index, "name": call.name, "arguments": arguments}
            yield {"id": call.id, "function": function}

    def _last(self, message: Json) -> Json:
        counts = None
        if used := self._outcome.usage:
            cached = used.cached or 0 if used.written else used.cached
            counts = usage(used.prompt, used.output, cached, used.written)
        return self._pieces.last(message, self._outcome.finish, counts)
