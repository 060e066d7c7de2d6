"""An upstream's events through a bridge, as bytes in any chunking."""

import itertools

from senter_proxy.turn import Json
from senter_proxy.wire import sse
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object
from senter_proxy.wire.translation.bridge import Bridge

_DONE = "[DONE]"
_STOPPED = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}


class TranslatedStream:
    def __init__(self, bridge: Bridge, client: Format, upstream: Format) -> None:
        self.has_ended = False  # the client has its last event, which may be an error
        self.is_broken = False  # it never will
        self._bridge, self._client, self._upstream = bridge, client, upstream
        self._reader = upstream.framing.reader()
        self._has_finish_reason = False
        self._alive = client.framing.keep_alive.raw
        self._response: Json | None = None
        self._numbers = itertools.count()

    def feed(self, chunk: bytes) -> bytes:
        """What the client is to be sent. An empty chunk is the end of the upstream's bytes."""
        frames = self._reader.frames(chunk) if chunk else self._reader.rest()
        sent: list[bytes] = []
        try:
            for frame in frames:
                if frame.data and frame.data.strip() and not self.has_ended:
                    sent += self._translated(frame.data.strip())
            if not chunk:
                sent += self._ending()
        except (Unreadable, ValueError, *OTHER_SHAPE):
            self.is_broken = True
        return b"".join(sent)

    def keep_alive(self) -> bytes:
        if self._response is None:
            return self._alive
        # An event, since Codex's idle timer ignores comments.
        return self._framed({"type": "response.in_progress", "response": self._response})

    def _translated(self, data: str) -> list[bytes]:
        if data == _DONE:  # some servers give no finish reason before it
            is_implied = _DONE in self._upstream.last_events and not self._has_finish_reason
            return (self._passed(_STOPPED) if is_implied else []) + self._ending()
        event = parse_object(data)
        sent = self._passed(event)
        return sent + (self._ending() if self._upstream.is_last(event) else [])

    def _passed(self, event: Json) -> list[bytes]:
        self._has_finish_reason |= any(c.get("finish_reason") for c in event.get("choices") or ())
        events = self._bridge.events(event)
        self.has_ended = any(each.get("error") for each in events)
        return list(map(self._framed, events))

    def _ending(self) -> list[bytes]:
        if self.has_ended:
            return []
        sent = list(map(self._framed, self._bridge.end()))
        self.has_ended = True
        return sent + [sse.DONE] * (_DONE in self._client.last_events)

    def _framed(self, event: Json) -> bytes:
        if event.get("type") == "message_start":
            self._alive = sse.named("ping")
        elif event.get("type") == "response.created":
            self._response = event["response"] | {"tools": [], "instructions": None}
        if "sequence_number" in event or self._response:  # keep-alives take numbers too
            event = event | {"sequence_number": next(self._numbers)}
        return self._client.framing.frame(event).raw
