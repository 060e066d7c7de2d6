"""One request on its way upstream, as it stands before anything in it is rewritten."""

from dataclasses import dataclass, field, replace
from typing import Self

from senter_proxy.handoff import tools
from senter_proxy.handoff.cost.account import Account, Forecast
from senter_proxy.handoff.cost.ledger import Checkpoint, Ledger
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.handoff.results.retold import FETCH
from senter_proxy.notebook.content.history import History
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Json, Turn
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.contents import tool_name


@dataclass(frozen=True)
class Escalation:
    history: History
    policy: Policy
    target: Target
    account: Account
    as_sent: Layout  # the client's own messages
    set_aside: Ledger | None = None  # with edits that this upstream may not see, and others have
    layouts: list[Layout] = field(default_factory=list, compare=False, repr=False)

    @property
    def turn(self) -> Turn:
        return self.as_sent.turn

    @property
    def ledger(self) -> Ledger:
        return self.account.ledger

    def with_ledger(self, **changes: object) -> Self:
        ledger = self.ledger.model_copy(update=changes)
        return replace(self, account=replace(self.account, ledger=ledger))

    def within_its_rights(self) -> Self:
        """Without notes if it may be told nothing, and without stubs if it cannot fetch."""
        if self.target.settings.memory or not self.ledger.has_memory:
            can_fetch = not self.ledger.masked or FETCH in map(tool_name, self.tools(False))
            return self if can_fetch else self.with_ledger(masked=())
        account = replace(self.account, ledger=self.ledger.without_edits())
        return replace(self, account=account, set_aside=self.ledger)

    def tools(self, shortened: bool) -> tuple[Json, ...]:
        ledger = self.ledger
        return tools.offered(
            self.turn, self.target, shortened, bool(ledger.masked), ledger.has_tools
        )

    def as_last_seen(self, checkpoint: Checkpoint | None) -> Layout:
        """With the stored edits, and no new one."""
        if not (checkpoint or self.ledger.has_edits):
            return self.as_sent
        offered = self.tools(bool(checkpoint)) if self.ledger.has_tools else ()
        layout = self.as_sent.with_edits(self.ledger, checkpoint, offered)
        # The same object, with the prompt that it has worked out.
        if layout not in self.layouts:
            self.layouts.append(layout)
        return self.layouts[self.layouts.index(layout)]

    def untouched(self) -> Outgoing:
        forecast = self.account.forecast(self.as_sent.prompt)
        if not self.target.is_hermes_agent:  # its session keeps what it was told
            ledger = forecast.ledger.without_edits()
            kept = ledger.with_edits_of(self.set_aside) if self.set_aside else ledger
            forecast = Forecast(forecast.bill, kept)
        return Outgoing(
            self.target, forecast, self.as_sent.body() if self.as_sent.foreign else None
        )

    def sent_as(self, layout: Layout, **changes: object) -> Outgoing:
        """`changes` are to the ledger."""
        if self.set_aside and layout.is_unedited:
            return self.untouched()
        last, account = len(self.turn.spoken) - 1, self.account
        notes = {at: layout.notes[at] for at in layout.shown_notes}
        added = {at: note.memory_tokens + note.request_tokens for at, note in notes.items()}
        carried = (
            sum(added.values()) - added.get(last, 0) if account.use(layout.prompt).cached else 0
        )
        forecast = account.forecast(
            layout.prompt,
            memory=sum(note.memory_tokens for note in notes.values()),
            bought=account.price.of_prompt(sum(added.values()), carried),
        ).with_ledger(**layout.edits(), **changes)
        asks_decision = last in notes and notes[last].asks_decision
        return Outgoing(self.target).laid_out(layout, forecast, asks_decision)
