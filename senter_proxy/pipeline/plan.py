"""What the pipeline makes of one request."""

import time
from dataclasses import dataclass, field

from senter_proxy.answers.answer import Answer
from senter_proxy.answers.direct import Generation
from senter_proxy.decision import Decision
from senter_proxy.handoff.outgoing import Handoff
from senter_proxy.models.encoder import WAITED_MS
from senter_proxy.policy.loading import Settings
from senter_proxy.routing.gates.gating import Gating
from senter_proxy.turn import Json, Reply, Turn


@dataclass(frozen=True)
class Plan:
    decision: Decision
    settings: Settings
    turn: Turn | None = None
    answer: Answer | None = None  # on an escalation, only its effect counts
    generated: Reply | Generation | None = None
    handoff: Handoff | None = None
    gating: Gating | None = None  # of an escalation
    shadow: bool = False  # only what would have been done
    encoder_ms: float = field(default_factory=WAITED_MS.get)
    decided_at: float = field(default_factory=time.perf_counter)

    def rewritten(self) -> Json | None:
        """The body for the upstream, where the handoff or a gate has changed it."""
        body = self.handoff.body() if self.handoff else None
        if self.gating is None or not (body or self.gating.acts):
            return None
        model = self.settings.policy.upstream.model
        body = (body or self.gating.turn.body) | ({"model": model} if model else {})
        return self.gating.applied_to(body)

    def gates(self) -> Json:
        return self.gating.as_dict() if self.gating else {}
