"""What the pipeline makes of one request. Nothing in it changes afterwards."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from senter_proxy.answers.answer import Answer
from senter_proxy.answers.direct import Generation
from senter_proxy.decision import Decision, Route
from senter_proxy.dispatch.course import Course
from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.language.tags import Tagged
from senter_proxy.notebook.content.history import History
from senter_proxy.pipeline.targeting import Targeting
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.schema import EscalationRule
from senter_proxy.policy.wiring.upstream import SENTER
from senter_proxy.routing.gates.gating import Gating
from senter_proxy.turn import Json, Reply, Turn


@dataclass(frozen=True)
class Plan:
    decision: Decision
    targeting: Targeting
    original: Outgoing  # the client's own request, which is what every failure falls back to
    upstreams: tuple[str, ...]  # the original's, and those to try after it; none if it is refused
    turn: Turn | None = None
    history: History | None = None
    asked: Escalation | None = None  # as it would go with no proxy
    account: Account | None = None
    rule: EscalationRule | None = None
    tagged: Tagged | None = None
    answer: Answer | None = None  # on an escalation, only its effect counts
    generated: Reply | Generation | None = None
    prepared: Outgoing | None = None  # of an escalation
    # Prepares it anew, for when the upstream's refusal has shown a smaller window.
    refit: Callable[[], Awaitable[Outgoing]] | None = None
    gating: Gating | None = None
    shadow: bool = False  # only what would have been done
    encoder_ms: float = 0.0
    decide_ms: float = 0.0

    @property
    def settings(self) -> Settings:
        return self.targeting.request.settings

    @property
    def course(self) -> Course:
        return self.targeting.course

    @property
    def upstream(self) -> str | None:
        """None where it is answered here, or refused."""
        if self.decision.route is Route.DIRECT:
            return SENTER
        return self.upstreams[0] if self.upstreams and not self.decision.route.is_local else None

    @property
    def dispatch(self) -> str | None:
        """Why it goes there, or nowhere. None for main, where nothing says otherwise."""
        return None if self.decision.route.is_local else self.course.reason_for(self.upstream)

    @property
    def outgoing(self) -> Outgoing:
        """What is sent first, unless the request is answered here."""
        return self.prepared or self.original

    @property
    def is_rewritten(self) -> bool:
        """By the handoff or a gate."""
        return self.outgoing.body not in (None, self.original.body) or self.is_switched

    @property
    def is_switched(self) -> bool:
        return self.outgoing.target.model != self.original.target.model

    def whereabouts(self) -> Json:
        """As `explain`, the log and replay give it."""
        named = {"upstream": self.upstream, "dispatch": self.dispatch}
        return {k: v for k, v in (named | {"private": self.course.is_private}).items() if v}

    def gates(self) -> Json:
        return self.gating.as_dict() if self.gating else {}
