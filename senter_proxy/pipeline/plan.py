"""What the pipeline makes of one request. Nothing in it changes afterwards."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from senter_proxy.answers.answer import Answer
from senter_proxy.answers.direct import Generation
from senter_proxy.decision import Decision
from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.notebook.content.history import History
from senter_proxy.policy.loading import Settings
from senter_proxy.routing.gates.gating import Gating
from senter_proxy.turn import Json, Reply, Turn


@dataclass(frozen=True)
class Plan:
    decision: Decision
    settings: Settings
    original: Outgoing  # the client's own request, which is what every failure falls back to
    turn: Turn | None = None
    history: History | None = None
    account: Account | None = None
    answer: Answer | None = None  # on an escalation, only its effect counts
    generated: Reply | Generation | None = None
    prepared: Outgoing | None = None  # of an escalation
    # Prepares it anew, for when the upstream's refusal has shown a smaller window.
    refit: Callable[[], Awaitable[Outgoing | None]] | None = None
    gating: Gating | None = None
    shadow: bool = False  # only what would have been done
    encoder_ms: float = 0.0
    decide_ms: float = 0.0

    @property
    def outgoing(self) -> Outgoing:
        """What is sent first, unless the request is answered here."""
        return self.prepared or self.original

    @property
    def is_rewritten(self) -> bool:
        """By the handoff or a gate."""
        return self.outgoing.body is not None or self.is_switched

    @property
    def is_switched(self) -> bool:
        return self.outgoing.target.model != self.original.target.model

    def gates(self) -> Json:
        return self.gating.as_dict() if self.gating else {}
