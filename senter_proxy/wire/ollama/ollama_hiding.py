"""Making one Ollama reply of several rounds, without the calls of some tools."""

from collections.abc import Collection, Sequence

from senter_proxy.turn import Json, ToolCall
from senter_proxy.wire.chat.hidden_rounds import round_of
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object
from senter_proxy.wire.framing import Frame
from senter_proxy.wire.hiding import CallFilter, Cleaner, Results, Round
from senter_proxy.wire.ollama import ollama_reply, ollama_request
from senter_proxy.wire.ollama.json_lines import JsonLines

_SILENT = {"role": "assistant", "content": ""}


class OllamaFilter(CallFilter):
    def __init__(self, hidden: Collection[str]) -> None:
        super().__init__(hidden)
        self._endings: list[Json] = []
        self.begin_round()

    def begin_round(self) -> None:
        self.chunks, self.ended = [], False

    def passing(self, frame: Frame) -> list[Frame]:
        if frame.data is None or (piece := parse_object(frame.data)).get("error"):
            return [frame]
        self.chunks.append(piece)
        self.ended = bool(piece.get("done"))
        self.altered |= any(call.name in self._hidden for call in self.calls_in([piece]))
        if not self.altered:
            return [frame]
        self._endings += [piece] * self.ended
        message = self._shown(piece.get("message") or {})
        if not any(value for key, value in message.items() if key != "role"):
            return []
        envelope = {key: piece.get(key) for key in ("model", "created_at")}
        return [JsonLines().frame(envelope | {"message": message, "done": False})]

    def ending(self) -> list[Frame]:
        if not self.ended:
            raise Unreadable
        return [JsonLines().frame(_summed(self._endings) | {"message": _SILENT})]

    def one_reply(self, rounds: Sequence[Json]) -> Json:
        whole = ollama_reply.assembled(rounds)
        thinking = {"thinking": whole.reasoning} if whole.reasoning else {}
        message = self._shown(rounds[-1]["message"]) | {"content": whole.text} | thinking
        return _summed(rounds) | {"message": message}

    def calls_in(self, chunks: Sequence[Json]) -> Sequence[ToolCall]:
        try:
            return ollama_reply.assembled(chunks).tool_calls
        except OTHER_SHAPE:
            raise Unreadable from None

    def round_of(self, chunks: Sequence[Json], results: Results, clean: Cleaner) -> Round:
        reply = ollama_reply.assembled(chunks)
        functions = ({"name": c.name, "arguments": c.arguments} for c in reply.tool_calls)
        message = {
            "role": "assistant",
            "content": reply.text,
            "reasoning_content": reply.reasoning,
            "tool_calls": [{"function": each} for each in functions],
        }
        as_chat = round_of(message, self._hidden, results, clean)
        return Round(*map(ollama_request.from_chat_items, as_chat))

    def _shown(self, message: Json) -> Json:
        calls = message.get("tool_calls") or ()
        theirs = [call for call in calls if call["function"]["name"] not in self._hidden]
        rest = {key: value for key, value in message.items() if key != "tool_calls"}
        return rest | ({"tool_calls": theirs} if theirs else {})


def _summed(endings: Sequence[Json]) -> Json:
    """The last, with the counts and durations of all."""
    totals: Json = {}
    for ending in endings:
        for key, value in ending.items():
            if key.endswith(("_count", "_duration")) and isinstance(value, int):
                totals[key] = totals.get(key, 0) + value
    return endings[-1] | totals
