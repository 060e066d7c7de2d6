"""Newline-delimited JSON, read from bytes in any chunking."""

import json
from collections.abc import Sequence

from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable, parse_object
from senter_proxy.wire.framing import Frame, Framing

EPOCH = "1970-01-01T00:00:00Z"


def line(data: Json) -> bytes:
    # In ASCII, since the Python SDK also ends a line at U+2028 and U+0085.
    return json.dumps(data).encode() + b"\n"


# There are no comments here, and the SDKs parse even a blank line, so this is an empty piece.
KEEP_ALIVE = line(
    {
        "model": "",
        "created_at": EPOCH,
        "message": {"role": "assistant", "content": ""},
        "done": False,
    }
)


class LineReader:
    def __init__(self) -> None:
        self._held = bytearray()

    def frames(self, chunk: bytes) -> list[Frame]:
        self._held += chunk
        if b"\n" not in chunk:
            return []
        *whole, self._held = self._held.split(b"\n")
        return [_frame_of(bytes(each) + b"\n") for each in whole]

    def rest(self) -> list[Frame]:
        return self.frames(b"\n") if self._held else []


def _frame_of(raw: bytes) -> Frame:
    says_nothing = raw == KEEP_ALIVE or raw.isspace()
    return Frame(raw, None if says_nothing else raw.strip().decode(errors="replace"))


class JsonLines(Framing):
    content_type, data_prefix = "application/x-ndjson", b""
    keep_alive = Frame(KEEP_ALIVE, None)

    def reader(self) -> LineReader:
        return LineReader()

    def frame(self, data: Json) -> Frame:
        return _frame_of(line(data))

    def ends_with(self, stream: bytes | bytearray, kinds: Sequence[str]) -> bool:
        """A line's kind is a key that is true in it."""
        if not stream.endswith(b"\n"):
            return False
        last = bytes(stream[stream.rfind(b"\n", 0, -1) + 1 :])
        try:
            return b"true" in last and True in map(parse_object(last).get, kinds)
        except Unreadable:
            return False
