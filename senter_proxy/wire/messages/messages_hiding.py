"""Making one Messages reply of several rounds, without the calls of some tools."""

from collections.abc import Collection, Sequence
from typing import ClassVar

from senter_proxy.language.secrets import masked
from senter_proxy.turn import Json, ToolCall
from senter_proxy.wire import sse
from senter_proxy.wire.chat.chat_reply import summed
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object
from senter_proxy.wire.contents import parts_of
from senter_proxy.wire.hiding import CallFilter, Cleaner, Results, Round, cleaned
from senter_proxy.wire.messages.messages_reply import assembled
from senter_proxy.wire.messages.messages_request import calls_in


class MessagesFilter(CallFilter):
    no_more_calls: ClassVar[Json] = {"tool_choice": {"type": "none"}}

    def __init__(self, hidden: Collection[str]) -> None:
        super().__init__(hidden)
        self._earlier: list[Json] = []
        self._shown = 0  # blocks
        self.chunks: list[Json] = []
        self.begin_round()

    def begin_round(self) -> None:
        self._earlier += [_message(self.chunks)] if self.chunks else []
        self.chunks, self.ended = [], False
        self._places: dict[int, int] = {}  # the client's index for each block that it is shown

    def passing(self, frame: sse.Frame) -> list[sse.Frame]:
        event = parse_object(frame.data) if frame.data and frame.data.strip() else {}
        if (kind := event.get("type")) in (None, "ping", "error"):
            return [frame]
        self.chunks.append(event)
        self.ended = kind == "message_stop"
        if kind == "content_block_start":
            if self._is_hidden(event["content_block"]):
                self.altered = True
            else:
                self._places[event["index"]], self._shown = self._shown, self._shown + 1
        if not self.altered:
            return [frame]
        place = self._places.get(event.get("index", -1))
        return [] if place is None else [sse.frame(event | {"index": place})]

    def ending(self) -> list[sse.Frame]:
        last = next((e for e in reversed(self.chunks) if e["type"] == "message_delta"), None)
        if last is None or not self.ended:
            raise Unreadable
        whole = self.one_reply([*self._earlier, _message(self.chunks)])
        delta = last["delta"] | {"stop_reason": whole["stop_reason"]}
        closing = last | {"delta": delta, "usage": whole["usage"]}
        return [sse.frame(closing), sse.frame(self.chunks[-1])]

    def one_reply(self, rounds: Sequence[Json]) -> Json:
        *earlier, last = rounds
        content = [b for each in earlier for b in each["content"] if b["type"] != "tool_use"]
        content += [block for block in last["content"] if not self._is_hidden(block)]
        is_over = last["stop_reason"] == "tool_use" and not calls_in(content)
        return last | {
            "id": rounds[0].get("id"),
            "content": content,
            "stop_reason": "end_turn" if is_over else last["stop_reason"],
            "usage": summed(self._counted([each.get("usage") or {} for each in rounds])),
        }

    def calls_in(self, chunks: Sequence[Json]) -> Sequence[ToolCall]:
        try:
            return calls_in(_message(chunks)["content"])
        except OTHER_SHAPE:
            raise Unreadable from None

    def round_of(self, chunks: Sequence[Json], results: Results, clean: Cleaner) -> Round:
        blocks = _message(chunks)["content"]
        last = max(at for at, block in enumerate(blocks) if self._is_hidden(block))
        said = [
            _cleaned(block, clean)
            for block in blocks[: last + 1]
            if block["type"] != "tool_use" or self._is_hidden(block)
        ]
        stored = [block for block in said if cleaned(block, clean) == block]
        given = [
            {"type": "tool_result", "tool_use_id": c.id, "content": text} for c, text in results
        ]
        answer = {"role": "user", "content": given}
        return Round(*([{"role": "assistant", "content": each}, answer] for each in (said, stored)))

    def _is_hidden(self, block: Json) -> bool:
        return block.get("type") == "tool_use" and block.get("name") in self._hidden


def after_rounds(item: Json, rounds: Sequence[Json]) -> Json:
    said = (block for each in rounds if each["role"] == "assistant" for block in each["content"])
    earlier, blocks = list(map(_identity, said)), list(parts_of(item.get("content")))
    while len(blocks) > 1 and _identity(blocks[0]) in earlier:
        earlier.remove(_identity(blocks.pop(0)))
    return item if len(blocks) == len(parts_of(item.get("content"))) else item | {"content": blocks}


def _identity(block: Json) -> object:
    """Clients add fields of their own to what they send back."""
    named = next(filter(None, map(block.get, ("signature", "data", "id"))), None)
    return named or masked(block.get("text") or block["type"])


def _message(chunks: Sequence[Json]) -> Json:
    return chunks[0] if "content" in chunks[0] else assembled(chunks)


def _cleaned(block: Json, clean: Cleaner) -> Json:
    if block["type"] == "tool_use":
        return block | {"input": {k: cleaned(each, clean) for k, each in block["input"].items()}}
    return block | {"text": cleaned(block["text"], clean)} if block["type"] == "text" else block
