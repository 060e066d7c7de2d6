"""Folding a request's attempts into one bill and one ledger, once it has ended."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from senter_proxy.handoff.cost.account import Account, Bill
from senter_proxy.handoff.cost.ledger import Ledger
from senter_proxy.handoff.cost.prompt_cache import Use
from senter_proxy.handoff.outgoing import Attempt, Outgoing
from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.wire.writer import cache_use, counts

REST_S = 900.0  # after a refusal that nothing narrower explains
SURPRISE = 0.15  # of a prompt; providers round their hits, and count otherwise than we do
MOST_OVERRUNS = 2
TOLERATED_DEBT = 0.02  # of the bill with no proxy
REWRITE_REFUSED = "rewrite-refused"


@dataclass(frozen=True)
class Settlement:
    bill: Bill
    ledger: Ledger
    sent: Outgoing | None = None  # the request that the conversation goes on from
    discarded: tuple[Reply, ...] = ()  # paid for, and never shown


def settle(
    account: Account, turn: Turn, attempts: Sequence[Attempt], hidden: Sequence[Json] = ()
) -> Settlement:
    """`hidden` is the rounds of our tools that came before the reply."""
    depth = len(turn.spoken)
    starts = [n for n, each in enumerate(attempts) if not each.outgoing.is_tool_round]
    if not starts:
        unsent = account.forecast(None).with_ledger(depth=depth)
        return Settlement(unsent.bill, unsent.ledger)
    final = attempts[starts[-1]]
    assert final.outgoing.forecast
    bill, ledger = _as_reported(final)
    credit = ledger.credit
    for each in attempts:
        if each is not final and each.is_billed and each.outgoing.forecast:
            extra = each.outgoing.forecast.bill
            use = Use(*(a + b for a, b in zip(bill.sent, extra.sent, strict=True)))
            bill = replace(bill, sent=use, memory=bill.memory + extra.memory)
            credit -= extra.cost
    rounds = {at: each for at, each in ledger.rounds.items() if at < depth}
    changes: Json = {"depth": depth, "credit": credit, "rounds": rounds}
    if hidden and final.outgoing.tool_names:
        rounds[depth] = list(hidden)
    changes["unsigned"] = max(ledger.unsigned, final.unsigned(turn))
    if any(each.because == REWRITE_REFUSED for each in attempts):
        changes["refused_until"] = account.now + REST_S
    discarded = tuple(each.reply for each in attempts[: starts[-1]] if each.reply)
    return Settlement(bill, ledger.model_copy(update=changes), final.outgoing, discarded)


def _as_reported(attempt: Attempt) -> tuple[Bill, Ledger]:
    """An edited request that missed the cache is charged for it. No proxy is taken to have hit."""
    outgoing = attempt.outgoing
    assert outgoing.forecast
    bill, ledger = outgoing.forecast.bill, outgoing.forecast.ledger
    if outgoing.layout is None or outgoing.session or attempt.reply is None:
        return bill, ledger
    is_cut, has_hit = bool(outgoing.layout.checkpoint), outgoing.target.profile.has_hit
    (prompt, *_), (hit, _) = counts(attempt.reply), cache_use(attempt.reply.usage or {})
    sent = bill.sent
    if prompt < sent.tokens / 2 or not (has_hit or (is_cut and hit is not None)):
        return bill, ledger  # it reports no usage, or may have no cache at all
    cached = round(sent.tokens * min(1.0, (hit or 0) / max(1, prompt)))
    if sent.cached - cached <= SURPRISE * sent.tokens:
        return bill, ledger.model_copy(update={"overruns": 0}) if sent.cached else ledger
    real = replace(bill, sent=Use(sent.tokens, cached, sent.written + sent.cached - cached))
    credit = ledger.credit - (real.cost - bill.cost)
    overruns = ledger.overruns + (real.cost > real.original_cost)
    is_in_debt = is_cut and credit < -TOLERATED_DEBT * ledger.unproxied_bill
    is_stopped = ledger.is_stopped or overruns >= MOST_OVERRUNS or is_in_debt
    changes = {"credit": credit, "overruns": overruns, "is_stopped": is_stopped}
    return real, ledger.model_copy(update=changes)
