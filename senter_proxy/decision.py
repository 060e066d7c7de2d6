"""Who answers a request, and why."""

from dataclasses import dataclass, replace
from enum import StrEnum


class Route(StrEnum):
    TRIVIAL = "trivial"
    PLUGIN = "plugin"
    RECALL = "recall"
    DIRECT = "direct"
    ESCALATE = "escalate"
    PASS = "pass"

    @property
    def is_local(self) -> bool:
        return self not in (Route.ESCALATE, Route.PASS)


class Source(StrEnum):
    GUARD = "guard"
    RULE = "rule"
    MODEL = "model"


# Intents are strings, not an enum, because users add their own under rules/.
OTHER = "other"


@dataclass(frozen=True)
class Decision:
    route: Route
    reason: str  # a fixed phrase or a rule's name, never conversation text
    source: Source = Source.GUARD
    intent: str = OTHER
    confidence: float = 1.0

    def escalated(self, reason: str) -> "Decision":
        """The same reading of the turn, left to the upstream after all."""
        return replace(self, route=Route.ESCALATE, reason=reason)

    def as_dict(self) -> dict[str, str | float]:
        return {
            "route": self.route.value,
            "intent": self.intent,
            "reason": self.reason,
            "source": self.source.value,
            "confidence": round(self.confidence, 4),
        }
