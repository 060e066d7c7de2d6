"""Reading a fact that did not come from the tagger: a taught one, or one of an earlier release."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection, update

from senter_proxy.language.statements import subject_of
from senter_proxy.language.tags import OTHER_TOPIC, TOPICS, Part
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.models.vectors import packed
from senter_proxy.notebook.content.facts import LEARNED, WRITTEN, replace_corrected
from senter_proxy.notebook.content.items import Review
from senter_proxy.notebook.content.sessions import Place, place_of
from senter_proxy.notebook.learning.reading import is_change, lasts
from senter_proxy.notebook.store.prepared import Record
from senter_proxy.notebook.store.tables import facts


@dataclass(frozen=True)
class Judged:
    parts: list[Part]
    vector: bytes


async def judge(models: Understanding, fact: Record) -> Judged:
    """In its message, which tells whose words they are."""
    context = fact.message if fact.text in (fact.message or "") else fact.text
    start, tagged = context.index(fact.text), await models.tag(context, background=True)
    parts = [p for p in tagged.parts if p.start < start + len(fact.text) and start < p.end]
    return Judged(parts, packed(await models.embed(fact.text, True, like=context)))


def keep_judgement(db: Connection, fact: Record, judged: Judged) -> None:
    own = [part for part in judged.parts if lasts(part)]
    topic = min((p.topic for p in own or judged.parts), key=TOPICS.index, default=OTHER_TOPIC)
    corrects = any(map(is_change, judged.parts))
    values = {"topic": topic, "is_change": corrects, "vector": judged.vector}
    unjudged = update(facts).filter_by(id=fact.id, topic=None)
    if not db.execute(unjudged.values(**values, subject=subject_of(fact.text))).rowcount:
        return
    if fact.origin == LEARNED:
        # Patterns learned it, and chose what it replaced.
        its_own = (facts.c.owner_id == fact.owner_id, facts.c.replaced_by == fact.id)
        db.execute(update(facts).where(*its_own).values(replaced_by=None))
        if not own:
            unreviewed = update(facts).filter_by(id=fact.id, review=None)
            db.execute(unreviewed.values(review=Review.DOUBTED))
    # The writer has itself named what its fact replaces.
    if corrects and fact.origin != WRITTEN and (own or fact.origin != LEARNED):
        shared = Place(fact.owner_id, apart=False)
        place = place_of(db, fact) if fact.session_id else replace(shared, speaker=fact.speaker)
        replace_corrected(db, place, fact.id)
