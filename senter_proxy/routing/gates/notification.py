"""The notification gate: should a finished turn be silent, join a digest, or notify now?"""

from typing import Literal

from pydantic import BaseModel, FiniteFloat

from senter_proxy.decision import Source
from senter_proxy.language.text import edges
from senter_proxy.models.heads import load_gate_heads
from senter_proxy.routing.gates.task import EDGE, Verdict

NEAR_DEADLINE_MINUTES = 30
# Priorities, from 0 to 1.
DIGEST_FROM, NOTIFY_FROM = 1.25 / 4, 2.75 / 4
_PRIORITY = {"silent": 0.0, "digest": 0.5, "notify_now": 1.0}


class NotificationHints(BaseModel):
    urgency: Literal["auto", "low", "medium", "high", "critical"] = "auto"
    user_action_required: bool = False
    blocking_failure: bool = False
    routine_update: bool = False
    deadline_minutes: FiniteFloat | None = None


def judge(event: str, hints: NotificationHints) -> Verdict:
    minutes = hints.deadline_minutes
    urgent = {
        "urgency_critical": hints.urgency == "critical",
        "blocking_failure": hints.blocking_failure,
        "near_deadline": minutes is not None and minutes <= NEAR_DEADLINE_MINUTES,
        "urgent_user_action": hints.user_action_required and hints.urgency == "high",
    }
    if reason := next(filter(urgent.get, urgent), None):
        return Verdict.by_rule("notify_now", reason, 1.0)
    if hints.routine_update and not hints.user_action_required and hints.urgency in ("auto", "low"):
        return Verdict.by_rule("digest", "routine_update", _PRIORITY["digest"])
    odds = load_gate_heads()["notification"].probabilities(edges(event, EDGE // 2))
    priority = sum(odds[name] * weight for name, weight in _PRIORITY.items())
    delivery = list(_PRIORITY)[(priority >= DIGEST_FROM) + (priority >= NOTIFY_FROM)]
    return Verdict(delivery, Source.MODEL, "estimate", odds[delivery], priority)
