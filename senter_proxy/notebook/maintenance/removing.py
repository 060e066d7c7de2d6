"""Forgetting from outside any conversation, by an id or by words."""

from dataclasses import dataclass, replace

from sqlalchemy import Connection, select

from senter_proxy.failure import Quotable
from senter_proxy.language.text import well_formed
from senter_proxy.notebook.content.facts import facts_matching
from senter_proxy.notebook.content.sessions import everything_of
from senter_proxy.notebook.forgetting import finding
from senter_proxy.notebook.forgetting.doomed import Doomed
from senter_proxy.notebook.forgetting.erasing import erase
from senter_proxy.notebook.forgetting.tracing import traced
from senter_proxy.notebook.maintenance import lookup
from senter_proxy.notebook.maintenance.browsing import NOT_ERASED, Missing, of_conversation
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.tables import facts, moments
from senter_proxy.turn import Json

SLICE = 50  # moments of a conversation, in one transaction
MOST_LISTED = 200


@dataclass(frozen=True)
class Removal:
    name: str  # as the person knows it
    items: list[Json]
    more: int  # items beyond those
    spared: int = 0  # other moments that hold the words by which a fact was named


def preview(db: Connection, owner_id: int, what: str) -> Removal:
    name, doomed = _named(db, owner_id, what, None)
    removal = _removal(name, traced(db, doomed).items())
    if lookup.RECORD_ID.fullmatch(what) or not name.startswith("f_"):
        return removal
    holding = finding.find_words(db, owner_id, well_formed(what)).cuts
    return replace(removal, spared=len(holding.keys() - doomed.cuts.keys()))


def forget(store: Database, owner_id: int, what: str) -> Removal:
    """Each slice of a long conversation is forgotten wholly, so it can be taken up again."""
    names, items = list[str](), list[Json]()

    def forget_some(db: Connection) -> bool:
        name, doomed = _named(db, owner_id, what, SLICE)
        may_be_more = what.startswith("s_") and name == what and len(doomed.cuts) == SLICE
        erase(db, traced(db, doomed))
        names.append(name)
        items.extend(doomed.items())
        return may_be_more

    store.in_slices(forget_some)
    store.erase_traces()
    return _removal(names[0], items)


def _removal(name: str, items: list[Json]) -> Removal:
    return Removal(name, items[:MOST_LISTED], len(items[MOST_LISTED:]))


def _named(db: Connection, owner_id: int, what: str, most: int | None) -> tuple[str, Doomed]:
    if not lookup.RECORD_ID.fullmatch(what):
        return _by_words(db, owner_id, well_formed(what))
    table, record = lookup.find(db, what, owner_id)
    if table is facts:
        return what, finding.find_fact(db, owner_id, record["id"])
    if table is moments:
        return what, finding.find_moments(db, owner_id, [record["id"]])
    # All its branches. The newest go first, so that no reply is searched for echoes in vain.
    said = select(moments.c.id).where(of_conversation(record["family_id"]))
    newest = db.scalars(said.where(NOT_ERASED).order_by(moments.c.id.desc()).limit(most)).all()
    return what, finding.find_moments(db, owner_id, newest)


def _by_words(db: Connection, owner_id: int, words: str) -> tuple[str, Doomed]:
    matching = facts_matching(db, everything_of(owner_id), words)
    if len(matching) > 1:
        listed = "".join(f"\n  f_{fact.id}  {fact.text}" for fact in matching)
        raise Quotable(f"several facts fit; name one by its id:{listed}")
    for fact in matching:
        return f"f_{fact.id}: {fact.text}", finding.find_fact(db, owner_id, fact.id)
    if doomed := finding.find_words(db, owner_id, words):
        count = sum(cut.is_changed for cut in doomed.cuts.values())
        return f"each sentence with those words, in {count} moments", doomed
    raise Missing("nothing in the notebook holds all those words")
