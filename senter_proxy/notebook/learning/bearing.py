"""Finding the fact that a new statement makes out of date, so that the two travel together."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection

from senter_proxy.language.statements import holds_a_figure, restates
from senter_proxy.language.tags import Role
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.models.vectors import packed, unit, unpacked
from senter_proxy.notebook.content.changes import changes_to, names_nothing, shares_its_topic
from senter_proxy.notebook.content.items import Fact, Said
from senter_proxy.notebook.content.sessions import place_of
from senter_proxy.notebook.content.statements import message_before
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.learning.reading import TERSE, Found, Reading
from senter_proxy.notebook.search.own_words import nearest
from senter_proxy.notebook.store.prepared import Record

HINTS_AT_A_CHANGE = 0.05  # the tagger's odds
NEEDED = (0.95, 0.25, 0.01)  # the judge's odds, by how many other signs there are
JUDGED = 4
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


async def with_bearings(
    models: Understanding, reading: Reading, message: Record, before: Before
) -> Reading:
    """A change may share nothing with its fact, so its vector is leaned towards the fact's."""
    found = list(reading.found)
    for at, each in enumerate(found):
        if may_outdate(each, message) and (fact := await _outdated(models, each, message, before)):
            own, its = unpacked([each.vector, fact.vector or each.vector])
            vector = packed(unit(own + LEANING * its))
            kept = each.kept or each.parts
            found[at] = replace(each, vector=vector, may_be_change=True, outdates=True, kept=kept)
    return replace(reading, found=found)


async def _outdated(
    models: Understanding, found: Found, message: Record, before: Before
) -> Said | None:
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
    near = [e.said for e in nearest(before.facts, found.text, unpacked([found.vector])[0], JUDGED)]
    near += [f for f in before.facts if shares_its_topic(said, f) and f not in near][-2:]
    near += [f for f in before.facts if f.moment_id == before.follows and f not in near][-2:]
    linked = [fact for fact in near if changes_to(fact, [said])]
    for fact in linked:
        # "Had to put Clover to sleep" is beyond the judge, but it names her.
        is_named = fact.topic == found.topic == "household" and bool(fact.stems & said.stems)
        is_figure = holds_a_figure(fact.text) and holds_a_figure(found.text)
        is_next = fact.moment_id == before.follows and names_nothing(said, fact)
        is_unjudged = (is_next and is_figure) or models.is_foreign(message.text)
        if is_named or (found.may_be_change and (is_unjudged or restates(found.text, fact.text))):
            return fact
    if not near or models.is_foreign(message.text):
        return None
    odds = [(await models.outdating(fact.text, [found.text], True))[0] for fact in near]
    for likely, fact in sorted(zip(odds, near, strict=True), key=lambda pair: -pair[0]):
        # Being terse and in the same conversation is too weak a sign to make a fact.
        signs = found.may_be_change + bool(changes_to(fact, [replace(said, session_id=None)]))
        if likely >= NEEDED[signs]:
            return fact
    return None
