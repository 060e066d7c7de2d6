"""The figures of a report, from a replay or from the decision log alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import median

from pydantic import BaseModel, Field

from senter_proxy.decision import Route
from senter_proxy.handoff.cost.prompt_cache import Use
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.pipeline.finish import Result
from senter_proxy.pipeline.itemising import Itemised, output_tokens
from senter_proxy.policy.wiring.upstream import MAIN, Price
from senter_proxy.turn import Json
from senter_proxy.upstreams.caching import WRITE_PREMIUM

NOWHERE = "(refused)"
BILLINGS = {
    "with_cache": "with the cache discount",
    "with_cache_writes": f"with cache writes at {WRITE_PREMIUM}",
    "without_cache": "with no discount",
}


class Side(BaseModel):
    prompt: int = 0
    cached: int = 0
    output: int = 0
    written: int | None = None  # to the cache; None: all that was not read from it

    @classmethod
    def of(cls, use: Use, output: int) -> "Side":
        return cls(prompt=use.tokens, cached=use.cached, written=use.written, output=output)


class Spend(BaseModel):
    """One request's tokens, with no proxy and through it."""

    price: Price
    original: Side
    proxied: Side
    memory: int = 0  # of the proxied prompt, from other conversations
    proxied_price: Price | None = None  # where it went to another model
    bills: dict[str, Itemised] = Field(default_factory=dict)  # an older log has none

    @classmethod
    def of(cls, result: Result, counter: TokenCounter) -> "Spend | None":
        """None for a request that failed, or that the proxy had no part in."""
        if result.settlement is None or result.itemising is None or result.reply is None:
            return None
        bill, output = result.settlement.bill, output_tokens(result.reply, counter)
        wasted = sum(output_tokens(each, counter) for each in result.settlement.discarded)
        upstream_output = 0 if result.plan.decision.route.is_local else output + wasted
        return cls(
            price=bill.original_price,
            original=Side.of(bill.original, output),
            proxied=Side.of(bill.sent, upstream_output),
            memory=bill.memory,
            proxied_price=None if bill.price == bill.original_price else bill.price,
            bills=result.itemising.bills(counter, output, upstream_output),
        )

    def as_logged(self) -> Json:
        bills = {name: each.model_dump(exclude_defaults=True) for name, each in self.bills.items()}
        return self.model_dump(exclude={"bills"}) | ({"bills": bills} if bills else {})

    @property
    def memory_cost(self) -> float:
        return (self.proxied_price or self.price).of_prompt(self.memory, 0)


class Writing(Spend):
    """One call to `notebook.writer`. All of it is memory, and none would be spent with no proxy."""

    @property
    def memory_cost(self) -> float:
        used = self.proxied
        prompt = self.price.of_prompt(used.prompt, used.cached, used.written)
        return prompt + self.price.of_reply(used.output)


class Outcome(BaseModel):
    route: Route
    intent: str
    reason: str
    ms: float
    handoff_bytes: int = 0
    gates: dict[str, Json] = Field(default_factory=dict)
    spend: Spend | None = None
    upstream: str | None = None
    dispatch: str | None = None  # why it went there

    @property
    def went_to(self) -> str | None:
        """None for a local answer. An older log names no upstream, as there was only one."""
        if self.route.is_local:
            return None
        return self.upstream or (NOWHERE if self.dispatch else MAIN)


def summarise(outcomes: Sequence[Outcome], writings: Sequence[Writing] = ()) -> Json:
    spends = [*(outcome.spend for outcome in outcomes if outcome.spend), *writings]
    times = defaultdict(list)
    for outcome in outcomes:
        times[outcome.route.value].append(outcome.ms)
    tokens = {
        name: _compared(
            sum(getattr(each.original, field) for each in spends),
            sum(getattr(each.proxied, field) for each in spends),
        )
        for name, field in (("input", "prompt"), ("cached_input", "cached"), ("output", "output"))
    }
    return {
        "requests": len(outcomes),
        "routes": dict(Counter(outcome.route.value for outcome in outcomes).most_common()),
        "upstream_calls_avoided": sum(outcome.route.is_local for outcome in outcomes),
        "handoffs": sum(outcome.handoff_bytes > 0 for outcome in outcomes),
        "gates": _gates(outcomes),
        "upstreams": _upstreams(outcomes),
        "tokens": tokens,
        "cost": {billing: costs(spends, billing) for billing in BILLINGS},
        "input_cost": {billing: costs(spends, billing, with_output=False) for billing in BILLINGS},
        "memory": {
            "tokens": sum(each.memory for each in spends),
            "cost": round(sum(each.memory_cost for each in spends), 6),
        },
        "latency_ms": {
            route: {"median": round(median(ms), 2), "p95": sorted(ms)[int(len(ms) * 0.95)]}
            for route, ms in times.items()
        },
    }


def _upstreams(outcomes: Sequence[Outcome]) -> list[Json]:
    """A row for each upstream and reason, so that each rule's saving stands by itself."""
    ways = defaultdict(list)
    for outcome in outcomes:
        if outcome.went_to:
            ways[outcome.went_to, outcome.dispatch or ""].append(outcome)
    return [
        {"upstream": upstream, "dispatch": dispatch or None, "requests": len(alike)}
        | {"cost": costs(each.spend for each in alike if each.spend)}
        for (upstream, dispatch), alike in sorted(ways.items())
    ]


def _gates(outcomes: Sequence[Outcome]) -> list[Json]:
    verdicts = defaultdict(list)
    for outcome in outcomes:
        for name, verdict in outcome.gates.items():
            verdicts[name, verdict["decision"]].append(verdict)
    return [
        {
            "gate": name,
            "decision": decision,
            "requests": len(alike),
            "by_rule": sum(each["source"] == "rule" for each in alike),
            "acted": sum(each["acted"] for each in alike),
        }
        for (name, decision), alike in sorted(verdicts.items())
    ]


def costs(spends: Iterable[Spend], billing: str = "with_cache", with_output: bool = True) -> Json:
    totals = [0.0, 0.0]
    for spend in spends:
        sides = ((spend.original, spend.price), (spend.proxied, spend.proxied_price or spend.price))
        for index, (side, listed) in enumerate(sides):
            price = _billed(listed, billing)
            totals[index] += price.of_prompt(side.prompt, side.cached, side.written)
            totals[index] += price.of_reply(side.output) * with_output
    return _compared(*totals)


def _billed(price: Price, billing: str) -> Price:
    if billing == "with_cache_writes":
        return price.model_copy(update={"cache_write": price.input * WRITE_PREMIUM})
    if billing == "without_cache":
        return Price(input=price.input, cached_input=price.input, output=price.output)
    return price


def _compared(original: float, proxied: float) -> Json:
    ratio = round(proxied / original, 4) if original else None
    return {"no_proxy": round(original, 6), "proxy": round(proxied, 6), "ratio": ratio}
