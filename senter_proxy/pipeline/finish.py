"""What a finished request leaves behind: its account, and its record in the notebook."""

from functools import partial

from senter_proxy.answers.memory import teaching
from senter_proxy.decision import Route
from senter_proxy.handoff.decision_reply import Shown
from senter_proxy.models.roster import Models
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.writing.exchange import Escalation, Exchange
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.services import Services
from senter_proxy.routing import guards, objections
from senter_proxy.turn import Reply


def conclude(
    services: Services, plan: Plan, reply: Reply | None, shown: Shown | None = None
) -> None:
    """Once the client has its reply, or has gone. `reply` is what it was given."""
    turn, handoff, decision = plan.turn, plan.handoff, plan.decision
    whole = reply if reply and reply.finish_reason else None
    if turn and whole:
        services.threads.keep(turn, whole)
    if turn is None or decision.route is Route.PASS or decision.reason == guards.BY_ALIAS:
        return
    if handoff:
        services.escalations.settle(turn, handoff, whole, plan.shadow)
    if plan.shadow:
        return
    if whole and decision.route is Route.PLUGIN:
        services.plugins.remember(whole.text)
    ledger = handoff.ledger.model_dump_json() if handoff and whole else None
    exchange = partial(_exchange_of, plan, whole, shown, services.models)
    services.notebook.note(exchange, ledger, size=len(turn.inbound.raw))


async def _exchange_of(
    plan: Plan, reply: Reply | None, shown: Shown | None, models: Models
) -> Exchange:
    assert plan.turn
    turn, handoff, policy = plan.turn, plan.handoff, plan.settings.policy
    answered = plan.decision.route.is_local
    firsthand = await objections.is_ordinary_chat(turn, plan.settings.rules, models)
    facts = [(fact, "upstream") for fact in handoff.saved_facts] if handoff else []
    if firsthand and turn.latest.role == "user" and (taught := teaching.taught_in(turn.words)):
        facts.append((taught, "taught"))
    escalated = Escalation(
        to=policy.upstream.model or turn.model,
        reason=plan.decision.reason,
        handoff_bytes=handoff.size if handoff else 0,
        decision=shown.decision if shown else None,
        importance=shown.importance if shown else None,
    )
    return Exchange(
        history=handoff.history if handoff else History.of(turn, policy.notebook),
        reply=reply.as_message() if reply else None,
        intent=plan.decision.intent,
        answered_locally=answered,
        by_plugin=plan.decision.route is Route.PLUGIN,
        firsthand=firsthand,
        escalation=None if answered or (reply and reply.tool_calls) else escalated,
        facts=tuple(facts),
        request_id=turn.inbound.id,
        handoff="\n".join(handoff.layout.documents) if handoff and handoff.layout else "",
    )
