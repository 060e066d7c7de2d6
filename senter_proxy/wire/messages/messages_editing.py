"""Rebuilding another's Messages reply around other text. Its thinking and all else stay."""

from senter_proxy.turn import Json
from senter_proxy.wire.retexting import Retexter


def with_text(message: Json, text: str) -> Json:
    """The first text block takes it all. Others go, since a request may hold no empty one."""
    first = next(block for block in message["content"] if block["type"] == "text")
    blocks = [
        block | {"text": text} if block is first else block
        for block in message["content"]
        if block is first or block["type"] != "text"
    ]
    return message | {"content": blocks}


class MessagesRetexter(Retexter):
    def ending(self, whole_text: str) -> list[Json]:
        gone = [
            event["index"]
            for event in self._after
            if (event.get("content_block") or {}).get("type") == "text"
        ]
        return [
            event | {"index": event["index"] - sum(each < event["index"] for each in gone)}
            if "index" in event
            else event
            for event in self._after
            if event.get("index") not in gone
        ]

    def _parted(self, event: Json) -> tuple[str, Json | None]:
        delta = event.get("delta") or {}
        return (delta["text"], None) if delta.get("type") == "text_delta" else ("", event)

    def _delta(self, like: Json, text: str) -> Json:
        return like | {"delta": like["delta"] | {"text": text}}
