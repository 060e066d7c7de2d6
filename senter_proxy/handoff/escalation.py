"""One request on its way upstream, as it stands before anything in it is rewritten."""

from dataclasses import dataclass

from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.notebook.content.history import History
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Turn
from senter_proxy.upstreams.target import Target


@dataclass(frozen=True)
class Escalation:
    history: History
    policy: Policy
    target: Target
    account: Account
    as_sent: Layout  # the client's own messages

    @property
    def turn(self) -> Turn:
        return self.as_sent.turn

    def untouched(self) -> Outgoing:
        forecast = self.account.forecast(self.as_sent.prompt)
        return Outgoing(self.target, forecast.with_ledger(went_whole=True))
