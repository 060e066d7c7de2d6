"""Finding the fact that a new statement makes out of date, so that the two travel together."""

from dataclasses import dataclass, replace
from operator import itemgetter

from sqlalchemy import Connection

from senter_proxy.language.statements import holds_a_figure
from senter_proxy.language.tags import Role
from senter_proxy.models.vectors import packed, unit, unpacked
from senter_proxy.notebook.content.changes import (
    changes_to,
    cosines,
    names_nothing,
    shares_its_topic,
)
from senter_proxy.notebook.content.items import Fact, Said
from senter_proxy.notebook.content.sessions import place_of
from senter_proxy.notebook.content.statements import message_before
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.learning.reading import TERSE, Found, Reading, is_change
from senter_proxy.notebook.store.prepared import Record

HINTS_AT_A_CHANGE = 0.1  # the tagger's odds
MAY_BE_ITS_SUBJECT = 0.15  # cosine, for the nearest fact to what is surely a change
NEAREST = 4
LEANING = 0.5  # enough to bring any vector near another


@dataclass(frozen=True)
class Before:
    facts: list[Fact]
    follows: int | None


def known_before(db: Connection, message: Record) -> Before:
    facts = current_facts(db, place_of(db, message))
    earlier = [f for f in facts if f.vector and f.order[:2] < (message.time, message.moment_id)]
    return Before(earlier, message_before(db, message.session_id, message.moment_id))


def may_outdate(found: Found, message: Record) -> bool:
    odds = max(part.odds[Role.CHANGE] for part in found.parts)
    return found.may_be_change or (len(message.text) <= 2 * TERSE and odds >= HINTS_AT_A_CHANGE)


def with_bearings(reading: Reading, message: Record, before: Before) -> Reading:
    """A change may share nothing with its fact, so its vector is leaned towards the fact's."""
    found = list(reading.found)
    for at, each in enumerate(found):
        if may_outdate(each, message) and (fact := _outdated(each, message, before)):
            own, its = unpacked([each.vector, fact.vector or each.vector])
            vector = packed(unit(own + LEANING * its))
            kept = each.kept or each.parts
            found[at] = replace(each, vector=vector, may_be_change=True, outdates=True, kept=kept)
    return replace(reading, found=found)


def _outdated(found: Found, message: Record, before: Before) -> Said | None:
    said = Said(
        text=found.text,
        time=message.time,
        topic=found.topic,
        is_change=True,
        vector=found.vector,
        moment_id=message.moment_id,
        session_id=message.session_id,
        follows=before.follows,
    )
    ranked = sorted(
        zip(cosines(before.facts, found.vector), before.facts, strict=True), key=itemgetter(0)
    )
    if not found.may_be_change:  # "first day at Bosch tomorrow"
        return next((f for _, f in reversed(ranked) if shares_its_topic(said, f)), None)
    is_sure = any(map(is_change, found.parts))
    for cosine, fact in reversed(ranked[-NEAREST:]):
        # Being terse and in the same conversation is too weak a sign to make a fact.
        if changes_to(fact, [replace(said, session_id=None)]):
            return fact
        if is_sure and cosine >= MAY_BE_ITS_SUBJECT:
            return fact
    just_said = (f for f in reversed(before.facts) if f.moment_id == before.follows)
    figures = (f for f in just_said if holds_a_figure(f.text) and holds_a_figure(found.text))
    return next((fact for fact in figures if names_nothing(said, fact)), None)
