"""What one chat request's client was given, gathered as it happens."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from senter_proxy.failure import HttpError
from senter_proxy.handoff.decision_reply import Shown
from senter_proxy.handoff.outgoing import Attempt, Outgoing
from senter_proxy.language.statements import Statement
from senter_proxy.pipeline.finish import CLIENT_LEFT, Result
from senter_proxy.pipeline.plan import Plan
from senter_proxy.turn import Json, Reply
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.transport import SESSION_HEADER, Arriving
from senter_proxy.wire.coding import Unreadable

CLOSING_S = 0.005  # between a stream's last event and its end, as a rule


@dataclass
class Call:
    """An attempt whose reply may still be arriving."""

    outgoing: Outgoing
    because: str | None
    removed: frozenset[str]
    reply: UpstreamReply | None = None
    refused: bool = False
    error: HttpError | None = None  # that reading its reply has met
    is_drained: bool = False

    @property
    def may_run_tools(self) -> bool:
        names_a_session = self.reply is not None and SESSION_HEADER in self.reply.headers
        return self.outgoing.target.is_hermes_agent or names_a_session

    def watching(self, arriving: Arriving) -> Arriving:
        async def read() -> bytes:
            try:
                chunk = await arriving.read()
            except HttpError as error:
                self.error = error
                raise
            self.is_drained = not chunk
            return chunk

        return replace(arriving, read=read)

    def as_attempt(self) -> Attempt:
        status, read = (self.reply.status, self.reply.read()) if self.reply else (None, None)
        return Attempt(self.outgoing, status, read, self.because, self.removed, self.refused)


@dataclass(eq=False, repr=False)
class Delivery:
    if_abandoned: Callable[[], Plan]  # before there is a plan
    on_end: Callable[["Delivery"], None]
    is_read: bool  # in `off`, nothing needs the reply
    unreported: set["Delivery"]  # shared with other deliveries
    status: int = CLIENT_LEFT
    error: HttpError | None = None
    calls: list[Call] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # upstreams, each with its cause
    reply: Reply | None = None  # where it was made here
    given: bytearray | None = None  # where it was rebuilt; otherwise it is the last call's
    is_streamed: bool = False
    hidden: list[Json] = field(default_factory=list)
    shown: Shown | None = None
    saved_facts: list[Statement] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # that our tools showed the upstream
    _reported: bool = False
    _plan: Plan | None = None

    @property
    def plan(self) -> Plan:
        """After a failover, the one for the upstream that is being tried."""
        self._plan = self._plan or self.if_abandoned()
        return self._plan

    @plan.setter
    def plan(self, plan: Plan) -> None:
        self._plan = plan

    def end(self, within_s: float = 0.0) -> None:
        """Have it reported after the last bytes are written, or at `report` if that is sooner."""
        if not self._reported:
            self.unreported.add(self)
        asyncio.get_running_loop().call_later(within_s, self.report)

    def report(self) -> None:
        if not self._reported:
            self._reported = True
            self.unreported.discard(self)
            self.on_end(self)

    def result(self) -> Result:
        plan, attempts = self.plan, tuple(call.as_attempt() for call in self.calls)
        reply = attempts[-1].reply if attempts and self.status == 200 else self.reply
        if self.given is not None:
            try:
                reply = plan.outgoing.target.format.read_reply(bytes(self.given), self.is_streamed)
            except Unreadable:
                reply = None
        facts, hidden = tuple(self.saved_facts), tuple(self.hidden)
        last = self.calls[-1].reply if self.calls else None
        return Result(
            *(plan, self.status, reply, attempts, self.shown, facts, hidden),
            failed=self.failed,
            left_out=last.left_out if last else (),
            sources=tuple(self.sources),
            error=self.error or (self.calls[-1].error if self.calls else None),
            is_drained=bool(self.calls) and self.calls[-1].is_drained,
        )
