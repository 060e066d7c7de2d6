"""Carrying out a turn's order to remember or forget, and planning on from what came of it."""

import asyncio
from dataclasses import replace

from senter_proxy.answers import local
from senter_proxy.answers.memory import forgetting
from senter_proxy.decision import Route
from senter_proxy.pipeline import stages
from senter_proxy.pipeline.plan import Plan
from senter_proxy.turn import Turn

MORE_TIME_S = 10.0


def allow_time(deadline: asyncio.Timeout, turn: Turn) -> None:
    """A request to forget that failed open would be told, by the upstream, that it was done."""
    if forgetting.is_asked_in(turn):
        deadline.reschedule((deadline.when() or 0) + MORE_TIME_S)


async def carried_out(plan: Plan) -> Plan:
    answer, decision = plan.answer, plan.decision
    if answer is None or answer.effect is None:
        return plan
    done = await answer.effect()
    if decision.intent != "forget":
        return plan
    assert plan.turn and plan.history
    is_given = done and done.text and (decision.route.is_local or done.is_owed)
    if done and is_given and local.suits(done, plan.turn):
        return replace(plan, answer=done, decision=replace(decision, route=Route.RECALL))
    # Its notes were chosen before, and may hold what has just been forgotten.
    decision = decision.escalated("not-accounted-for") if decision.route.is_local else decision
    asked = await plan.targeting.as_asked(plan.history, shadow=False)
    return await stages.prepared(replace(plan, decision=decision, answer=done, asked=asked))
