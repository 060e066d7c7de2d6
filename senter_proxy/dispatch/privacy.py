"""Private rules. They read all of a conversation, and where they cannot, it is taken as private."""

import asyncio
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import structlog

from senter_proxy.dispatch import conditions, examples
from senter_proxy.dispatch.conditions import Request
from senter_proxy.dispatch.course import UNJUDGED, Course
from senter_proxy.dispatch.store import PATIENCE_S
from senter_proxy.failure import HttpError, Unavailable, describe
from senter_proxy.language.text import well_formed
from senter_proxy.models.roster import Models
from senter_proxy.policy.patterns import Pattern
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.rules import DispatchRule
from senter_proxy.policy.wiring.upstream import SENTER
from senter_proxy.turn import Message, once_per_message
from senter_proxy.wire.large.aside import is_large

log = structlog.get_logger()

BY_ALIAS = "senter-private"
_NOT_SAID = ("type", "role", "model")
_ENCODED = re.compile(r"(data:[^,]{0,100},)?[\w+/=-]{100,}", re.ASCII)


async def applied(course: Course, request: Request, models: Models) -> Course:
    policy = request.settings.policy
    # While a rule still leads there. Deleting the rule is how a conversation is let out.
    if earlier := next(filter(_confinements(policy).get, course.trail.private), None):
        return course.confined(earlier, _confinements(policy)[earlier])
    if policy.senter.private and policy.senter.llm and request.model in policy.senter.aliases:
        return course.confined(SENTER, BY_ALIAS)
    undecided = set() if course.trail.is_whole else set(_confinements(policy))
    for rule in policy.private_rules:
        try:
            async with asyncio.timeout(PATIENCE_S):
                if await _is_met(rule, request, models):
                    return course.confined(rule.to, rule.name)
        except Exception as error:
            log.warning("a private rule cannot be judged", rule=rule.name, cause=describe(error))
            undecided.add(rule.to)
    if request.body is None and policy.senter.private and policy.senter.llm:
        undecided.add(SENTER)
    return _closed(course, undecided) if undecided else course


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
    if rule.match and not await _is_found(rule.match, request):
        return False
    return not rule.examples or await _has_resembled(rule, request, models)


async def _is_found(pattern: Pattern, request: Request) -> bool:
    def search() -> bool:
        if request.turn is None:
            return pattern.found_in_any_length(_text_in(request.body))
        return any(_holds(message, pattern) for message in request.turn.messages)

    return await asyncio.to_thread(search) if is_large(request.inbound) else search()


def _holds(message: Message, pattern: Pattern) -> bool:
    verdicts = _verdicts(message)
    if pattern.source not in verdicts:
        text = _text_in(message.items or message.text)
        # Its words too, for a pattern that is anchored at their start.
        verdicts[pattern.source] = any(map(pattern.found_in_any_length, {text, message.words}))
    return verdicts[pattern.source]


async def _has_resembled(rule: DispatchRule, request: Request, models: Models) -> bool:
    if models.encoder:
        await models.encoder.settled()
    if request.turn is None:
        return await examples.resemble(rule, examples.all_of(_text_in(request.body)), models)
    for message in reversed(request.turn.spoken):
        verdicts, key = _verdicts(message), (rule.examples, rule.similarity)
        if message.role == "user" and key not in verdicts:
            verdicts[key] = await examples.resemble(rule, examples.all_of(message.words), models)
        if verdicts.get(key):
            return True
    return False


@once_per_message
def _verdicts(_: Message) -> dict[object, bool]:
    return {}


def _text_in(value: Any) -> str:
    """Every string, so that parts of a kind that we do not know are read too."""
    text = well_formed("\n".join(_strings(value)))
    return unicodedata.normalize("NFC", text).replace("\\n", "\n")  # JSON inside a tool's result


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if not _ENCODED.fullmatch(value):
            yield value
    elif isinstance(value, dict):
        said = (each for key, each in value.items() if key not in _NOT_SAID)
        yield from _strings(list(said))
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _strings(each)
