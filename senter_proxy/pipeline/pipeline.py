"""The way of a request, and the one place where local failure is caught.

    read -> decide -> choose a target -> prepare -> send -> finish

The first four stages are here, and make a `Plan`. The server sends it, and `finish` records it.
Nothing here does HTTP, so the server, `explain` and replay all run the same code.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from functools import partial

import structlog

from senter_proxy.answers import direct
from senter_proxy.answers.answer import Question
from senter_proxy.answers.plugins.hosting.slot import Unanswered
from senter_proxy.decision import Decision, Route, Source
from senter_proxy.failure import describe
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.handoff.prepare import repeated
from senter_proxy.models.encoder import timing_encoder
from senter_proxy.notebook.content.history import History
from senter_proxy.pipeline import targeting, triage
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.services import Services
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.patterns import PatternTimeout
from senter_proxy.policy.schema import Policy
from senter_proxy.routing import canary, guards, objections
from senter_proxy.routing.escalation import first_match
from senter_proxy.routing.gates.gating import Gating
from senter_proxy.turn import Inbound, Turn
from senter_proxy.wire.coding import TooMuch, Unreadable

log = structlog.get_logger()

_NOT_ACTING = {Mode.OFF: "mode-off", Mode.SHADOW: "shadow-mode", Mode.CANARY: "outside-canary"}


class Pipeline:
    def __init__(self, services: Services, runs_jobs: bool = True) -> None:
        """`runs_jobs` is false for a replay, which must call no plugin's service."""
        self.services, self.runs_jobs = services, runs_jobs
        self._deciding = 0

    def acts_on(self, inbound: Inbound, settings: Settings) -> tuple[bool, Turn | None]:
        """If not, it goes upstream at once. Also gives the turn, if it had to be read for this."""
        if settings.policy.running_mode is not Mode.CANARY:
            return settings.policy.running_mode.acts, None
        try:
            turn = self.services.threads.read(inbound, settings)
        except Unreadable:
            return True, None
        return canary.includes(turn, settings.policy.canary), turn

    async def plan(
        self,
        inbound: Inbound,
        settings: Settings,
        turn: Turn | None = None,
        *,
        shadow: bool = False,
        dry: bool = False,
    ) -> Plan:
        """Never raises. With `shadow` or `dry`, nothing is changed and nothing is generated."""
        policy, began = settings.policy, time.perf_counter()
        with timing_encoder() as waits:
            try:
                async with self._within_limits(policy):
                    turn = turn or self.services.threads.read(inbound, settings)
                    plan = await self._stages(turn, settings, shadow)
                decided = time.perf_counter()
                if not (shadow or dry):
                    plan = await self._answer_locally(plan)
            except Exception as error:
                decision, decided = _failing_open(error, turn, policy), time.perf_counter()
                original = Outgoing(targeting.usual(inbound, policy))
                plan = Plan(decision, settings, original, turn, shadow=shadow)
        return replace(plan, encoder_ms=sum(waits), decide_ms=(decided - began) * 1000)

    async def _stages(self, turn: Turn, settings: Settings, shadow: bool) -> Plan:
        services, policy, rules = self.services, settings.policy, settings.rules
        rule = answer = None

        decision = guards.check(turn, settings, services.models.llm)
        if decision and decision.route is not Route.ESCALATE:
            return await self._passed(decision, turn, settings, shadow)
        history = History.of(turn, policy.notebook)
        usual = await targeting.as_asked(services, turn, history, policy, shadow)
        if not decision and (rule := first_match(policy.escalation.rules, turn.words)):
            decision = Decision(Route.ESCALATE, rule.name, Source.RULE)
        if not decision:
            question = Question(turn, history, settings, services.notebook)
            decision, answer = await triage.decide(question, usual, services)

        original, account = usual.untouched(), usual.account
        plan = Plan(decision, settings, original, turn, history, account, answer, shadow=shadow)
        if decision.route.is_local:
            return replace(plan, prepared=repeated(usual)) if answer and answer.job else plan
        gating = Gating(turn, settings, usual.target.model, may_act=not shadow)
        chosen, gating = targeting.gated(usual, gating, services.profiles)

        asks = bool(rule and rule.reply == "decision")
        prepare = partial(
            services.preparer.prepare,
            chosen,
            # Canary rewrites only on a rule's say-so, and the choice to shorten is not a rule's.
            may_rewrite=bool(rule) or policy.running_mode is not Mode.CANARY,
            wants_decision=asks and objections.leaves_form_open(turn, rules),
            is_ordinary_chat=partial(objections.is_ordinary_chat, turn, rules, services.models),
        )
        prepared = _gated(await prepare(), gating)
        refit = partial(self._refit, prepare, gating)
        return replace(plan, prepared=prepared, refit=refit, gating=gating)

    async def _passed(
        self, decision: Decision, turn: Turn, settings: Settings, shadow: bool
    ) -> Plan:
        policy = settings.policy
        plan = Plan(
            decision, settings, Outgoing(targeting.usual(turn.inbound, policy)), turn, shadow=shadow
        )
        if decision.reason != guards.HOUSEKEEPING or not turn.history or shadow:
            return plan
        # A client that asks for a summary resends the conversation, which is cached with our notes.
        history = History.of(turn, policy.notebook)
        usual = await targeting.as_asked(self.services, turn, history, policy, shadow)
        if not usual.ledger.has_edits or usual.target.is_hermes_agent:
            return plan
        layout = usual.as_sent.with_edits(usual.ledger, None, tools=())
        body = None if layout.is_original else layout.body()
        return replace(plan, prepared=replace(plan.original, body=body))

    async def _refit(
        self, prepare: Callable[[], Awaitable[Outgoing]], gating: Gating
    ) -> Outgoing | None:
        policy = gating.settings.policy
        try:
            async with self._within_limits(policy):
                return _gated(await prepare(), gating)
        except Exception as error:
            _failing_open(error, gating.turn, policy)
            return None

    async def _answer_locally(self, plan: Plan) -> Plan:
        """What may take longer than deciding, or changes something."""
        turn, answer, decision, services = plan.turn, plan.answer, plan.decision, self.services
        if answer and answer.effect:
            await answer.effect()
        if decision.route is Route.DIRECT:
            assert turn and services.models.llm
            by_name = decision.reason == guards.BY_ALIAS
            generated = await direct.generate(turn, services.models.llm, by_name)
            return replace(plan, generated=generated)
        if not (answer and answer.job and self.runs_jobs):
            return plan
        assert turn
        try:
            made = await services.plugins.run(
                decision.intent, answer.job, turn, plan.settings.policy
            )
        except Unanswered as error:
            return replace(plan, decision=decision.escalated(error.reason), answer=None)
        return replace(plan, generated=made)

    @contextlib.asynccontextmanager
    async def _within_limits(self, policy: Policy) -> AsyncIterator[None]:
        if self._deciding >= policy.limits.max_deciding:
            raise TooMuch("overloaded")
        self._deciding += 1
        try:
            async with asyncio.timeout(policy.senter.timeout_ms / 1000):
                yield
        finally:
            self._deciding -= 1


def not_acting(inbound: Inbound, settings: Settings) -> Plan:
    """For a request that `acts_on` has turned down."""
    policy = settings.policy
    unacknowledged = policy.running_mode is not policy.mode
    reason = "not-acknowledged" if unacknowledged else _NOT_ACTING[policy.mode]
    return passing(inbound, settings, reason)


def passing(inbound: Inbound, settings: Settings, reason: str) -> Plan:
    original = Outgoing(targeting.usual(inbound, settings.policy, acting=False))
    return Plan(Decision(Route.PASS, reason), settings, original)


def _gated(outgoing: Outgoing, gating: Gating) -> Outgoing:
    if not gating.edits:
        return outgoing
    return replace(outgoing, body=gating.applied_to(outgoing.body or gating.turn.body))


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
