"""Where the money went, summed over requests: by part of the bill, and by cause of cache miss."""

from collections.abc import Mapping
from operator import itemgetter

from senter_proxy.handoff.cost.parts import OTHER, OUTPUT, PARTS
from senter_proxy.pipeline.itemising import NO_PROXY, PAID, PROXY, Itemised
from senter_proxy.policy.wiring.upstream import Price
from senter_proxy.replay.figures import Side, Spend, Writing
from senter_proxy.turn import Json


def bills_of(spend: Spend | None, as_it_came: bool) -> Mapping[str, Itemised]:
    """What was never split, in an older log or by the notebook's writer, counts as `other`."""
    if spend is None:
        return {}
    if spend.bills.keys() >= {PAID, NO_PROXY, PROXY}:
        return spend.bills
    if isinstance(spend, Writing):
        whole = Itemised(parts={OTHER: spend.memory_cost})
        return {PAID: whole, NO_PROXY: Itemised(), PROXY: whole}
    original = _unsplit(spend.original, spend.price)
    proxied = _unsplit(spend.proxied, spend.proxied_price or spend.price)
    return {PAID: original if as_it_came else proxied, NO_PROXY: original, PROXY: proxied}


def _unsplit(side: Side, price: Price) -> Itemised:
    prompt = price.of_prompt(side.prompt, side.cached, side.written)
    parts = {OTHER: prompt, OUTPUT: price.of_reply(side.output)}
    return Itemised(parts={part: cost for part, cost in parts.items() if cost})


class Breakdown:
    """Of one bill."""

    __slots__ = ("_causes", "_misses", "_most", "_parts", "_reported", "_requests")

    def __init__(self, most_misses: int | None = None) -> None:
        self._most = most_misses
        self._requests = self._reported = 0
        self._parts = dict.fromkeys(PARTS, 0.0)
        self._causes: dict[str, list[float]] = {}
        self._misses: list[Json] = []

    def count(self, bill: Itemised, time: float, request: str) -> None:
        self._requests += bool(bill.parts) or bill.is_reported
        self._reported += bill.is_reported
        self._add_parts(bill.parts)
        if miss := bill.miss:
            self._add_cause(miss.cause, [1, miss.tokens, miss.cost])
            self._add_misses([{"time": time, "request": request} | miss.model_dump()])

    def add(self, other: "Breakdown") -> None:
        self._requests += other._requests
        self._reported += other._reported
        self._add_parts(other._parts)
        for cause, sums in other._causes.items():
            self._add_cause(cause, sums)
        self._add_misses(other._misses)

    def as_dict(self) -> Json:
        causes = [
            {"cause": cause, "misses": misses, "tokens": tokens, "cost": round(cost, 6)}
            for cause, (misses, tokens, cost) in self._causes.items()
        ]
        total = round(sum(self._parts.values()), 6)
        return {
            "total": total,
            "requests": self._requests,
            "reported": self._reported,
            "parts": adding_up(self._parts, total, digits=6),
            "causes": _dearest_first(causes),
            "misses": _dearest_first(self._misses),
        }

    def _add_parts(self, parts: Mapping[str, float]) -> None:
        for part, cost in parts.items():
            self._parts[part if part in PARTS else OTHER] += cost

    def _add_cause(self, cause: str, added: list[float]) -> None:
        sums = self._causes.get(cause, [0, 0, 0.0])
        self._causes[cause] = [a + b for a, b in zip(sums, added, strict=True)]

    def _add_misses(self, misses: list[Json]) -> None:
        self._misses += misses
        if misses and self._most is not None:
            self._misses = _dearest_first(self._misses)[: self._most]


class Breakdowns:
    """Of the three bills. Only misses that were paid for are listed one by one."""

    def __init__(self) -> None:
        self._bills = {PAID: Breakdown(), NO_PROXY: Breakdown(0), PROXY: Breakdown(0)}

    def count(self, bills: Mapping[str, Itemised], time: float, request: str) -> None:
        for name in self._bills if bills else ():
            self._bills[name].count(bills[name], time, request)

    def as_dict(self) -> Json:
        return {name: each.as_dict() for name, each in self._bills.items()}


def adding_up(parts: Mapping[str, float], total: float, digits: int) -> dict[str, float]:
    """Rounded, with the largest part taking up what rounding has lost."""
    rounded = {part: round(cost, digits) for part, cost in parts.items()}
    largest = max(parts, key=parts.__getitem__)
    lost = round(total, digits) - sum(rounded.values())
    return rounded | {largest: round(rounded[largest] + lost, digits)}


def _dearest_first(rows: list[Json]) -> list[Json]:
    return sorted(rows, key=itemgetter("cost"), reverse=True)
