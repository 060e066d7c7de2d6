"""Deciding a turn and preparing it for an upstream. Failures are the caller's to catch."""

from dataclasses import replace
from functools import partial

from senter_proxy.answers.answer import Question
from senter_proxy.answers.memory.forgetting import spared_by
from senter_proxy.decision import Decision, Route, Source
from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.memory.depth import Wish
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.handoff.prepare import repeated
from senter_proxy.language.tags import Role, Tagged
from senter_proxy.notebook.content.history import History
from senter_proxy.pipeline import triage
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.targeting import Targeting, gated
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.schema import EscalationRule
from senter_proxy.policy.wiring.upstream import SENTER
from senter_proxy.routing import guards, objections, wishes
from senter_proxy.routing.answer_form import wants_decision
from senter_proxy.routing.escalation import first_match
from senter_proxy.routing.gates.gating import Gating
from senter_proxy.wire.large.aside import aside_to_decide


def unplanned(decision: Decision, targeting: Targeting, shadow: bool = False) -> Plan:
    """The request as it came, to the first upstream on its course."""
    order, request = targeting.order(), targeting.request
    original = targeting.as_it_came(order[0] if order else targeting.course.to)
    return Plan(decision, targeting, original, order, request.turn, shadow=shadow)


async def planned(targeting: Targeting, shadow: bool) -> Plan:
    services, course = targeting.services, targeting.course
    turn, settings, rule, answer = targeting.request.turn, targeting.request.settings, None, None
    tagged: Tagged | None = None
    assert turn

    llm = None if course.is_private and course.to != SENTER else services.models.llm
    decision = guards.check(turn, settings, llm)
    if (
        decision
        and decision.route is not Route.ESCALATE
        and decision.reason not in guards.SIDE_REQUESTS
    ):
        return unplanned(decision, targeting, shadow)
    history = History.of(turn, settings.policy.notebook)
    asked = await targeting.as_asked(history, shadow)
    if not decision and (rule := first_match(settings.policy.escalation.rules, turn.words)):
        decision = Decision(Route.ESCALATE, rule.name, Source.RULE)
    if not decision or decision.route is Route.ESCALATE:
        tagged = await wishes.tagged_if_needed(turn, services.models)
    if not decision:
        order = targeting.order()
        question = Question(turn, history, settings, services.notebook, tagged)
        otherwise = await targeting.at(order[0] if order else course.to, asked)
        decision, answer = await triage.decide(question, otherwise, targeting)
    # A plugin's service may yet fail, and then the turn goes upstream.
    if targeting.acting and (not decision.route.is_local or (answer and answer.job)):
        targeting = await targeting.ruled(asked, rule)
    plan = unplanned(decision, targeting, shadow)
    plan = replace(plan, history=history, answer=answer, asked=asked, rule=rule, tagged=tagged)
    return await prepared(plan)


async def prepared(plan: Plan) -> Plan:
    """For the upstream that its original is addressed to."""
    assert plan.asked and plan.turn
    targeting, turn, settings = plan.targeting, plan.turn, plan.settings
    there = await targeting.at(plan.original.target.name, plan.asked)
    original = await aside_to_decide(turn, there.untouched)
    plan = replace(plan, original=original, account=there.account)
    if plan.decision.route.is_local:
        if not (plan.answer and plan.answer.job):
            return plan
        return replace(plan, prepared=await aside_to_decide(turn, repeated, there))
    if not plan.upstreams:
        return plan
    if plan.decision.route is Route.PASS:
        if plan.shadow:
            return plan
        return replace(plan, prepared=await aside_to_decide(turn, _for_a_summary, there))
    gating = Gating(turn, settings, there.target.model, may_act=not plan.shadow)
    chosen, gating = gated(there, gating, targeting.services.profiles)
    prepare = partial(_rewritten, targeting, chosen, plan.rule, gating, _wish_of(plan))
    return replace(plan, prepared=await prepare(), refit=prepare, gating=gating)


def _wish_of(plan: Plan) -> Wish:
    """A request to forget must not bring that very thing to the upstream."""
    assert plan.turn
    tagged = plan.tagged
    if plan.decision.intent == "forget" or (tagged and tagged.having(Role.FORGET)):
        return Wish(may_tell=lambda _: False)
    waiting = plan.targeting.services.notebook.orders.yet_to_forget(plan.turn.owner_key)
    looks_up = bool(tagged and tagged.having(Role.LOOK_UP, Role.LIST_FACTS))
    return Wish(looks_up, spared_by(plan.turn.words, waiting))


def _for_a_summary(there: Escalation) -> Outgoing | None:
    """A client that asks for one resends the conversation, which is cached with our notes."""
    if not there.turn.history or not there.ledger.has_edits or there.target.is_hermes_agent:
        return None
    layout = there.as_sent.with_edits(there.ledger, None, tools=())
    body = None if layout.is_original else layout.body()
    return Outgoing(there.target, there.account.forecast(layout.prompt), body)


async def _rewritten(
    targeting: Targeting,
    chosen: Escalation,
    rule: EscalationRule | None,
    gating: Gating,
    wish: Wish,
) -> Outgoing:
    services, turn, rules = targeting.services, chosen.turn, gating.settings.rules
    outgoing = await services.preparer.prepare(
        chosen,
        # Canary rewrites only on a rule's say-so, and the choice to shorten is not a rule's.
        may_rewrite=bool(rule) or chosen.policy.running_mode is not Mode.CANARY,
        wants_decision=await wants_decision(turn, rule, rules, services.models),
        is_ordinary_chat=partial(objections.is_ordinary_chat, turn, rules, services.models),
        wish=wish,
    )
    if not gating.edits:
        return outgoing
    return replace(outgoing, body=gating.applied_to(outgoing.body or turn.body))
