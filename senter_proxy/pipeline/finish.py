"""What a finished request leaves behind: its account, and its record in the notebook."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from senter_proxy.answers import local
from senter_proxy.answers.memory import teaching
from senter_proxy.decision import Route
from senter_proxy.failure import HttpError
from senter_proxy.handoff.decision_reply import Shown
from senter_proxy.handoff.lessons import learn_from_usage
from senter_proxy.handoff.outgoing import Attempt, Outgoing
from senter_proxy.handoff.settlement import Settlement, settle
from senter_proxy.language.statements import Statement
from senter_proxy.models.roster import Models
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.writing.exchange import Escalation, Exchange
from senter_proxy.pipeline.itemising import Itemising
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.services import Services
from senter_proxy.pipeline.writer.access import caller_for_writer
from senter_proxy.routing import guards, objections
from senter_proxy.turn import Inbound, Json, Reply, Turn
from senter_proxy.upstreams.target import Target

CLIENT_LEFT = 499
PLUGIN_ANSWERS = 20
WATCHED_S = 86_400  # after the last edit; even a request after a long pause warms a cache


@dataclass(frozen=True)
class Result:
    """What came of a plan, once the client has its reply or has gone."""

    plan: Plan
    status: int
    reply: Reply | None  # what the client was given
    attempts: tuple[Attempt, ...] = ()
    shown: Shown | None = None
    saved_facts: tuple[Statement, ...] = ()
    hidden: tuple[Json, ...] = ()  # our tool rounds
    failed: Mapping[str, str] = field(default_factory=dict)  # upstreams that were tried before
    left_out: Sequence[str] = ()  # by translation
    sources: tuple[str, ...] = ()  # that our tools showed the upstream
    is_supposed: bool = False
    answered_by: Target | None = None  # what the client's own request then went to
    error: HttpError | None = None  # that ended it
    is_drained: bool = False  # the last upstream's reply was read to its end

    @classmethod
    def supposed(cls, plan: Plan, status: int, reply: Reply | None) -> "Result":
        """Had the plan been carried out, and answered so. For shadow mode and replay."""
        if plan.decision.route.is_local:
            return cls(plan, status, reply, is_supposed=True)
        if not plan.upstreams:
            return cls(plan, plan.course.refusal().status, None, is_supposed=True)
        return cls(plan, status, reply, (Attempt(plan.outgoing, status),), is_supposed=True)

    @cached_property
    def settlement(self) -> Settlement | None:
        account, turn = self.plan.account, self.plan.turn
        if account is None or turn is None:
            return None
        return settle(account, turn, self.attempts, self.hidden)

    @cached_property
    def itemising(self) -> Itemising | None:
        plan, settlement = self.plan, self.settlement
        if not (settlement and plan.account):
            return None
        real = (self.reply, self.is_supposed, self.answered_by)
        return Itemising(plan, plan.account, settlement, self.attempts, *real)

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
    if plan.shadow or plan.course.is_private:
        return
    exchange = partial(_exchange_of, result, services.models)
    services.notebook.note(turn.owner_key, exchange, ledger, size=len(turn.inbound.raw))


def voids_edits(services: Services, inbound: Inbound, done: Result) -> bool:
    """It went as it came for want of a plan: in `off`, shadow or a failure."""
    plan, is_recent = done.plan, inbound.received_at - services.ledgers.edited_at < WATCHED_S
    if not is_recent or done.status != 200 or plan.account or not done.attempts:
        return False
    # After a side request, the conversation goes on as it was.
    return not (plan.turn and plan.decision.route is Route.PASS and plan.targeting.acting)


def drop_edits(services: Services, turn: Turn, done: Result) -> None:
    history = History.of(turn, done.plan.settings.policy.notebook)
    unsigned = done.attempts[-1].unsigned(turn)
    services.ledgers.drop_edits(history, unsigned, done.plan.course.is_private)


def _keep_account(services: Services, result: Result) -> str | None:
    """Returns the ledger to store."""
    plan, settlement, reply = result.plan, result.settlement, result.whole_reply
    if not (settlement and result.itemising and plan.account and plan.history and plan.turn):
        return None
    ledger, sent = settlement.ledger, result.sent
    if sent and sent.session:
        services.preparer.sessions.sent(sent.session, ledger.session_holds)
    # A reply that was stopped half-way is still part of the conversation, and so is its note.
    is_accepted = result.status == 200 and not any(each.refused for each in result.attempts[-1:])
    if reply is None and (not is_accepted or (sent and sent.session)):
        return None
    if reply and plan.decision.route is Route.PLUGIN:
        answers = (*ledger.plugin_answers, local.digest_of(reply.text))[-PLUGIN_ANSWERS:]
        ledger = ledger.model_copy(update={"plugin_answers": answers})
    answered = plan.history.followed_by(reply.as_message()) if reply else None
    changes = {
        "answered": answered.digests[-1] if answered else "",
        "outline": result.itemising.outlines(),
    }
    ledger = ledger.model_copy(update=changes).having_told(result.sources)
    if answered:
        services.outlines.keep(answered, plan.shadow, ledger, result.itemising.instructions)
    services.ledgers.keep(plan.history, plan.shadow, ledger, plan.course.is_private)
    # In shadow, the reply is to the original.
    real = (Attempt(plan.original, result.status, reply),) if plan.shadow else result.attempts
    if first := next((each for each in real if each.is_billed), None):
        learn_from_usage(plan.turn, plan.account, first, services.profiles)
    return ledger.model_dump_json()


async def _exchange_of(result: Result, models: Models) -> Exchange:
    plan, reply, shown = result.plan, result.whole_reply, result.shown
    assert plan.turn
    turn, sent, answered = plan.turn, result.sent or plan.original, plan.decision.route.is_local
    firsthand = await objections.is_ordinary_chat(turn, plan.settings.rules, models)
    facts = [(fact, "upstream") for fact in result.saved_facts]
    if firsthand and turn.latest.role == "user":
        facts += [(each, "taught") for each in teaching.taught_in(turn.words, plan.tagged)]
    escalated = Escalation(
        to=sent.target.model or turn.model,
        reason=plan.decision.reason,
        handoff_bytes=sent.handoff_bytes,
        decision=shown.decision if shown else None,
        importance=shown.importance if shown else None,
    )
    answer, ledger = plan.answer, result.settlement.ledger if result.settlement else None
    told = (*(ledger.sources if ledger and result.sent else ()), *result.sources)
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
        sources=answer.sources if answer and answered else told,
        erasure=ledger.erasure if ledger else 0,
        is_withdrawal=bool(answer and answer.is_withdrawal),
        caller=caller_for_writer(plan),
    )
