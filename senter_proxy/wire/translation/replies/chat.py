"""Chat-completions replies, as pieces."""

import secrets
from collections.abc import Iterator

from senter_proxy.turn import Json
from senter_proxy.wire.chat.chat_editing import first_choice, joined
from senter_proxy.wire.chat.chat_reply import CallInParts, add_fragment, delta_of, text_in
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.translation.losses import LeftOut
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
from senter_proxy.wire.writer import cache_use, usage

SIGNED = ("reasoning_details", "thinking_blocks")
ON_A_CALL = "extra_content"  # where Gemini puts its signature
_READ = ("role", "content", "refusal", "reasoning", "reasoning_content", "tool_calls", *SIGNED)
_FINISHES = {"length": "length", "model_length": "length", "content_filter": "content_filter"}


class ChatReader(Reader):
    def __init__(self, left_out: LeftOut) -> None:
        super().__init__(left_out)
        self._calls: list[CallInParts] = []
        self._on_calls: dict[CallInParts, Json] = {}
        self._details: Json = {}
        self._has_text = False

    def whole(self, body: Json) -> Iterator[Piece]:
        if not body["choices"]:
            raise Unreadable
        return self.streamed(body)

    def streamed(self, event: Json) -> Iterator[Piece]:
        choice = first_choice(event)
        self._note(event, choice)
        delta = delta_of(choice)
        self._left_out.all_but(_READ, delta, "reply.")
        self._details = joined(self._details, {key: delta.get(key) for key in SIGNED})
        if thought := delta.get("reasoning_content") or delta.get("reasoning"):
            yield Thought(thought)
        if text := text_in(delta.get("content")) or delta.get("refusal"):
            yield from () if self._has_text else self._signature()
            self._has_text = True
            yield Text(text)
        for fragment in delta.get("tool_calls") or ():
            call = add_fragment(self._calls, fragment)
            if fragment.get(ON_A_CALL):
                self._on_calls[call] = fragment[ON_A_CALL]

    def held(self) -> Iterator[Piece]:
        if self._calls:  # else it is not needed, and clients take the last block for the answer
            yield from self._signature()
        for call in self._calls:
            yield Call(call.id or f"call_{secrets.token_hex(12)}", call.name, call.arguments)

    def _signature(self) -> Iterator[Signature]:
        blocks = (block for each in self._details.values() for block in each)
        if self._on_calls or any(b.get("signature") or b.get("data") for b in blocks):
            on_calls = [self._on_calls.get(call) for call in self._calls]
            yield Signature(packed("chat", self._details | {ON_A_CALL: on_calls}))
            self._details, self._on_calls = {}, {}

    def _note(self, event: Json, choice: Json) -> None:
        outcome = self.outcome
        outcome.model = event.get("model") or outcome.model
        if choice.get("finish_reason"):
            outcome.finish = _FINISHES.get(choice["finish_reason"], "stop")
        if used := event.get("usage"):
            thought = (used.get("completion_tokens_details") or {}).get("reasoning_tokens")
            counts = used.get("prompt_tokens") or 0, used.get("completion_tokens") or 0
            outcome.usage = Usage(*counts, *cache_use(used), thought or 0)


class ChatWriter(Writer):
    def __init__(self, request: Json, outcome: Outcome) -> None:
        super().__init__(request, outcome)
        self._message: Json = {"role": "assistant", "content": None}

    def opening(self) -> list[Json]:
        return [self._chunk({"role": "assistant", "content": ""})]

    def events(self, piece: Piece) -> list[Json]:
        if isinstance(piece, Text | Thought):
            key = "content" if isinstance(piece, Text) else "reasoning_content"
            self._message[key] = (self._message.get(key) or "") + piece.text
            return [self._chunk({key: piece.text})]
        if isinstance(piece, Call):
            key, entry = "tool_calls", _call(piece)
        else:
            key, entry = "reasoning_details", {"type": "reasoning.encrypted", "data": piece.packed}
        entries = self._message.setdefault(key, [])
        entries.append(entry)
        return [self._chunk({key: [entry | {"index": len(entries) - 1}]})]

    def ending(self) -> list[Json]:
        last, used = self._chunk({}, self._outcome.finish_reason), self._usage()
        if used and (self._request.get("stream_options") or {}).get("include_usage"):
            return [last, last | {"choices": []} | used]
        # Budgets need it, and a client that did not ask may not expect a chunk without choices.
        return [last | used]

    def whole(self) -> Json:
        message = self._message
        if message["content"] is None and "tool_calls" not in message:
            message["content"] = ""
        choice = {"index": 0, "message": message, "finish_reason": self._outcome.finish_reason}
        return self._envelope("chat.completion", choice) | self._usage()

    def failure(self, error: Json) -> list[Json]:
        return [{"error": error}]

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._envelope("chat.completion.chunk", choice)

    def _envelope(self, kind: str, choice: Json) -> Json:
        outcome = self._outcome
        head = {"id": f"chatcmpl-{outcome.id}", "object": kind, "created": outcome.created}
        return head | {"model": outcome.model, "choices": [choice]}

    def _usage(self) -> Json:
        if not (used := self._outcome.usage):
            return {}
        details = {"completion_tokens_details": {"reasoning_tokens": used.reasoning}}
        cached = used.cached or 0 if used.written else used.cached
        return {"usage": usage(used.prompt, used.output, cached, used.written) | details}


def _call(call: Call) -> Json:
    kind, key = ("custom", "input") if call.is_custom else ("function", "arguments")
    return {"id": call.id, "type": kind, kind: {"name": call.name, key: call.arguments}}
