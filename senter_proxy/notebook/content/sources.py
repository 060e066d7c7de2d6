"""Recording what an item was made from, and telling whether that has been forgotten since."""

from collections.abc import Collection, Iterable

from sqlalchemy import Connection, bindparam, select

from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.store.prepared import Prepared, among
from senter_proxy.notebook.store.tables import cuts, facts, moments, sources

# A source is named as people name it, as in f_2 or m_41, since ledgers keep it as JSON.
Source = str
UNSTORED = "h_"  # and the hash of a message in the same request
UNKNOWN: Source = "?"  # of a note that an earlier release made

_ADD = Prepared.insert(sources)
_FACTS_LEFT = Prepared(select(facts.c.id).where(among(facts.c.id, "ids")))
_CUT_SINCE = Prepared(
    select(cuts.c.id)
    .where(among(cuts.c.moment_id, "ids"), cuts.c.erasure > bindparam("since"))
    .limit(1)
)
# From the conversation's side, since a fact of the profile has been told in every conversation.
_TOLD = Prepared(
    select(*sources.c["from_fact", "from_moment"]).where(
        moments.c.id == sources.c.moment_id, among(moments.c.session_id, "sessions")
    )
)


def of_fact(fact_id: int) -> Source:
    return f"f_{fact_id}"


def of_moment(moment_id: int) -> Source:
    return f"m_{moment_id}"


def ids_among(named: Iterable[Source], kind: str) -> list[int]:
    """`kind` is f or m."""
    return [int(each[2:]) for each in named if each[0] == kind]


def link(
    db: Connection,
    owner_id: int,
    made_from: Iterable[Source],
    *,
    moment_id: int | None = None,
    fact_id: int | None = None,
) -> None:
    made = {"owner_id": owner_id, "moment_id": moment_id, "fact_id": fact_id}
    _ADD.run_for_each(db, (made | _columns_of(source) for source in made_from))


def _columns_of(source: Source) -> dict[str, int | None]:
    return {
        "from_fact": int(source[2:]) if source[0] == "f" else None,
        "from_moment": int(source[2:]) if source[0] == "m" else None,
    }


def not_yet_told(db: Connection, place: Place, told: Collection[Source]) -> list[Source]:
    """A note is sent again with every request, and is linked to the first."""
    if not told:
        return []
    rows = _TOLD.all(db, sessions=list(place.branch))
    known = {of_fact(r.from_fact) if r.from_fact else of_moment(r.from_moment) for r in rows}
    return sorted(set(told) - known)


def still_there(db: Connection, named: Collection[Source]) -> list[Source]:
    """A moment keeps its row when it is forgotten, and a fact does not."""
    left = {of_fact(row.id) for row in _FACTS_LEFT.all(db, ids=ids_among(named, "f"))}
    return [each for each in named if each[0] != "f" or each in left]


def any_forgotten(db: Connection, named: Collection[Source], since: int) -> bool:
    """`since` is an erasure."""
    return (
        UNKNOWN in named
        or len(still_there(db, named)) < len(named)
        or _CUT_SINCE.scalar(db, ids=ids_among(named, "m"), since=since) is not None
    )
