"""The way of a request, and the one place where local failure is caught.

    bytes -> read turn -> guards -> policy rules -> Senter model -> decision
              trivial, plugin, recall, direct -> a local answer
              escalate -> notebook -> handoff -> gates -> upstream
              pass, or any local failure -> the original bytes -> upstream
    afterwards, off the request's path: notebook and index

It does no HTTP of its own, so the server, `explain` and replay all run the same code.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import structlog

from senter_proxy.answers import direct
from senter_proxy.answers.answer import Question
from senter_proxy.answers.plugins.host import Plugins
from senter_proxy.answers.plugins.slot import Unanswered
from senter_proxy.decision import Decision, Route, Source
from senter_proxy.exchanges import exchange_of
from senter_proxy.failure import describe
from senter_proxy.handoff.decision_reply import Shown
from senter_proxy.handoff.escalations import Escalations
from senter_proxy.models.encoder import WAITED_MS
from senter_proxy.models.roster import Models
from senter_proxy.notebook.history import History
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.plan import Plan
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.patterns import PatternTimeout
from senter_proxy.policy.schema import EscalationRule
from senter_proxy.routing import canary, escalation, guards, objections
from senter_proxy.routing.gates.gating import Gating
from senter_proxy.triage import Triage
from senter_proxy.turn import Inbound, Reply, Turn
from senter_proxy.wire.coding import TooMuch, Unreadable
from senter_proxy.wire.threads import Threads

log = structlog.get_logger()


class Pipeline:
    def __init__(
        self, home: Home, indexed: bool = True, clock: Callable[[], float] = time.time
    ) -> None:
        self.models = Models()
        self.plugins = Plugins(home, self.models)
        self.notebook = Notebook(home, self.models, indexed, clock)
        self.escalations = Escalations(self.notebook, self.models)
        self.threads = Threads()
        self.runs_jobs = True  # a replay must call no service
        self._triage = Triage(self.models, self.plugins)
        self._following: Settings | None = None
        self._deciding = 0

    async def plan(
        self, inbound: Inbound, settings: Settings, *, shadow: bool = False, dry: bool = False
    ) -> Plan:
        """Never raises. With `shadow` or `dry`, nothing is changed and nothing is generated."""
        policy, turn = settings.policy, None
        WAITED_MS.set(0.0)
        if self._deciding >= policy.limits.max_deciding:
            return Plan(Decision(Route.PASS, "overloaded"), settings, shadow=shadow)
        try:
            self._deciding += 1
            try:
                async with asyncio.timeout(policy.senter.timeout_ms / 1000):
                    turn = self.threads.read(inbound, settings)
                    plan = await self._decide(turn, settings, shadow)
            finally:
                self._deciding -= 1
            return plan if shadow or dry else await self._carry_out(plan)
        except Exception as error:
            reason = _reason_for(error, was_read=turn is not None)
        is_conversation = turn and turn.model not in policy.senter.aliases
        route = Route.ESCALATE if is_conversation else Route.PASS
        return Plan(Decision(route, reason), settings, turn, shadow=shadow)

    async def _decide(self, turn: Turn, settings: Settings, shadow: bool) -> Plan:
        policy, rule, answer = settings.policy, None, None
        decision = guards.check(turn, settings, self.models.llm)
        if decision and decision.route is not Route.ESCALATE:
            return Plan(decision, settings, turn, shadow=shadow)

        history = History.of(turn, policy.notebook)
        if not decision and (rule := escalation.first_match(policy.escalation.rules, turn.words)):
            decision = Decision(Route.ESCALATE, rule.name, Source.RULE)
        if not decision:
            question = Question(turn, history, settings, self.notebook)
            decision, answer = await self._triage.decide(question)

        escalates = decision.route is Route.ESCALATE
        account = await self.escalations.untouched(turn, history, policy, shadow, sent=escalates)
        plan = Plan(decision, settings, turn, answer, handoff=account, shadow=shadow)
        return await self._escalate(plan, rule) if escalates else plan

    async def _escalate(self, plan: Plan, rule: EscalationRule | None) -> Plan:
        turn, settings = plan.turn, plan.settings
        assert turn and plan.handoff
        asks = bool(rule and rule.reply == "decision")
        handoff = await self.escalations.rewrite(
            turn,
            plan.handoff,
            # Canary rewrites only on a rule's say-so, and the choice to shorten is not a rule's.
            allowed=bool(rule) or settings.policy.running_mode is not Mode.CANARY,
            wants_decision=asks and objections.leaves_form_open(turn, settings.rules),
            is_ordinary_chat=partial(
                objections.is_ordinary_chat, turn, settings.rules, self.models
            ),
        )
        gates = Gating(turn, settings, may_act=not plan.shadow).settled()
        # A new plan, since a copy would keep the timings from before the handoff.
        return Plan(
            plan.decision,
            settings,
            turn,
            plan.answer,
            handoff=handoff,
            gating=gates,
            shadow=plan.shadow,
        )

    async def _carry_out(self, plan: Plan) -> Plan:
        turn, answer, decision = plan.turn, plan.answer, plan.decision
        if answer and answer.effect:
            await answer.effect()
        if decision.route is Route.DIRECT:
            assert turn and self.models.llm
            by_name = decision.reason == guards.BY_ALIAS
            return replace(plan, generated=await direct.generate(turn, self.models.llm, by_name))
        if not (answer and answer.job and self.runs_jobs):
            return plan
        assert turn and plan.handoff
        try:
            made = await self.plugins.run(decision.intent, answer.job, turn, plan.settings.policy)
        except Unanswered as error:
            plan.handoff.give_up(billed=False)
            return replace(plan, decision=decision.escalated(error.reason), answer=None)
        return replace(plan, generated=made)

    def conclude(self, plan: Plan, reply: Reply | None, shown: Shown | None = None) -> None:
        """Once the client has its reply, or has gone. `reply` is what it was given."""
        turn, handoff, decision = plan.turn, plan.handoff, plan.decision
        whole = reply if reply and reply.finish_reason else None
        if turn and whole:
            self.threads.keep(turn, whole)
        if turn is None or decision.route is Route.PASS or decision.reason == guards.BY_ALIAS:
            return
        if handoff:
            self.escalations.settle(turn, handoff, whole, plan.shadow)
        if plan.shadow:
            return
        if whole and decision.route is Route.PLUGIN:
            self.plugins.remember(whole.text)
        ledger = handoff.ledger.model_dump_json() if handoff and whole else None
        exchange = partial(exchange_of, plan, whole, shown, self.models)
        self.notebook.note(exchange, ledger, size=len(turn.inbound.raw))

    def acts_on(self, inbound: Inbound, settings: Settings) -> bool:
        """False where the request goes upstream at once, and is at most decided beside that."""
        if settings.policy.running_mode is not Mode.CANARY:
            return settings.policy.running_mode.acts
        try:
            return canary.includes(self.threads.read(inbound, settings), settings.policy.canary)
        except Unreadable:
            return True

    def follow(self, settings: Settings, may_write: bool = True) -> None:
        """Load, in the background, whatever these settings need."""
        mode = settings.policy.running_mode
        if settings is not self._following and mode.decides:
            self._following = settings
            self.models.follow(settings.policy)
            self.plugins.follow(settings.policy)
            self.notebook.follow(settings.policy, may_create=may_write and mode.acts)

    def resume(self, settings: Settings) -> None:
        """Only open a notebook that exists: a conversation's checkpoint may be in it."""
        policy = settings.policy
        if policy.running_mode.decides and self.notebook.may_exist(policy):
            self.notebook.follow(policy, may_create=policy.running_mode.acts)

    async def settled(self) -> None:
        """For commands, which would rather wait for the models than go on without them."""
        if self._following:
            for part in (self.models, self.plugins, self.notebook):
                await part.settled()

    async def close(self) -> None:
        for part in (self.plugins, self.notebook, self.models):
            await part.close()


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
