"""Reading the decision log that the server writes."""

from pathlib import Path

from senter_proxy.policy.home import Home
from senter_proxy.replay.figures import Outcome, Writing
from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable

NOT_A_RECORD = (Unreadable, ValueError, KeyError, TypeError, OverflowError)
_NOWHERE = {"upstream": None, "dispatch": None}


def log_files(home: Home) -> list[Path]:
    """Oldest first."""
    current = home.decision_log
    older = sorted(home.path.glob(f"{current.name}.[1-9]"), reverse=True)
    return [*older, current] if current.exists() else older


def writing_of(record: Json) -> Writing | None:
    """None unless it records a batch of the writer's, which is no request."""
    return Writing.model_validate(record["spend"]) if "writer" in record else None


def outcome_of(record: Json) -> Outcome:
    """A request decided in shadow counts as what would have been done."""
    supposed = _NOWHERE | record["shadow"] if "shadow" in record else {}
    return Outcome.model_validate(record | supposed)
