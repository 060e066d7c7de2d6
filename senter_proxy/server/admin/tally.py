"""What a stretch of the decision log adds up to."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from senter_proxy.pipeline.itemising import PAID
from senter_proxy.replay.breakdown import Breakdown, bills_of
from senter_proxy.replay.decision_log import outcome_of, writing_of
from senter_proxy.replay.figures import Spend, costs
from senter_proxy.server.admin.upstream_tally import UpstreamTallies
from senter_proxy.server.telemetry.failures import LEFT, failure_in
from senter_proxy.turn import Json

DECIDING = "deciding"  # timed like a route
DEAREST = 5  # misses
_SUMS = (
    "requests",
    "calls_avoided",
    "handoffs",
    "errors",
    "broken",
    "tokens_no_proxy",
    "tokens_proxy",
)
_MONEY = ("no_proxy", "proxy", "memory")


class Tally:
    """Requests decided in shadow are summed apart, since their savings were not made."""

    __slots__ = ("paid", "reasons", "sums", "times", "upstreams")

    def __init__(self) -> None:
        self.sums: dict[tuple[bool, str], float] = defaultdict(float)
        self.reasons: Counter[tuple[str, str]] = Counter()
        self.times: dict[str, array[float]] = defaultdict(lambda: array("f"))
        self.paid = Breakdown(most_misses=DEAREST)
        self.upstreams = UpstreamTallies()

    def count(self, record: Json) -> None:
        """Raises, having counted nothing, unless it is a decision record."""
        if writing := writing_of(record):
            self.sums[False, "tokens_proxy"] += writing.memory
            for name in ("proxy", "memory"):
                self.sums[False, name] += writing.memory_cost
            self._count_paid(record, writing)
            self.upstreams.charge({record["writer"]: writing.memory_cost})
            return
        outcome, shadow = outcome_of(record), "shadow" in record
        taken, deciding = str(record["route"]), float(record["decide_ms"])
        has_failed, paid = failure_in(record) not in (None, LEFT), 0.0
        added: dict[str, float] = {
            "requests": 1,
            "calls_avoided": outcome.route.is_local,
            "handoffs": outcome.handoff_bytes > 0,
            "errors": has_failed,
            "broken": has_failed and record["status"] == 200,
        }
        if spend := outcome.spend:
            cost = costs([spend])
            added |= {
                "no_proxy": cost["no_proxy"],
                "proxy": cost["proxy"],
                "memory": spend.memory_cost,
                "tokens_no_proxy": spend.original.prompt + spend.original.output,
                "tokens_proxy": spend.proxied.prompt + spend.proxied.output,
            }
            paid = self._count_paid(record, spend)
        self.upstreams.count(record, paid)
        for name, value in added.items():
            self.sums[shadow, name] += value
        self.reasons[outcome.route.value, outcome.reason] += 1
        self.times[taken].append(outcome.ms)  # in shadow, the time is that of the way it went
        if deciding:
            self.times[DECIDING].append(deciding)

    def add(self, other: "Tally") -> None:
        for key, value in other.sums.items():
            self.sums[key] += value
        self.reasons.update(other.reasons)
        self.paid.add(other.paid)
        self.upstreams.add(other.upstreams)
        for name, times in other.times.items():
            self.times[name].extend(times)

    def routes(self) -> dict[str, int]:
        counted: Counter[str] = Counter()
        for (route, _), count in self.reasons.items():
            counted[route] += count
        return dict(counted)

    def savings(self, shadow: bool) -> Json:
        cost = {name: self.sums.get((shadow, name), 0.0) for name in _MONEY}
        cost["saved"] = cost["no_proxy"] - cost["proxy"]
        counts = {name: int(self.sums.get((shadow, name), 0)) for name in _SUMS}
        return counts | {"cost": {name: round(value, 6) for name, value in cost.items()}}

    def _count_paid(self, record: Json, spend: Spend) -> float:
        bill = bills_of(spend, as_it_came="shadow" in record)[PAID]
        self.paid.count(bill, record["time"], str(record.get("id")))
        return sum(bill.parts.values())


def overview(tallies: Iterable[tuple[int, Tally]], start: int, step: int, steps: int) -> Json:
    """Each of the `tallies` comes with the time at which it begins."""
    series, total = [Tally() for _ in range(steps)], Tally()
    for time, tally in tallies:
        if 0 <= (index := (time - start) // step) < steps:
            series[index].add(tally)
            total.add(tally)
    latency = {name: _spread(times) for name, times in total.times.items()}
    return {
        "acted": total.savings(shadow=False),
        "shadow": total.savings(shadow=True),
        "paid": total.paid.as_dict(),
        "upstreams": total.upstreams.as_dict(),
        "routes": total.routes(),
        "reasons": [
            {"route": route, "reason": reason, "count": count}
            for (route, reason), count in total.reasons.most_common()
        ],
        "decide_ms": latency.pop(DECIDING, None),
        "latency_ms": latency,
        "step_s": step,
        "series": [
            {"time": start + index * step, "routes": tally.routes()}
            for index, tally in enumerate(series)
        ],
    }


def _spread(times: Sequence[float]) -> Json:
    median, p95 = np.percentile(times, [50, 95]).tolist()
    return {"count": len(times), "median": round(median, 2), "p95": round(p95, 2)}
