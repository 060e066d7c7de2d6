"""Choosing a request's course: by the user's wiring in every mode, and by rules where we act."""

import contextlib
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

import structlog

from senter_proxy.dispatch import conditions, privacy
from senter_proxy.dispatch.budgets import Budgets, Standing
from senter_proxy.dispatch.conditions import Request
from senter_proxy.dispatch.course import BY_MODEL_NAME, HOLDS_HISTORY, TOOL_LOOP, UNJUDGED, Course
from senter_proxy.dispatch.model_names import named_by
from senter_proxy.dispatch.rests import Rests
from senter_proxy.dispatch.store import DispatchStore
from senter_proxy.dispatch.trail import Mark, Trails
from senter_proxy.failure import Unavailable, describe
from senter_proxy.models.roster import Models
from senter_proxy.notebook.content.history import digest
from senter_proxy.policy.schema import EscalationRule, Policy
from senter_proxy.policy.wiring.rules import DispatchRule
from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.turn import Reply, Turn

log = structlog.get_logger()


class Dispatcher:
    def __init__(self, models: Models, clock: Callable[[], float]) -> None:
        self.store, self.rests = DispatchStore(clock), Rests()
        self.budgets, self._trails = Budgets(self.store), Trails(self.store)
        self._models = models

    async def wired(self, request: Request, acting: bool, shadow: bool = False) -> Course:
        """Never raises. Where it fails, private rules and budgets close."""
        policy, now = request.settings.policy, request.inbound.received_at
        try:
            course = replace(self._by_model(request), owner=request.owner)
            if request.turn and policy.has_a_choice:
                course = replace(course, trail=await self._trails.find(request.turn, shadow))
                course = _as_before(course, request.turn, policy, acting)
            course = await privacy.applied(course, request, self._models)
            budgets = policy.budgets if request.is_chat else ()
            standings = await self.budgets.standings(budgets, course.owner, now)
            free = frozenset(filter(policy.is_free, policy.upstream_names if budgets else ()))
            return replace(course, standings=standings, free=free)
        except Exception as error:
            log.error("dispatch failed; private rules and budgets close", cause=describe(error))
            unknown = tuple(Standing(each, None) for each in policy.budgets)
            return replace(privacy.unjudged(policy), standings=unknown)

    async def proposals(
        self, course: Course, request: Request, escalation: EscalationRule | None
    ) -> AsyncIterator[tuple[DispatchRule | None, Course]]:
        """Where each rule that the turn meets would have it, in their order."""
        if course.is_bound or request.turn is None:
            return
        if escalation and escalation.to and course.asked == MAIN:
            yield None, course.by_rule(escalation.name, escalation.to, stays=True)
        for rule in request.settings.policy.dispatch:
            if rule.private or not self._suits(rule, request):
                continue
            if rule.is_by_model:
                return  # the course began there
            with contextlib.suppress(Unavailable):  # with no encoder, examples match nothing
                if await conditions.is_about(rule, request.turn.words, self._models):
                    yield rule, course.by_rule(rule.name, rule.to, stays=_stays(rule))

    def keep(
        self, turn: Turn, reply: Reply | None, course: Course, upstream: str, shadow: bool
    ) -> None:
        """Note who gave this reply. A guess at privacy binds no later request."""
        mark = Mark(
            upstream=upstream,
            meant=course.meant or course.to,
            model=digest(turn.model),
            subject=course.subject,
            is_private=course.is_private and course.because != UNJUDGED,
            private_rule=course.because if course.is_private else None,
        )
        self._trails.keep(turn, reply, mark, shadow)

    async def close(self) -> None:
        await self.budgets.settled()
        await self.store.close()

    def _by_model(self, request: Request) -> Course:
        policy = request.settings.policy
        named = named_by(request.model, policy)
        if named and named.model != request.model:
            return Course(named.upstream, named.model, named.upstream, BY_MODEL_NAME, is_bound=True)
        for rule in policy.dispatch:
            if rule.is_by_model and not rule.private and self._suits(rule, request):
                return Course(rule.to, to=rule.to, because=rule.name)
        return (
            Course(named.upstream, to=named.upstream, because=BY_MODEL_NAME) if named else Course()
        )

    def _suits(self, rule: DispatchRule, request: Request) -> bool:
        is_addressed = conditions.is_addressed_by(rule, request)
        return is_addressed and conditions.has_the_shape(rule, request, self._models)


def _stays(rule: DispatchRule) -> bool:
    """A subject outlasts the turn that names it. A tier or a chore is of that turn alone."""
    return rule.is_about_a_subject and not (rule.tier or rule.housekeeping)


def _as_before(course: Course, turn: Turn, policy: Policy, acting: bool) -> Course:
    """With the upstream that the conversation is at, unless the person has changed the model."""
    last, names = course.trail.last, policy.upstream_names
    if (turn.continues or turn.partial) and not course.trail.continued:
        holder = last.upstream if last and last.upstream in names else course.asked
        return course.confined(holder, HOLDS_HISTORY, is_private=False)
    if last is None or last.upstream not in names:
        return course
    is_same_model = last.model == digest(turn.model)
    subjects = {rule.name: rule.to for rule in policy.escalation.rules if rule.to}
    subjects |= {rule.name: rule.to for rule in policy.dispatch if not rule.private}
    if acting and is_same_model and last.subject in subjects and not course.is_bound:
        course = course.by_rule(last.subject, subjects[last.subject], stays=True)
    if course.trail.continued:
        return course.confined(last.upstream, HOLDS_HISTORY, is_private=False)
    asked_at = max((at for at, said in enumerate(turn.spoken) if said.role == "user"), default=-1)
    is_in_loop = turn.latest.role == "tool" and max(course.trail.replies) > asked_at
    if not (is_in_loop and is_same_model):
        return course
    meant = last.meant if last.meant in names else None
    return replace(course, to=last.upstream, because=TOOL_LOOP, meant=meant, is_bound=True)
