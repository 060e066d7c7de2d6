"""Private rules. They read all of a conversation, and where they cannot, it is taken as private."""

import asyncio
from dataclasses import replace

import structlog

from senter_proxy.dispatch import conditions, scanning
from senter_proxy.dispatch.conditions import Request
from senter_proxy.dispatch.course import UNJUDGED, Course
from senter_proxy.dispatch.model_names import is_among, spellings_of
from senter_proxy.dispatch.store import PATIENCE_S
from senter_proxy.failure import HttpError, Unavailable, describe
from senter_proxy.models.roster import Models
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.rules import DispatchRule
from senter_proxy.policy.wiring.upstream import SENTER

log = structlog.get_logger()

BY_ALIAS = "senter-private"


async def applied(course: Course, request: Request, models: Models) -> Course:
    policy = request.settings.policy
    earlier, undecided = _confined_before(course, policy), set[str]()
    if _is_for_an_alias(request):
        return _confined(course, SENTER, BY_ALIAS, earlier)
    for rule in policy.private_rules:
        if earlier and earlier.because in (rule.name, BY_ALIAS):
            break  # the first rule that is met wins, and this one has been
        if earlier and earlier.to == rule.to:
            continue
        try:
            async with asyncio.timeout(PATIENCE_S):
                if await _is_met(rule, request, models):
                    return _confined(course, rule.to, rule.name, earlier)
        except Exception as error:
            log.warning("a private rule cannot be judged", rule=rule.name, cause=describe(error))
            undecided.add(rule.to)
    if earlier:
        return _closed(course, undecided | {earlier.to}) if undecided else earlier
    if not course.trail.is_whole:
        undecided.update(_confinements(policy))
    if request.body is None and policy.senter.private and policy.senter.llm:
        undecided.add(SENTER)
    return _closed(course, undecided) if undecided else course


def _confined_before(course: Course, policy: Policy) -> Course | None:
    """It follows its rule, or else its upstream. Deleting the rule lets a conversation out."""
    by_name, by_upstream = (
        {rule.name: rule.to for rule in policy.private_rules},
        _confinements(policy),
    )
    for mark in course.trail.private:
        if mark.private_rule in by_name:
            return course.confined(by_name[mark.private_rule], mark.private_rule)
        if mark.upstream in by_upstream:
            return course.confined(mark.upstream, by_upstream[mark.upstream])
    return None


def _is_for_an_alias(request: Request) -> bool:
    senter = request.settings.policy.senter
    names = spellings_of(request.model) if senter.private and senter.llm else []
    return any(is_among(each, senter.aliases) for each in names)


def _confined(course: Course, to: str, because: str, earlier: Course | None) -> Course:
    if earlier is None or earlier.to == to:
        return course.confined(to, because)
    message = (
        f"This conversation is private by `{earlier.because}`, and now also by `{because}`, which "
        "has another upstream. It was sent nowhere; start a new conversation."
    )
    return replace(earlier, fault=HttpError(400, "private_rules_conflict", message))


def unjudged(policy: Policy) -> Course:
    """For a request of which nothing is known."""
    upstreams = set(_confinements(policy))
    return _closed(Course(), upstreams) if upstreams else Course()


def _confinements(policy: Policy) -> dict[str, str]:
    """The upstreams that conversations may be confined to, each with a reason."""
    by_alias = {SENTER: BY_ALIAS} if policy.senter.private and policy.senter.llm else {}
    return by_alias | {rule.to: rule.name for rule in reversed(policy.private_rules)}


def _closed(course: Course, upstreams: set[str]) -> Course:
    course = course.confined(min(upstreams), UNJUDGED)
    if len(upstreams) == 1:
        return course
    message = (
        "senter-proxy cannot tell which private rule this request meets, so it was sent nowhere. "
        "Its log names the cause."
    )
    return replace(course, fault=HttpError(503, "privacy_undecided", message))


async def _is_met(rule: DispatchRule, request: Request, models: Models) -> bool:
    if request.body is None:
        raise Unavailable("the request is not JSON, or is past a limit")
    if not conditions.is_addressed_by(rule, request):
        return False
    if request.is_chat and request.turn is None:
        raise Unavailable("the request cannot be read as a conversation")
    if not conditions.has_the_shape(rule, request, models):
        return False
    if rule.match and not await scanning.is_found(rule.match, request):
        return False
    return not rule.examples or await scanning.has_resembled(rule, request, models)
