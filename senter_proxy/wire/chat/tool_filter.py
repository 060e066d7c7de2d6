"""Taking the calls of some tools out of a chat-completions stream, over several rounds."""

from collections.abc import Collection

from senter_proxy.turn import Json
from senter_proxy.wire import sse
from senter_proxy.wire.chat.chat_reply import CallInParts, add_fragment
from senter_proxy.wire.coding import Unreadable, parse_object


class ToolFilter:
    """Events pass as they came until a hidden tool is called. From then on the ending is held
    back, for the caller to write when the last round is over."""

    def __init__(self, hidden: Collection[str]) -> None:
        self.altered = False
        self._hidden = hidden
        self._id: str | None = None
        self.begin_round()

    def begin_round(self) -> None:
        self.chunks: list[Json] = []
        self.ended = False
        self._calls: list[CallInParts] = []

    def passing(self, data: str) -> bytes:
        unchanged = b"data: " + data.replace("\n", "\ndata: ").encode() + b"\n\n"
        if data == "[DONE]":
            self.ended = True
            return b"" if self.altered else unchanged
        chunk = parse_object(data) if data.strip() else {}
        if chunk.get("error"):
            return unchanged
        self.chunks.append(chunk)
        is_first, self._id = self._id is None, self._id or chunk.get("id") or ""
        try:
            delta = next((dict(each.get("delta") or {}) for each in chunk.get("choices") or ()), {})
            fragments = [self._shown(fragment) for fragment in delta.pop("tool_calls", None) or ()]
        except (AttributeError, TypeError, ValueError):
            raise Unreadable from None
        if not self.altered:
            return unchanged
        if shown := list(filter(None, fragments)):
            delta["tool_calls"] = shown
        if not is_first:
            delta.pop("role", None)  # SDKs would join it to the first round's
        if not any(delta.values()):
            return b""
        choices = [{"index": 0, "delta": delta, "finish_reason": None}]
        return sse.event(chunk | {"id": self._id, "choices": choices, "usage": None})

    def _shown(self, fragment: Json) -> Json | None:
        call = add_fragment(self._calls, fragment)
        if call.name in self._hidden:
            self.altered = True
            return None
        shown = [each for each in self._calls if each.name not in self._hidden]
        return fragment | {"index": shown.index(call)}
