"""Adding facts, and finding them by their words. In doubt, the old one stays beside the new."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, insert, select, update

from senter_proxy.language.secrets import masked
from senter_proxy.language.statements import Statement, gives_a_figure, restates, subject_of
from senter_proxy.language.text import normalise, stems
from senter_proxy.notebook.content.items import Fact, Review
from senter_proxy.notebook.content.marks import lift_mark
from senter_proxy.notebook.content.owners import inserted_id
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import link, of_moment
from senter_proxy.notebook.content.visible_facts import fact_rows, facts_seen, is_in_use
from senter_proxy.notebook.store.prepared import Record
from senter_proxy.notebook.store.tables import facts

KINDS = ("contact", "preference", "note")
LEARNED, WRITTEN = "learned", "written"


def add_fact(
    db: Connection,
    place: Place,
    said: Statement,
    origin: str,
    moment_id: int | None,
    now: float,
    replacing: int | None = None,
    **known: Any,
) -> int:
    """Returns its id. `known` has more of its columns; without a topic, the tagger will read it."""
    text = masked(said.text)
    seen = facts_seen(db, place)
    if replacing is None and (same := _restated(seen, text, now)):
        if moment_id is not None and moment_id != same.moment_id:
            link(db, same.owner_id, [of_moment(moment_id)], fact_id=same.id)
        if origin == "taught" and same.origin == LEARNED:
            db.execute(update(facts).filter_by(id=same.id).values(review=Review.CONFIRMED))
        return int(same.id)
    values = {"owner_id": place.owner_id, "created_at": now, "text": text, "kind": said.kind}
    values |= {"origin": origin, "subject": subject_of(text), "moment_id": moment_id}
    new_id = inserted_id(db, insert(facts).values(values | {"speaker": place.speaker} | known))
    if replacing is not None:
        db.execute(update(facts).filter_by(id=replacing).values(replaced_by=new_id))
    elif origin == "taught" and gives_a_figure(text):
        replace_corrected(db, place, new_id)
    if replacing is None:
        later = (row for row, _ in seen if row.created_at > now and row.speaker == place.speaker)
        if correction := first_correction(text, later):  # an import brings what was said before
            db.execute(update(facts).filter_by(id=new_id).values(replaced_by=correction.id))
    lift_mark(db, place.owner_id, text)
    return new_id


def replace_corrected(db: Connection, place: Place, fact_id: int) -> None:
    """ "My locker is now 9" is an explicit correction of "my locker is 214"."""
    # Its own message may be newer than `place`, which then does not see it.
    new = db.execute(select(facts).filter_by(id=fact_id)).one()
    earlier = (r for r in fact_rows(db, place) if (r.created_at, r.id) < (new.created_at, new.id))
    outdated = [
        row.id
        for row in earlier
        if is_in_use(row) and row.speaker == new.speaker and restates(new.text, row.text)
    ]
    if outdated:
        db.execute(update(facts).where(facts.c.id.in_(outdated)).values(replaced_by=fact_id))


def first_correction(text: str, later: Iterable[Record]) -> Record | None:
    """The fact that would have replaced this one, had it been stored by then."""

    def corrects(row: Record) -> bool:
        is_explicit = row.is_change or (row.origin == "taught" and gives_a_figure(row.text))
        return is_explicit and row.review in (None, Review.CONFIRMED) and restates(row.text, text)

    return next(filter(corrects, later), None)


def _restated(seen: Sequence[tuple[Record, Fact]], text: str, now: float) -> Record | None:
    """Unless something on its subject has been said since: "I live in Ghent" may be a return."""
    words = normalise(text)
    alike = (row for row, fact in reversed(seen) if fact.wording == words)
    same = next(filter(is_in_use, alike), None)
    if same is None:
        return None
    since = (row for row, _ in seen if same.created_at < row.created_at < now and is_in_use(row))
    is_overtaken = any(
        (row.subject and row.subject == same.subject)
        or (row.topic == same.topic and (row.is_change or row.topic == "place"))
        for row in since
    )
    return None if is_overtaken else same


def reject(
    db: Connection, place: Place, said: Iterable[tuple[str, int | None]], now: float
) -> None:
    """These statements, each with its moment, are not to be quoted or sent. They stay stored."""
    for text, moment_id in said:
        rows = [row for row in fact_rows(db, place) if normalise(row.text) == normalise(text)]
        ids = [row.id for row in rows] or [
            add_fact(db, place, Statement(text), LEARNED, moment_id, now)
        ]
        citing = (row for row in fact_rows(db, place) if row.cited and row.moment_id == moment_id)
        ids += [row.id for row in citing if overlap(row.cited, text)]
        db.execute(update(facts).where(facts.c.id.in_(ids)).values(review=Review.REJECTED))


def overlap(one: str, other: str) -> bool:
    """Of two pieces of the same message."""
    return normalise(one) in normalise(other) or normalise(other) in normalise(one)


def facts_matching(
    db: Connection, place: Place, wording: str, at: float = math.inf
) -> list[Record]:
    """Those of that time that hold all the words; of several, the one that holds no others."""
    wanted = stems(wording) - stems("number fact being") or stems(wording)
    then = {row.id: row for row in fact_rows(db, place) if row.created_at <= at}
    current = (row for row in then.values() if row.replaced_by not in then)
    holding = [fact for fact in current if wanted and wanted <= stems(fact.text)]
    exact = [fact for fact in holding if normalise(fact.text) == normalise(wording)]
    return exact[:1] or [fact for fact in holding if stems(fact.text) == stems(wording)] or holding
