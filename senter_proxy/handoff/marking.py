"""Adding cache marks, for an upstream that caches nothing without them.

A write costs a quarter more than plain input, so it is made only if a read is likely to follow.
"""

from dataclasses import replace

from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.cost.prompt_cache import Added, Prompt
from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.upstreams.caching import Writes
from senter_proxy.upstreams.profiles import Refused
from senter_proxy.wire.cache_marks import MOST_MARKS, count_marks

# Requests in a row that could have read a cache.
AT_FIRST, AFTER_A_LOSS = 2, 4
ROUNDING = 1e-4  # of money
SMALLEST_GAP = 500  # tokens after the client's own last mark


def planned(escalation: Escalation) -> Escalation:
    """With an account that counts on our marks, however the request comes to be laid out."""
    if not _takes_marks(escalation) or (own := count_marks(escalation.turn)) >= MOST_MARKS:
        return escalation
    account, room = escalation.account, MOST_MARKS - own
    if _has_a_gap(account):
        cache = replace(
            account.cache,
            marks=account.cache.marks._replace(are_long=False),
            added=Added(end=True, opening=not own, bridge=room > 1),
        )
        price = escalation.target.price(escalation.policy.prices)
        marking = replace(account, cache=cache, price=price)
        prompt = escalation.as_last_seen(escalation.ledger.sent_checkpoint).prompt
        unread = escalation.target.profile.unread_writes
        if _is_worth_it(marking, replace(account, price=price), prompt, unread):
            return replace(escalation, account=marking)
    cache = replace(account.cache, added=Added(bridge=True))
    return replace(escalation, account=replace(account, cache=cache)) if own else escalation


def applied(escalation: Escalation, outgoing: Outgoing) -> Outgoing:
    account, layout = escalation.account, outgoing.layout or escalation.as_sent
    if not any(account.cache.added):
        return outgoing
    places = account.cache.to_mark(layout.prompt, account.ledger.cached, account.now)
    if not places:
        return outgoing
    marked = layout.with_marks(places, account.cache.marks.are_long)
    body = (outgoing.body or layout.body()) | marked
    return replace(outgoing, layout=layout, body=body, marks_its_end=account.cache.added.end)


def _takes_marks(escalation: Escalation) -> bool:
    """Translation places its own."""
    target, price = escalation.target, escalation.account.price
    return (
        escalation.policy.handoff.cache_marks
        and escalation.account.cache.rules.writes is Writes.AT_MARKS
        and price.cached_input < price.input
        and target.format.takes_marks
        and not (target.is_translated or target.is_hermes_agent)
        and Refused.MARKS not in target.profile.refused
    )


def _has_a_gap(account: Account) -> bool:
    prompt, cache = account.original, account.cache
    if cache.marks.last or any(at >= prompt.end for at in prompt.marked):
        return False
    unmarked = prompt.prefixes[prompt.end][1] - cache.cacheable(prompt)
    return not cache.is_used_by(prompt) or unmarked >= SMALLEST_GAP


def _is_worth_it(marking: Account, plain: Account, prompt: Prompt, unread: int) -> bool:
    premium, credit = marking.cost(prompt) - plain.cost(prompt), plain.ledger.credit
    if premium < 0 or (0 < premium <= credit and plain.pace >= -1):
        return True
    return plain.pace >= (AFTER_A_LOSS if credit < -ROUNDING else AT_FIRST) + unread
