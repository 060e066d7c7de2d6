"""Choosing a request's target, and opening its account at that target's prices."""

import asyncio
from dataclasses import replace

from senter_proxy.decision import Route
from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.cost.ledgers import previous_request
from senter_proxy.handoff.cost.prompt_cache import Cache
from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.shortening.inputs import prompt_limit
from senter_proxy.notebook.content.history import History
from senter_proxy.pipeline.services import Services
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.upstream import Price
from senter_proxy.routing.gates.gating import Gating
from senter_proxy.turn import Inbound, Turn
from senter_proxy.upstreams.caching import LONG_WRITE_PREMIUM, Writes
from senter_proxy.upstreams.profiles import Profiles, Refused
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.cache_marks import RequestMarks, request_marks
from senter_proxy.wire.formats import format_of

COUNTED_IN_A_THREAD = 200_000  # bytes


def usual(inbound: Inbound, policy: Policy, acting: bool = True) -> Target:
    renames = acting and inbound.headers.get("x-senter-route") != Route.PASS
    return Target.of(policy, format_of(inbound), renames)


async def as_asked(
    services: Services, turn: Turn, history: History, policy: Policy, shadow: bool
) -> Escalation:
    """To the usual model."""
    target = usual(turn.inbound, policy).asked_for(turn, services.profiles)
    layout = Layout(turn, services.models.tokens)
    is_large = len(turn.inbound.raw) > COUNTED_IN_A_THREAD
    prompt = await asyncio.to_thread(lambda: layout.prompt) if is_large else layout.prompt
    found = await services.ledgers.find(history, shadow)
    price, cache = _terms(target, turn, policy)
    account = Account(found.ledger, price, cache, prompt, price, cache, history.time)
    if found.missed:
        account = account.after_a_missed_request(len(history.messages) - previous_request(history))
    elif (
        found.ledger.erasure and not found.ledger.requests and (before := previous_request(history))
    ):
        # Forgetting removes ledgers. Taking this history to be uncached would invite a dear cut.
        place = await services.notebook.locate(history)
        if place.session and place.known >= before:
            since = len(history.messages) - before
            account = account.last_heard_of(since, place.session.last_touched)
    asked = Escalation(history, policy, target, account, layout)
    is_stale = found.voided and not found.missed
    return asked.with_ledger(unsigned=layout.stale_after_an_edit) if is_stale else asked


def gated(asked: Escalation, gating: Gating, profiles: Profiles) -> tuple[Escalation, Gating]:
    """To the gate's cheaper model, unless that was refused or would need the history cut."""
    if Refused.GATES in asked.target.profile.refused:
        gating = replace(gating, may_edit=False)
    if gating.cheaper_model is None:
        return asked, gating
    target = asked.target.switched_to(gating.cheaper_model, asked.turn, profiles)
    limit = prompt_limit(asked.turn, target)
    is_too_small = limit is not None and asked.account.original.tokens > limit
    if is_too_small or Refused.MODEL in target.profile.refused:
        return asked, replace(gating, may_switch=False)
    price, cache = _terms(target, asked.turn, asked.policy)
    account = replace(asked.account, price=price, cache=cache)
    layout = replace(asked.as_sent, model=target.model)
    return replace(asked, target=target, account=account, as_sent=layout), gating


def _terms(target: Target, turn: Turn, policy: Policy) -> tuple[Price, Cache]:
    rules, price = target.caching, target.price(policy.prices)
    marks = request_marks(turn) if rules.writes is Writes.AT_MARKS else RequestMarks()
    if marks.are_long and price.cache_write:
        price = price.model_copy(update={"cache_write": price.input * LONG_WRITE_PREMIUM})
    return price, Cache(rules, marks)
