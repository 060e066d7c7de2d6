"""The way of a request, and the one place where local failure is caught.

    read -> follow the wiring -> decide -> choose a target -> prepare -> send -> finish

The first five stages make a `Plan`. The server sends it, and `finish` records it.
Nothing here does HTTP, so the server, `explain` and replay all run the same code.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import structlog

from senter_proxy.answers import direct
from senter_proxy.answers.plugins.hosting.slot import Unanswered
from senter_proxy.decision import Decision, Route
from senter_proxy.dispatch import privacy
from senter_proxy.dispatch.conditions import Request
from senter_proxy.dispatch.course import Course
from senter_proxy.failure import describe
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.models.encoder import timing_encoder
from senter_proxy.models.understanding.on_demand import pausing_for_models
from senter_proxy.notebook.content.history import History
from senter_proxy.pipeline import ordering, stages
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.services import Services
from senter_proxy.pipeline.targeting import Targeting
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.patterns import PatternTimeout
from senter_proxy.policy.schema import Policy
from senter_proxy.routing import canary, guards
from senter_proxy.turn import Inbound, Turn
from senter_proxy.wire.coding import TooMuch, Unreadable
from senter_proxy.wire.large.aside import alone_if, aside, is_large, is_middling

log = structlog.get_logger()

T = TypeVar("T")

BEGUN_TOGETHER = 4  # requests
LITTLE_NEWS = 20_000  # characters
_NOT_ACTING = {Mode.OFF: "mode-off", Mode.SHADOW: "shadow-mode", Mode.CANARY: "outside-canary"}


class Pipeline:
    def __init__(self, services: Services, runs_jobs: bool = True) -> None:
        """`runs_jobs` is false for a replay, which must call no plugin's service."""
        self.services, self.runs_jobs = services, runs_jobs
        self._deciding = 0
        self._beginning = asyncio.Semaphore(BEGUN_TOGETHER)

    async def acts_on(self, inbound: Inbound, settings: Settings) -> tuple[bool, Turn | None]:
        """If not, it goes upstream at once. Also gives the turn, if it had to be read for this."""
        if settings.policy.running_mode is not Mode.CANARY:
            return settings.policy.running_mode.acts, None
        try:
            turn = await self.read(inbound, settings)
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
        acting: bool = True,
    ) -> Plan:
        """Never raises. With `shadow` or `dry`, nothing is changed and nothing is generated.

        Without `acting`, only the user's wiring chooses the upstream.
        """
        await self._take_turn()
        policy, began = settings.policy, time.perf_counter()
        with timing_encoder() as waits:
            request = Request(inbound, settings, turn)
            targeting = await self.wired(request, acting, shadow)
            try:
                self._check_room(policy)
                turn = targeting.request.turn or await self.read(inbound, settings)
                targeting = replace(targeting, request=replace(request, turn=turn))
                if not (shadow or dry):
                    await self.services.joining.joined(turn, settings)
                async with self._within_limits(policy) as deadline:
                    ordering.allow_time(deadline, turn)
                    with alone_if(self._is_familiar(turn)):
                        plan = await stages.planned(targeting, shadow)
                decided = time.perf_counter()
                if not (shadow or dry):
                    plan = await self._answer_locally(plan)
            except Exception as error:
                decision = _failing_open(error, targeting.request.turn, policy)
                plan, decided = stages.unplanned(decision, targeting, shadow), time.perf_counter()
        return replace(plan, encoder_ms=sum(waits), decide_ms=(decided - began) * 1000)

    async def read(self, inbound: Inbound, settings: Settings) -> Turn:
        """Outside the deadline, since a turn that has not been read cannot be stored either."""
        turn = await self.services.threads.read(inbound, settings)
        if is_large(inbound) and not self._is_familiar(turn):
            # Its messages keep their digests, for whoever asks on the event loop.
            await aside(inbound, History.of, turn, settings.policy.notebook)
        return turn

    async def not_acting(self, inbound: Inbound, settings: Settings, turn: Turn | None) -> Plan:
        """For a request that `acts_on` has turned down."""
        policy = settings.policy
        unacknowledged = policy.running_mode is not policy.mode
        reason = "not-acknowledged" if unacknowledged else _NOT_ACTING[policy.mode]
        targeting = await self.wired(Request(inbound, settings, turn), acting=False)
        return stages.unplanned(Decision(Route.PASS, reason), targeting)

    def abandoned(self, inbound: Inbound, settings: Settings) -> Plan:
        """For a request whose client left before there was a plan."""
        course = privacy.unjudged(settings.policy)
        targeting = Targeting(self.services, Request(inbound, settings), course, acting=False)
        return stages.unplanned(Decision(Route.PASS, "client-left"), targeting)

    async def wired(self, request: Request, acting: bool, shadow: bool = False) -> Targeting:
        """By what holds in every mode. With one upstream and no budget, nothing need be read."""
        course = Course()
        if request.settings.policy.is_wired:
            # If it cannot be read, `plan` meets that again, and gives the reason.
            with contextlib.suppress(Exception):
                turn = request.turn or await self.read(request.inbound, request.settings)
                request = replace(request, turn=turn)
            if is_large(request.inbound):
                with contextlib.suppress(Exception):  # dispatch meets it again, and fails closed
                    await aside(request.inbound, self._measure, request)
            course = await self.services.dispatcher.wired(request, acting, shadow)
        return Targeting(self.services, request, course, acting)

    async def failed_over(self, plan: Plan) -> Plan:
        """The same decision, for the next upstream on its course."""
        upstreams = plan.upstreams[1:]
        original = plan.targeting.as_it_came(upstreams[0])
        plan = replace(plan, original=original, upstreams=upstreams)
        plan = replace(plan, account=None, prepared=None, refit=None, gating=None)
        return (plan.asked and await self._or_none(partial(stages.prepared, plan), plan)) or plan

    async def refitted(self, plan: Plan) -> Outgoing | None:
        """Prepared anew, now that a refusal has shown more of the upstream."""
        return plan.refit and await self._or_none(plan.refit, plan)

    async def _or_none(self, work: Callable[[], Awaitable[T]], plan: Plan) -> T | None:
        try:
            async with self._within_limits(plan.settings.policy):
                return await work()
        except Exception as error:
            _failing_open(error, plan.turn, plan.settings.policy)
            return None

    async def _answer_locally(self, plan: Plan) -> Plan:
        """What may take longer than deciding, or changes something."""
        plan = await ordering.carried_out(plan)
        turn, answer, decision, services = plan.turn, plan.answer, plan.decision, self.services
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

    async def _take_turn(self) -> None:
        """Few begin in each pass of the event loop, which is then soon back for those under way.

        Otherwise each wait for a model would last until a whole crowd had been decided.
        """
        await self._beginning.acquire()
        asyncio.get_running_loop().call_soon(self._beginning.release)

    def _is_familiar(self, turn: Turn) -> bool:
        """It is large, but most of it was worked through for the last request."""
        tokens = self.services.models.tokens
        return is_middling(turn.inbound) and tokens.uncounted(turn) <= LITTLE_NEWS

    def _measure(self, request: Request) -> None:
        """What dispatch will ask for on the event loop, where it is then already known."""
        rules = request.settings.policy.dispatch
        if request.body and request.turn and any(r.min_tokens or r.max_tokens for r in rules):
            self.services.models.tokens.of_prompt(request.turn)

    def _check_room(self, policy: Policy) -> None:
        if self._deciding >= policy.limits.max_deciding:
            raise TooMuch("overloaded")

    @contextlib.asynccontextmanager
    async def _within_limits(self, policy: Policy) -> AsyncIterator[asyncio.Timeout]:
        self._check_room(policy)
        self._deciding += 1
        try:
            async with asyncio.timeout(policy.senter.timeout_ms / 1000) as deadline:
                with pausing_for_models(deadline):
                    yield deadline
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
