"""What a finished request leaves behind: its account, and its record in the notebook."""

from dataclasses import dataclass
from functools import cached_property, partial

from senter_proxy.answers.memory import teaching
from senter_proxy.decision import Route
from senter_proxy.handoff.decision_reply import Shown
from senter_proxy.handoff.outgoing import Attempt, Outgoing
from senter_proxy.handoff.settlement import Settlement, learn_from, settle
from senter_proxy.language.statements import Statement
from senter_proxy.models.roster import Models
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.writing.exchange import Escalation, Exchange
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.services import Services
from senter_proxy.routing import guards, objections
from senter_proxy.turn import Reply

CLIENT_LEFT = 499


@dataclass(frozen=True)
class Result:
    """What came of a plan, once the client has its reply or has gone."""

    plan: Plan
    status: int
    reply: Reply | None  # what the client was given
    attempts: tuple[Attempt, ...] = ()
    shown: Shown | None = None
    saved_facts: tuple[Statement, ...] = ()

    @classmethod
    def supposed(cls, plan: Plan, status: int, reply: Reply | None) -> "Result":
        """Had the plan been carried out, and answered so. For shadow mode and replay."""
        attempts = () if plan.decision.route.is_local else (Attempt(plan.outgoing, status),)
        return cls(plan, status, reply, attempts)

    @cached_property
    def settlement(self) -> Settlement | None:
        return settle(self.plan.account, self.attempts) if self.plan.account else None

    @property
    def sent(self) -> Outgoing | None:
        return self.settlement.sent if self.settlement else None

    @property
    def handoff_bytes(self) -> int:
        return self.sent.handoff_bytes if self.sent else 0

    @property
    def whole_reply(self) -> Reply | None:
        return self.reply if self.reply and self.reply.finish_reason else None


def conclude(services: Services, result: Result) -> None:
    plan, whole = result.plan, result.whole_reply
    turn, decision = plan.turn, plan.decision
    if turn and whole:
        services.threads.keep(turn, whole)
    if turn is None or decision.route is Route.PASS or decision.reason == guards.BY_ALIAS:
        return
    ledger = _keep_account(services, result)
    if plan.shadow:
        return
    if whole and decision.route is Route.PLUGIN:
        services.plugins.remember(whole.text)
    exchange = partial(_exchange_of, result, services.models)
    services.notebook.note(exchange, ledger, size=len(turn.inbound.raw))


def _keep_account(services: Services, result: Result) -> str | None:
    """Returns the ledger to store."""
    plan, settlement, reply = result.plan, result.settlement, result.whole_reply
    if not (settlement and plan.account and plan.history):
        return None
    ledger = settlement.ledger
    if session := result.sent and result.sent.headers and ledger.session:
        services.preparer.sessions.sent(session, ledger.session_holds)
    if reply is None:
        return None
    services.ledgers.keep(plan.history, plan.shadow, ledger)
    if session:  # two conversations that open alike differ from the first reply on
        services.ledgers.keep(plan.history.followed_by(reply.as_message()), plan.shadow, ledger)
    # In shadow, the reply is to the original.
    real = (Attempt(plan.original, result.status, reply),) if plan.shadow else result.attempts
    learn_from(plan.account, real)
    return ledger.model_dump_json()


async def _exchange_of(result: Result, models: Models) -> Exchange:
    plan, reply, shown = result.plan, result.whole_reply, result.shown
    assert plan.turn
    turn, sent, answered = plan.turn, result.sent or plan.original, plan.decision.route.is_local
    firsthand = await objections.is_ordinary_chat(turn, plan.settings.rules, models)
    facts = [(fact, "upstream") for fact in result.saved_facts]
    if firsthand and turn.latest.role == "user" and (taught := teaching.taught_in(turn.words)):
        facts.append((taught, "taught"))
    escalated = Escalation(
        to=sent.target.model or turn.model,
        reason=plan.decision.reason,
        handoff_bytes=sent.handoff_bytes,
        decision=shown.decision if shown else None,
        importance=shown.importance if shown else None,
    )
    return Exchange(
        history=plan.history or History.of(turn, plan.settings.policy.notebook),
        reply=reply.as_message() if reply else None,
        intent=plan.decision.intent,
        answered_locally=answered,
        by_plugin=plan.decision.route is Route.PLUGIN,
        firsthand=firsthand,
        escalation=None if answered or (reply and reply.tool_calls) else escalated,
        facts=tuple(facts),
        request_id=turn.inbound.id,
        handoff="\n".join(sent.documents),
    )
