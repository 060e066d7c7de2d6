"""Asking Senter: from a turn's intent, through a local answer, to what might forbid that answer."""

from dataclasses import replace

from senter_proxy.answers import local
from senter_proxy.answers.answer import Answer, Question
from senter_proxy.answers.plugins.hosting.host import Plugins
from senter_proxy.decision import OTHER, Decision, Route, Source
from senter_proxy.models.roster import Models
from senter_proxy.policy.modes import Mode
from senter_proxy.routing import cascade, objections


async def decide(
    question: Question, models: Models, plugins: Plugins
) -> tuple[Decision, Answer | None]:
    turn, settings = question.turn, question.settings
    decision, answer = await _propose(question, models, plugins)
    if not decision.route.is_local:
        return decision, None
    if settings.policy.running_mode is Mode.CANARY and decision.source is Source.MODEL:
        return decision.escalated("canary-rules-only"), None
    last_reply = local.upstreams_last_reply(turn, settings.rules, plugins)
    objection = await objections.objection(turn, decision, last_reply, settings, models)
    if objection is None:
        return decision, answer
    # The upstream will say that it has forgotten, so that must be true of the notebook too.
    must_forget = decision.intent == "forget" and await objections.is_ordinary_chat(
        turn, settings.rules, models
    )
    return decision.escalated(objection), answer if must_forget else None


async def _propose(
    question: Question, models: Models, plugins: Plugins
) -> tuple[Decision, Answer | None]:
    turn, settings, answer = question.turn, question.settings, None
    decision = await cascade.propose(turn, settings, models, plugins)
    if decision.route.is_local:
        answer = await local.answer(decision, question, plugins)
    if answer and decision.intent == OTHER:
        return replace(decision, intent="recall", reason="in-notebook", confidence=1.0), answer
    if await cascade.suits_local_llm(turn, decision, settings, models):
        return replace(decision, route=Route.DIRECT, reason="simple-question"), None
    if answer:
        return decision, answer
    declined = decision.route.is_local and decision.intent != OTHER
    return decision.escalated("not-accounted-for" if declined else decision.reason), None
