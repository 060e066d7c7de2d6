"""What a stretch of the decision log says of each upstream."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter

import numpy as np

from senter_proxy.decision import Route
from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.server.telemetry.failures import LEFT, failure_in
from senter_proxy.turn import Json


@dataclass(slots=True)
class _One:
    spent: float = 0.0
    answered_at: float | None = None
    failures: Counter[str] = field(default_factory=Counter)
    last_failure: Json | None = None
    times: "array[float]" = field(default_factory=lambda: array("f"))  # of its whole replies

    def note(self, answered_at: float | None, failure: Json | None) -> None:
        """Keeps the later of each."""
        self.answered_at = max(filter(None, (self.answered_at, answered_at)), default=None)
        failures = filter(None, (failure, self.last_failure))
        self.last_failure = max(failures, key=itemgetter("time"), default=None)


class UpstreamTallies:
    """By where requests really went, which in shadow is not where they would have."""

    __slots__ = ("_by_name",)

    def __init__(self) -> None:
        self._by_name: dict[str, _One] = defaultdict(_One)

    def count(self, record: Json, paid: float) -> None:
        # An older log names no upstream, as there was only one.
        is_sent = not (Route(record["route"]).is_local or "dispatch" in record)
        name, failure = record.get("upstream", MAIN if is_sent else None), failure_in(record)
        for gave_way, cause in dict(record.get("failed", {})).items():
            if gave_way != name:
                self._fail(gave_way, record, cause)
        if name is None:
            return
        self.charge(record.get("charged") or {name: paid})
        if failure is None:
            self._by_name[name].times.append(record["ms"])
            self._by_name[name].note(record["time"], None)
        elif failure != LEFT:
            self._fail(name, record, failure, record.get("failure_detail"))

    def charge(self, amounts: Mapping[str, float]) -> None:
        for name, amount in dict(amounts).items():
            self._by_name[name].spent += amount

    def add(self, other: "UpstreamTallies") -> None:
        for name, theirs in other._by_name.items():
            ours = self._by_name[name]
            ours.spent += theirs.spent
            ours.failures.update(theirs.failures)
            ours.times.extend(theirs.times)
            ours.note(theirs.answered_at, theirs.last_failure)

    def as_dict(self) -> dict[str, Json]:
        return {name: _described(one) for name, one in self._by_name.items()}

    def _fail(self, name: str, record: Json, cause: str, detail: str | None = None) -> None:
        failure = {"time": record["time"], "request": record.get("id"), "cause": cause}
        self._by_name[name].failures[cause] += 1
        self._by_name[name].note(None, failure | {"detail": detail})


def _described(one: _One) -> Json:
    return {
        "spent": round(one.spent, 6),
        "answered": len(one.times),
        "answered_at": one.answered_at,
        "median_ms": round(float(np.median(one.times)), 2) if one.times else None,
        "failures": dict(one.failures.most_common()),
        "last_failure": one.last_failure,
    }


UNUSED = _described(_One())
