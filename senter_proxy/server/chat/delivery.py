"""What one chat request's client was given, gathered as it happens."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote

from senter_proxy.decision import Decision
from senter_proxy.handoff.decision_reply import Shown
from senter_proxy.server.relay import MOST_HELD, UpstreamReply
from senter_proxy.turn import Reply
from senter_proxy.wire import sse
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.formats import Format

CLIENT_LEFT = 499
CLOSING_S = 0.005  # between a stream's last event and its end, as a rule


def decision_headers(decision: Decision) -> dict[str, str]:
    # Users name rules and intents, in any script.
    named = {"Route": decision.route, "Intent": decision.intent, "Reason": decision.reason}
    return {f"X-Senter-{name}": quote(value, safe=" :,/()'") for name, value in named.items()}


@dataclass(eq=False)
class Delivery:
    wire: Format
    on_end: Callable[["Delivery"], None]
    is_read: bool  # in `off`, nothing needs the reply
    status: int = CLIENT_LEFT
    reply: Reply | None = None
    shown: Shown | None = None
    fallback: str | None = None  # why the original went in place of a rewrite
    wasted_output: int = 0  # tokens of a reply that the person could not be shown
    unreported: set["Delivery"] = field(default_factory=set)  # shared with other deliveries
    _source: UpstreamReply | None = None
    _seen: bytearray = field(default_factory=bytearray)
    _reported: bool = False

    def watch(self, source: UpstreamReply) -> Callable[[bytes], None]:
        """A tap for a reply that is only passed on. It is read once it has all been seen."""
        self._source = source
        return self._see

    def end(self, within_s: float = 0.0) -> None:
        """Have it reported after the last bytes are written, or at `report` if that is sooner."""
        if not self._reported:
            self.unreported.add(self)
        asyncio.get_running_loop().call_later(within_s, self.report)

    def report(self) -> None:
        if self._reported:
            return
        self._reported = True
        self.unreported.discard(self)
        source = self._source
        if source and source.status == 200 and len(self._seen) <= MOST_HELD:
            with contextlib.suppress(Unreadable):
                body = source.decoded(bytes(self._seen)) or b""
                self.reply = self.wire.read_reply(body, source.is_stream)
        self.on_end(self)

    def _see(self, chunk: bytes) -> None:
        if len(self._seen) <= MOST_HELD:
            self._seen += chunk
        # SDKs stop reading here, and may send their next request before the upstream closes.
        if sse.ends_with(self._seen, self.wire.last_events):
            self.end(CLOSING_S)
