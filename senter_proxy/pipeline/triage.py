"""Asking Senter: from a turn's intent, through a local answer, to what might forbid that answer."""

from dataclasses import replace

from senter_proxy.answers import local, trivial
from senter_proxy.answers.answer import Answer, Question
from senter_proxy.answers.plugins.hosting.host import Plugins
from senter_proxy.decision import OTHER, Decision, Route, Source
from senter_proxy.handoff.escalation import Escalation
from senter_proxy.models.roster import Models
from senter_proxy.pipeline.services import Services
from senter_proxy.pipeline.targeting import Targeting
from senter_proxy.policy.modes import Mode
from senter_proxy.routing import cascade, objections
from senter_proxy.routing.wishes import OFF_RECORD


async def decide(
    question: Question, otherwise: Escalation, targeting: Targeting
) -> tuple[Decision, Answer | None]:
    """`otherwise` is the request as it would go upstream."""
    turn, settings, services = question.turn, question.settings, targeting.services
    is_private = targeting.course.is_private
    models = services.models.without_llm() if is_private else services.models
    decision, answer = await _propose(question, models, services.plugins)
    if not decision.route.is_local:
        return decision, None
    if is_private and answer and (answer.job or decision.intent in ("remember", OFF_RECORD)):
        return decision.escalated("private"), None
    if settings.policy.running_mode is Mode.CANARY and decision.source is Source.MODEL:
        return decision.escalated("canary-rules-only"), None
    objection = "not-accounted-for" if answer and not (answer.text or answer.job) else None
    if objection is None:
        by_plugins = otherwise.ledger.plugin_answers
        last_reply = local.upstreams_last_reply(turn, settings.rules, by_plugins)
        is_fixed = bool(answer and trivial.could_have_written(answer.text, settings.rules))
        may_instruct = local.without_computed(
            turn, by_plugins, lambda words: services.plugins.recognise(words) in objections.COMPUTED
        )
        proposal = objections.Proposal(decision, question.now, last_reply, is_fixed, may_instruct)
        objection = await objections.objection(turn, proposal, settings, models)
    if objection is None and not targeting.course.used_up(otherwise.target.name):
        objection = _upstream_is_due(decision, answer, otherwise, services)
    if objection is None:
        return decision, answer
    # The upstream will say that it is done, so that must be true of the notebook too.
    is_order = answer and (answer.effect or decision.intent == "forget")
    is_meant = is_order and await objections.is_ordinary_chat(turn, settings.rules, models)
    if is_meant and answer and answer.is_owed and answer.text:
        return decision, answer
    return decision.escalated(objection), answer if is_meant else None


def _upstream_is_due(
    decision: Decision, answer: Answer | None, otherwise: Escalation, services: Services
) -> str | None:
    """Why a right answer is still better left to the upstream."""
    if answer and (answer.effect or decision.intent == "forget"):
        return None
    if services.refused_keys.includes(otherwise.turn.inbound, otherwise.target):
        return "key-refused"
    only_here = (answer and answer.job) or decision.intent in ("time", "date")
    return None if only_here or otherwise.account.affords_silence() else "keeps-cache-warm"


async def _propose(
    question: Question, models: Models, plugins: Plugins
) -> tuple[Decision, Answer | None]:
    turn, settings, answer = question.turn, question.settings, None
    decision = await cascade.propose(turn, question.tagged, settings, models, plugins)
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
