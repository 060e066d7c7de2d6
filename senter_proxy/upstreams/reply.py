"""An upstream's reply, which can be looked into and still be passed on unchanged."""

from collections.abc import AsyncIterator

from multidict import CIMultiDict

from senter_proxy.turn import Reply
from senter_proxy.upstreams.transport import Arriving
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.coding import Unreadable, decompress
from senter_proxy.wire.framing import Frame

MOST_HELD = 16 * 2**20  # of a reply that is read rather than only passed on


class UpstreamReply:
    def __init__(self, source: Arriving, wire: Format, is_read: bool = False) -> None:
        """`is_read`: keep what passes, up to a limit, for `read`."""
        self.status, self.reason = source.status, source.reason
        self.headers, self.left_out = source.headers, source.left_out
        kind = source.headers.get("Content-Type", "").partition(";")[0].strip().lower()
        self.is_stream = kind == wire.framing.content_type
        self._source, self._wire, self._is_read = source, wire, is_read
        self._seen = bytearray()
        self._given = 0  # bytes of it that have been handed on
        self._peeked = 0
        self.is_hollow = False  # a stream that was found to end before its first words

    @property
    def is_encoded(self) -> bool:
        return self.headers.get("Content-Encoding", "identity") != "identity"

    @property
    def has_ended(self) -> bool:
        """A stream's last event has come, though the connection may still be open."""
        return self._wire.has_ended(self._seen)

    def read(self) -> Reply | None:
        """What has come so far, if it is a reply."""
        if self.status != 200 or not self._is_read or len(self._seen) > MOST_HELD:
            return None
        try:
            return self._wire.read_reply(self._decoded() or b"", self.is_stream)
        except Unreadable:
            return None

    async def whole(self) -> bytes | None:
        """The body, decoded, or None if it cannot be. Either way it can still be relayed."""
        async for chunk in self._arriving():
            self._seen += chunk
            if len(self._seen) > MOST_HELD:
                return None
        return self._decoded()

    async def peek(self) -> bytes:
        """The next bytes, which `chunks` will give too. Empty at the end."""
        if self._peeked == len(self._seen):
            self._seen += await self._source.read()
        start, self._peeked = self._peeked, len(self._seen)
        return bytes(self._seen[start:])

    def rewind(self) -> None:
        """Have `peek` begin again, at what has not been handed on."""
        self._peeked = self._given

    def take(self, size: int) -> bytes:
        """Bytes that were peeked at, to be handed on ahead of `chunks`."""
        self._given += size
        return bytes(self._seen[self._given - size : self._given])

    async def frames(self) -> AsyncIterator[Frame]:
        reader = self._wire.framing.reader()
        if self.is_encoded:  # though it was asked not to be
            for frame in reader.frames(await self.whole() or b""):
                yield frame
        else:
            async for chunk in self.chunks():
                for frame in reader.frames(chunk):
                    yield frame
        for frame in reader.rest():
            yield frame

    async def chunks(self) -> AsyncIterator[bytes]:
        """What has not been handed on yet."""
        if held := self._seen[self._given :]:
            yield bytes(held)
        async for chunk in self._arriving():
            if self._is_read and len(self._seen) <= MOST_HELD:
                self._seen += chunk
            yield chunk

    def headers_for_another_body(self) -> CIMultiDict[str]:
        stale = ("content-length", "content-encoding", "content-type", "etag")
        return CIMultiDict((k, v) for k, v in self.headers.items() if k.lower() not in stale)

    def close(self) -> None:
        self._source.close()

    def _decoded(self) -> bytes | None:
        try:
            return decompress(bytes(self._seen), self.headers.get("Content-Encoding"), MOST_HELD)
        except Unreadable:
            return None

    async def _arriving(self) -> AsyncIterator[bytes]:
        while chunk := await self._source.read():
            yield chunk
