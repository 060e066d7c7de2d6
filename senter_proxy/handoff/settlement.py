"""Folding a request's attempts into one bill and one ledger, once it has ended."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from senter_proxy.handoff.cost.account import Account, Bill
from senter_proxy.handoff.cost.ledger import Ledger
from senter_proxy.handoff.outgoing import Attempt, Outgoing
from senter_proxy.turn import Reply


@dataclass(frozen=True)
class Settlement:
    bill: Bill
    ledger: Ledger
    sent: Outgoing | None = None  # the request that the conversation goes on from
    discarded: tuple[Reply, ...] = ()  # paid for, and never shown


def settle(account: Account, attempts: Sequence[Attempt]) -> Settlement:
    starts = [n for n, each in enumerate(attempts) if not each.outgoing.is_tool_round]
    if not starts:
        unsent = account.forecast(None)
        return Settlement(unsent.bill, unsent.ledger)
    final = attempts[starts[-1]]
    assert final.outgoing.forecast
    bill, ledger = final.outgoing.forecast.bill, final.outgoing.forecast.ledger
    for each in attempts:
        if each is not final and each.status == 200 and each.outgoing.forecast:
            extra = each.outgoing.forecast.bill
            bill = replace(
                bill,
                sent=bill.sent + extra.sent,
                sent_cached=bill.sent_cached + extra.sent_cached,
                memory=bill.memory + extra.memory,
            )
            credit = ledger.credit - extra.price.of_prompt(extra.sent, extra.sent_cached)
            ledger = ledger.model_copy(update={"credit": credit})
    discarded = tuple(each.reply for each in attempts[: starts[-1]] if each.reply)
    return Settlement(bill, ledger, final.outgoing, discarded)


def learn_from(account: Account, attempts: Sequence[Attempt]) -> None:
    """What the reported usage says of the upstream's cache and tokenizer."""
    first = next((each for each in attempts if each.status == 200), None)
    if not (first and first.reply and first.reply.usage and first.outgoing.forecast):
        return
    if first.outgoing.headers:
        return  # an agent's usage is of all its inner calls
    bill, last = first.outgoing.forecast.bill, account.ledger.time
    first.outgoing.target.profile.learn_from_usage(
        first.reply.usage, bill.sent, bill.sent_cached, idle_s=last and account.now - last
    )
