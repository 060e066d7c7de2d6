"""Making one chat-completions reply of several rounds, without the calls of some tools."""

from collections.abc import Collection, Sequence
from typing import ClassVar

from senter_proxy.turn import Json, ToolCall
from senter_proxy.wire import sse
from senter_proxy.wire.chat.chat_editing import first_choice, joined, message_in, unknown_in
from senter_proxy.wire.chat.chat_reply import CallInParts, add_fragment, assemble, summed
from senter_proxy.wire.chat.hidden_rounds import round_of
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object
from senter_proxy.wire.hiding import CallFilter, Cleaner, Results, Round


def one_completion(rounds: Sequence[Json], hidden: Collection[str]) -> Json:
    messages = [message_in([each]) for each in rounds]
    calls = first_choice(rounds[-1])["message"].get("tool_calls") or []
    theirs = [call for call in calls if (call.get("function") or {}).get("name") not in hidden]
    if theirs:  # Gemini signs the first call alone, and wants the first that it is sent signed
        theirs[0] = unknown_in(calls[0]) | theirs[0]
    said: Json = {}
    message: Json = {}
    for each in messages:
        message |= each
        said = joined(said, {key: each.get(key) for key in ("content", "reasoning_content")})
    choice = first_choice(rounds[-1])
    message = choice["message"] | message | said | {"tool_calls": theirs}
    if not theirs:
        del message["tool_calls"]
    choice = choice | {"message": message, "finish_reason": _finish(choice, bool(theirs))}
    return rounds[-1] | {"id": rounds[0].get("id"), "choices": [choice]}


def _finish(choice: Json, has_calls: bool) -> str | None:
    reason: str | None = choice.get("finish_reason")
    return "stop" if reason == "tool_calls" and not has_calls else reason


class ToolFilter(CallFilter):
    no_more_calls: ClassVar[Json] = {"tool_choice": "none"}

    def __init__(self, hidden: Collection[str]) -> None:
        super().__init__(hidden)
        self._id: str | None = None
        self._used: list[Json] = []
        self.chunks: list[Json] = []
        self.begin_round()

    def begin_round(self) -> None:
        self._used += self._usage()
        self.chunks, self.ended = [], False
        self._calls: list[CallInParts] = []
        self._closing: list[Json] = []
        self._signature: Json = {}

    def passing(self, frame: sse.Frame) -> list[sse.Frame]:
        if frame.data is None or not frame.data.strip():
            return [frame]
        if frame.data == "[DONE]":
            self.ended = True
            return [] if self.altered else [frame]
        chunk = parse_object(frame.data)
        if chunk.get("error"):
            return [frame]
        self.chunks.append(chunk)
        try:
            shown = self._without_hidden(chunk)
        except (*OTHER_SHAPE, ValueError):
            raise Unreadable from None
        return list(map(sse.frame, shown)) if self.altered else [frame]

    def ending(self) -> list[sse.Frame]:
        has_calls = any(call.name not in self._hidden for call in self._calls)
        used, frames = summed(self._counted(self._used + self._usage())), []
        for chunk in self._closing:
            choices = [c | {"finish_reason": _finish(c, has_calls)} for c in chunk["choices"]]
            usage = {"usage": used} if chunk.get("usage") else {}
            frames.append(sse.frame(chunk | {"choices": choices} | usage))
        return [*frames, *[sse.Frame(sse.DONE, "[DONE]")] * self.ended]

    def one_reply(self, rounds: Sequence[Json]) -> Json:
        used = self._counted([e["usage"] for e in rounds if isinstance(e.get("usage"), dict)])
        return one_completion(rounds, self._hidden) | {"usage": summed(used) or None}

    def calls_in(self, chunks: Sequence[Json]) -> Sequence[ToolCall]:
        return assemble(chunks, ended=True).tool_calls

    def round_of(self, chunks: Sequence[Json], results: Results, clean: Cleaner) -> Round:
        return round_of(message_in(chunks), self._hidden, results, clean)

    def _usage(self) -> list[Json]:
        return [each["usage"] for each in self.chunks if isinstance(each.get("usage"), dict)][-1:]

    def _without_hidden(self, chunk: Json) -> list[Json]:
        is_first, self._id = not self._id, self._id or chunk.get("id")
        choice = first_choice(chunk)
        delta = dict(choice.get("delta") or {})
        if shown := list(filter(None, map(self._shown, delta.pop("tool_calls", None) or ()))):
            delta["tool_calls"] = shown
        if not is_first:
            delta.pop("role", None)  # SDKs would join it to the first round's
        chunk = chunk | {"id": self._id}
        if self.altered and (choice.get("finish_reason") or chunk.get("usage")):
            self._closing.append(chunk | {"choices": [choice | {"delta": {}}] if choice else []})
        if not any(delta.values()):
            return []
        choices = [choice | {"delta": delta, "finish_reason": None}]
        return [chunk | {"choices": choices, "usage": None}]

    def _shown(self, fragment: Json) -> Json | None:
        call = add_fragment(self._calls, fragment)
        if call.name in self._hidden:
            self.altered = True
            self._signature |= unknown_in(fragment) if call is self._calls[0] else {}
            return None
        shown = [each for each in self._calls if each.name not in self._hidden]
        signature, self._signature = self._signature, {}
        return signature | fragment | {"index": shown.index(call)}
