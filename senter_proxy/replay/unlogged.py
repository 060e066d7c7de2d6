"""What an agent's log leaves out of its requests, and how a replay makes up for it.

Three things are taken from the billed usage, and all else is modelled as for any request:

- for each model, how many tokens its provider counts for one of ours;
- from the first request of a stretch, the size of its opening and how much of it was cached;
- whether the cache missed where nothing in the log says why. It would have with the proxy too.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from senter_proxy.handoff.cost.parts import OUTPUT
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.pipeline.itemising import Itemised
from senter_proxy.policy.loading import Settings
from senter_proxy.replay.figures import Side, Spend
from senter_proxy.replay.readers import Billed, Request
from senter_proxy.turn import Inbound, Json
from senter_proxy.wire.coding import Unreadable, serialise
from senter_proxy.wire.formats import read_turn

FILLER = " a"
TELLING_GROWTH = 1000  # tokens; over fewer, a reminder or two would decide the ratio
LEAST_RATIO, MOST_RATIO = 0.5, 3.0
MOST_UNSEEN = 1_000_000  # tokens


@dataclass(frozen=True)
class Fit:
    """Of one stretch."""

    first: Request
    ratio: float  # the provider's tokens for one of ours
    filler: str  # stands for the instructions and tools that were billed and not logged
    surplus: int  # or, where the log has them, the provider's tokens by which we count too many

    def completed(self, request: Request) -> Json:
        body, text = request.body, self.filler
        if not text:
            return body
        if request.format == "responses":
            return body | {"instructions": body.get("instructions", "") + text}
        if request.format == "messages":
            return body | {"system": [{"type": "text", "text": text}, *body.get("system", ())]}
        return body | {"messages": [{"role": "system", "content": text}, *body["messages"]]}

    def as_billed(self, request: Request, spend: Spend, opening: int) -> tuple[Spend, float]:
        """In the provider's tokens, and the cost of a miss that only the log shows.

        `opening` is our count of the instructions and tools.
        """
        original, proxied = self._scaled(spend.original), self._scaled(spend.proxied)
        billed, opening, missed = request.billed, self._theirs(opening), 0.0
        if billed and request is self.first:
            # A changed request would find no more than its opening in the cache.
            warm = billed.cached if proxied == original else min(billed.cached, opening)
            original, proxied = _reading(original, billed.cached), _reading(proxied, warm)
        elif billed and billed.cached < original.cached / 2:
            kept, foreseen = opening if billed.cached else 0, original
            original, proxied = (_reading(s, min(kept, s.cached)) for s in (original, proxied))
            missed = _cost(spend, original) - _cost(spend, foreseen)
        bills = spend.bills | {
            name: _resized(spend.bills[name], _cost(spend, side))
            for name, side in (("no_proxy", original), ("proxy", proxied))
            if name in spend.bills
        }
        sides = {"original": original, "proxied": proxied, "bills": bills}
        return spend.model_copy(update=sides | {"memory": round(spend.memory * self.ratio)}), missed

    def _scaled(self, side: Side) -> Side:
        prompt, cached, held = map(self._theirs, (side.prompt, side.cached, _held(side)))
        return Side(prompt=prompt, cached=cached, written=held - cached, output=side.output)

    def _theirs(self, prefix: int) -> int:
        return max(0, round(prefix * self.ratio) - self.surplus)


def fits_for(
    requests: Iterable[Request], settings: Settings, counter: TokenCounter
) -> dict[str, Fit]:
    """By stretch."""
    ends: dict[str, tuple[Request, Request]] = {}
    for request in requests:
        if request.billed and request.stretch:
            first, _ = ends.get(request.stretch, (request, request))
            ends[request.stretch] = first, request
    theirs: Counter[str] = Counter()
    ours: Counter[str] = Counter()
    starts = []
    for stretch, (first, last) in ends.items():
        counted = list(_counted((first, last), settings, counter))
        if len(counted) < 2:
            continue
        (billed, start), (billed_last, end) = counted
        starts.append((stretch, first, billed, start))
        if first.body["model"] == last.body["model"] and end > start:
            theirs[first.body["model"]] += billed_last.prompt - billed.prompt
            ours[first.body["model"]] += end - start
    per_filler = counter.count(FILLER * 1000) / 1000
    fits = {}
    for stretch, first, billed, start in starts:
        model = first.body["model"]
        ratio = theirs[model] / ours[model] if ours[model] >= TELLING_GROWTH else 1.0
        ratio = min(MOST_RATIO, max(LEAST_RATIO, ratio))
        unseen = min(MOST_UNSEEN, billed.prompt / ratio - start)
        filler, surplus = FILLER * round(unseen / per_filler), max(0, round(-unseen * ratio))
        fits[stretch] = Fit(first, ratio, filler, surplus)
    return fits


def _counted(
    requests: Iterable[Request], settings: Settings, counter: TokenCounter
) -> Iterator[tuple[Billed, int]]:
    for request in requests:
        assert request.billed
        inbound = Inbound(serialise(request.body), {}, request.time, format=request.format)
        try:
            yield request.billed, counter.of_prompt(read_turn(inbound, settings))
        except Unreadable:
            return


def _resized(bill: Itemised, prompt_cost: float) -> Itemised:
    """So that its parts still add up."""
    own = sum(cost for part, cost in bill.parts.items() if part != OUTPUT) or 1.0
    parts = {p: cost if p == OUTPUT else cost * prompt_cost / own for p, cost in bill.parts.items()}
    return bill.model_copy(update={"parts": parts})


def _reading(side: Side, cached: int) -> Side:
    """With that much read from the cache, and the rest of what it can hold written."""
    cached = min(cached, _held(side))
    return side.model_copy(update={"cached": cached, "written": _held(side) - cached})


def _held(side: Side) -> int:
    return side.prompt if side.written is None else side.cached + side.written


def _cost(spend: Spend, side: Side) -> float:
    return spend.price.of_prompt(side.prompt, side.cached, side.written)
