"""The way of a request, and the one place where local failure is caught.

    bytes -> read turn -> guards -> policy rules -> Senter model -> decision
              trivial, plugin, recall, direct -> a local answer
              escalate -> notebook -> handoff -> gates -> upstream
              pass, or any local failure -> the original bytes -> upstream
    afterwards, off the request's path: notebook and index

It does no HTTP of its own, so the server, `explain` and replay all run the same code.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace
from functools import partial

import structlog

from senter_proxy.answers import direct
from senter_proxy.answers.answer import Question
from senter_proxy.answers.plugins.hosting.slot import Unanswered
from senter_proxy.decision import Decision, Route, Source
from senter_proxy.failure import describe
from senter_proxy.handoff.outgoing import Handoff
from senter_proxy.models.encoder import WAITED_MS
from senter_proxy.notebook.content.history import History
from senter_proxy.pipeline import triage
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.services import Services
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.patterns import PatternTimeout
from senter_proxy.policy.schema import EscalationRule, Policy
from senter_proxy.routing import canary, escalation, guards, objections
from senter_proxy.routing.gates.gating import Gating
from senter_proxy.turn import Inbound, Turn
from senter_proxy.wire.coding import TooMuch, Unreadable

log = structlog.get_logger()


class Pipeline:
    def __init__(self, services: Services) -> None:
        self.services = services
        self.runs_jobs = True
        self._deciding = 0

    async def plan(
        self, inbound: Inbound, settings: Settings, *, shadow: bool = False, dry: bool = False
    ) -> Plan:
        """Never raises. With `shadow` or `dry`, nothing is changed and nothing is generated."""
        turn = None
        try:
            async with self._within_limits(settings.policy):
                turn = self.services.threads.read(inbound, settings)
                plan = await self._stages(turn, settings, shadow)
            return plan if shadow or dry else await self._answer_locally(plan)
        except Exception as error:
            return Plan(_failing_open(error, turn, settings.policy), settings, turn, shadow=shadow)

    async def _stages(self, turn: Turn, settings: Settings, shadow: bool) -> Plan:
        policy, rule, answer = settings.policy, None, None
        planned = partial(Plan, settings=settings, turn=turn, shadow=shadow)

        decision = guards.check(turn, settings, self.services.models.llm)
        if decision and decision.route is not Route.ESCALATE:
            return planned(decision)

        if not decision and (rule := escalation.first_match(policy.escalation.rules, turn.words)):
            decision = Decision(Route.ESCALATE, rule.name, Source.RULE)

        history = History.of(turn, policy.notebook)
        if not decision:
            question = Question(turn, history, settings, self.services.notebook)
            decision, answer = await triage.decide(
                question, self.services.models, self.services.plugins
            )

        escalates = decision.route is Route.ESCALATE
        account = await self.services.escalations.untouched(
            turn, history, policy, shadow, sent=escalates
        )
        if not escalates:
            return planned(decision, answer=answer, handoff=account)

        handoff = await self._hand_off(turn, settings, account, rule)
        gating = Gating(turn, settings, may_act=not shadow).settled()
        return planned(decision, answer=answer, handoff=handoff, gating=gating)

    async def _hand_off(
        self, turn: Turn, settings: Settings, account: Handoff, rule: EscalationRule | None
    ) -> Handoff:
        rules, asks = settings.rules, bool(rule and rule.reply == "decision")
        return await self.services.escalations.rewrite(
            turn,
            account,
            # Canary rewrites only on a rule's say-so, and the choice to shorten is not a rule's.
            allowed=bool(rule) or settings.policy.running_mode is not Mode.CANARY,
            wants_decision=asks and objections.leaves_form_open(turn, rules),
            is_ordinary_chat=partial(
                objections.is_ordinary_chat, turn, rules, self.services.models
            ),
        )

    async def _answer_locally(self, plan: Plan) -> Plan:
        """What may take longer than deciding, or changes something."""
        turn, answer, decision = plan.turn, plan.answer, plan.decision
        if answer and answer.effect:
            await answer.effect()
        if decision.route is Route.DIRECT:
            assert turn and self.services.models.llm
            by_name = decision.reason == guards.BY_ALIAS
            return replace(
                plan, generated=await direct.generate(turn, self.services.models.llm, by_name)
            )
        if not (answer and answer.job and self.runs_jobs):
            return plan
        assert turn and plan.handoff
        try:
            made = await self.services.plugins.run(
                decision.intent, answer.job, turn, plan.settings.policy
            )
        except Unanswered as error:
            plan.handoff.give_up(billed=False)
            return replace(plan, decision=decision.escalated(error.reason), answer=None)
        return replace(plan, generated=made)

    def acts_on(self, inbound: Inbound, settings: Settings) -> bool:
        """False where the request goes upstream at once, and is at most decided beside that."""
        if settings.policy.running_mode is not Mode.CANARY:
            return settings.policy.running_mode.acts
        try:
            return canary.includes(
                self.services.threads.preview(inbound, settings), settings.policy.canary
            )
        except Unreadable:
            return True

    @contextlib.asynccontextmanager
    async def _within_limits(self, policy: Policy) -> AsyncIterator[None]:
        WAITED_MS.set(0.0)
        if self._deciding >= policy.limits.max_deciding:
            raise TooMuch("overloaded")
        self._deciding += 1
        try:
            async with asyncio.timeout(policy.senter.timeout_ms / 1000):
                yield
        finally:
            self._deciding -= 1


def _failing_open(error: Exception, turn: Turn | None, policy: Policy) -> Decision:
    is_conversation = turn and turn.model not in policy.senter.aliases
    route = Route.ESCALATE if is_conversation else Route.PASS
    return Decision(route, _reason_for(error, was_read=turn is not None))


def _reason_for(error: Exception, was_read: bool) -> str:
    match error:
        case TooMuch():
            return str(error)
        case Unreadable() if not was_read:
            return "unreadable"
        case TimeoutError():
            return "deadline"
        case Unanswered():
            return error.reason
    log.warning("local work failed; the request goes upstream", cause=describe(error))
    return "pattern-timeout" if isinstance(error, PatternTimeout) else "local-failure"
