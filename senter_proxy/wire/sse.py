"""Server-sent events, read from bytes in any chunking."""

import json
import re
from collections.abc import Sequence

from senter_proxy.turn import Json
from senter_proxy.wire.framing import Frame as Frame
from senter_proxy.wire.framing import Framing

DONE = b"data: [DONE]\n\n"
KEEP_ALIVE = b": working\n\n"
_KIND = re.compile(rb'^(?:event: ?|data: ?(?:{"type": ?")?)([][\w.]+)', re.MULTILINE)


def event(data: Json) -> bytes:
    return b"data: " + json.dumps(data).encode() + b"\n\n"


def named(kind: str, **fields: object) -> bytes:
    return f"event: {kind}\n".encode() + event({"type": kind} | fields)


def data_in(body: bytes) -> list[str]:
    # Some servers leave out the blank line after their last event.
    return [data for data in EventReader().feed(body + b"\n\n") if data.strip()]


def ends_with(stream: bytes | bytearray, kinds: Sequence[str]) -> bool:
    """Whether the last whole event so far is of one of those kinds, by its name or its data."""
    if not stream.endswith((b"\n\n", b"\r\n\r\n")):
        return False
    start = stream.rfind(stream[-2:] if stream[-2] == ord("\n") else b"\r\n\r\n", 0, -2)
    # A comment or an id may stand before the name.
    opening = _KIND.search(stream[max(0, start) : start + 200])
    return opening is not None and opening[1].decode() in kinds


def frame(data: Json) -> Frame:
    """An event of ours, named by its `type` if it has one."""
    text, kind = json.dumps(data), data.get("type")
    name = f"event: {kind}\n" if isinstance(kind, str) and kind.isprintable() else ""
    return Frame(f"{name}data: {text}\n\n".encode(), text)


class EventReader:
    """Works on bytes, where only CR and LF end a line: in text, U+2028 and U+0085 would too."""

    def __init__(self) -> None:
        self._raw: list[bytes] = []
        self._line: list[bytes] = []
        self._data: list[bytes] = []
        self._after_cr = self._in_event = False

    def feed(self, chunk: bytes) -> list[str]:
        """The data of each event that this chunk completes."""
        return [each.data for each in self.frames(chunk) if each.data is not None]

    def frames(self, chunk: bytes) -> list[Frame]:
        """Events and comments, whose raw bytes add up to the stream."""
        if not chunk:
            return []
        rest = chunk.removeprefix(b"\n") if self._after_cr else chunk
        self._raw.append(chunk[: len(chunk) - len(rest)])
        self._after_cr = chunk.endswith(b"\r")
        frames = []
        for piece in rest.splitlines(keepends=True):
            self._line.append(piece)
            self._raw.append(piece)
            if not piece.endswith((b"\r", b"\n")):
                continue
            line = b"".join(self._line).rstrip(b"\r\n")
            self._line.clear()
            if line.startswith(b"data:"):
                self._data.append(line[5:].removeprefix(b" "))
            self._in_event = bool(line) and (self._in_event or not line.startswith(b":"))
            if not self._in_event:
                frames.append(self._completed())
        return frames

    def rest(self) -> list[Frame]:
        """At the stream's end. Some servers leave out the blank line after their last event."""
        return self.frames(b"\n\n") if self._in_event or self._line else []

    def _completed(self) -> Frame:
        data = b"\n".join(self._data).decode(errors="replace") if self._data else None
        raw = b"".join(self._raw)
        self._raw, self._data = [], []
        return Frame(raw, data)


class ServerSentEvents(Framing):
    content_type, data_prefix = "text/event-stream", b"data:"
    keep_alive = Frame(KEEP_ALIVE, None)

    def reader(self) -> EventReader:
        return EventReader()

    def frame(self, data: Json) -> Frame:
        return frame(data)

    def ends_with(self, stream: bytes | bytearray, kinds: Sequence[str]) -> bool:
        return ends_with(stream, kinds)
