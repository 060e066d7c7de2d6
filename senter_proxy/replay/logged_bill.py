"""The bill by an agent's own log, beside the one that replay models for no proxy."""

from collections import defaultdict
from collections.abc import Sequence

from senter_proxy.policy.wiring.upstream import Price
from senter_proxy.replay.figures import costs
from senter_proxy.replay.readers import Billed
from senter_proxy.replay.replayer import Step
from senter_proxy.turn import Json
from senter_proxy.upstreams.caching import LONG_WRITE_PREMIUM, WRITE_PREMIUM


def beside_the_log(steps: Sequence[Step], asides: Sequence[Billed]) -> Json | None:
    """None where nothing came from a log. Both bills are of the same requests, at one price."""
    by_session = defaultdict(list)
    for step in steps:
        if step.request.billed and step.outcome.spend:
            by_session[step.request.session].append(step)
    priced = [step for alike in by_session.values() for step in alike]
    if not priced:
        return None
    unpriced = (s.request.billed for s in steps if s.request.billed and not s.outcome.spend)
    left_out, misses = [*asides, *unpriced], [s.unexplained for s in priced if s.unexplained]
    return _compared(priced) | {
        "unexplained_misses": {"requests": len(misses), "cost": round(sum(misses), 6)},
        "left_out": {
            "requests": len(left_out),
            "tokens": sum(each.prompt + each.output for each in left_out),
        },
        "sessions": [{"session": name} | _compared(alike) for name, alike in by_session.items()],
    }


def in_words(logged: Json) -> list[str]:
    misses, left_out = logged["unexplained_misses"], logged["left_out"]
    lines = [
        f"With no proxy, the logged usage of {logged['requests']:,} requests comes to "
        f"${logged['cost']:,.2f}, and replay's model to ${logged['modelled_cost']:,.2f}."
    ]
    if misses["requests"]:
        lines.append(
            f"Of the model's, ${misses['cost']:,.2f} is for cache misses that the log shows and "
            f"does not explain ({misses['requests']:,}). They are charged with the proxy too."
        )
    if left_out["requests"]:
        lines.append(
            f"Neither has the calls that could not be replayed, such as summaries "
            f"({left_out['requests']:,}, of {left_out['tokens']:,} tokens)."
        )
    return lines


def _compared(steps: Sequence[Step]) -> Json:
    pairs = [(b, spend) for s in steps if (b := s.request.billed) and (spend := s.outcome.spend)]
    cost = sum(_cost(billed, spend.price) for billed, spend in pairs)
    modelled = costs(spend for _, spend in pairs)["no_proxy"]
    return {
        "requests": len(pairs),
        "tokens": {
            name: sum(getattr(billed, field) for billed, _ in pairs)
            for name, field in (("input", "prompt"), ("cached_input", "cached"), ("output",) * 2)
        },
        "cost": round(cost, 6),
        "modelled_cost": modelled,
        "ratio": round(modelled / cost, 4) if cost else None,
    }


def _cost(billed: Billed, price: Price) -> float:
    output = price.of_reply(billed.output)
    if not (billed.written_for_an_hour and price.cache_write):
        return price.of_prompt(billed.prompt, billed.cached, billed.written) + output
    # One request may write for both lifetimes, and a price has room for only one.
    long = billed.written_for_an_hour
    extra = long * (LONG_WRITE_PREMIUM - 1) + ((billed.written or 0) - long) * (WRITE_PREMIUM - 1)
    return price.of_prompt(billed.prompt + round(extra), billed.cached, 0) + output
