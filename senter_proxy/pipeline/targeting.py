"""Choosing a request's target, and opening its account at that target's prices."""

import asyncio
from dataclasses import replace

from senter_proxy.decision import Route
from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.shortening.inputs import prompt_limit
from senter_proxy.notebook.content.history import History
from senter_proxy.pipeline.services import Services
from senter_proxy.policy.schema import Policy
from senter_proxy.routing.gates.gating import Gating
from senter_proxy.turn import Inbound, Turn
from senter_proxy.upstreams.profiles import Profiles
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.formats import format_of

COUNTED_IN_A_THREAD = 200_000  # bytes


def usual(inbound: Inbound, policy: Policy, acting: bool = True) -> Target:
    renames = acting and inbound.headers.get("x-senter-route") != Route.PASS
    return Target.of(policy, format_of(inbound), renames)


async def as_asked(
    services: Services, turn: Turn, history: History, policy: Policy, shadow: bool
) -> Escalation:
    """To the usual model."""
    target = usual(turn.inbound, policy).asked_for(turn.model, services.profiles)
    layout, price = Layout(turn, services.models.tokens), target.price(policy.prices)
    is_large = len(turn.inbound.raw) > COUNTED_IN_A_THREAD
    prompt = await asyncio.to_thread(lambda: layout.prompt) if is_large else layout.prompt
    ledger = await services.ledgers.find(history, shadow)
    account = Account(ledger, price, price, history.time, target.cache_seconds, prompt)
    return Escalation(history, policy, target, account, layout)


def cheapest(asked: Escalation, gating: Gating, profiles: Profiles) -> tuple[Escalation, Gating]:
    """To the gate's cheaper model, unless history would have to be cut to fit it."""
    if gating.cheaper_model is None:
        return asked, gating
    target = asked.target.switched_to(gating.cheaper_model, profiles)
    limit = prompt_limit(asked.turn, target)
    if limit is not None and asked.account.original.tokens > limit:
        return asked, replace(gating, may_switch=False)
    account = replace(asked.account, price=target.price(asked.policy.prices))
    layout = replace(asked.as_sent, model=target.model)
    return replace(asked, target=target, account=account, as_sent=layout), gating
