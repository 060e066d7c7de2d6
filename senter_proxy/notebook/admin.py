"""Reading and editing the whole notebook, for the command line and the dashboard."""

import re
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from sqlalchemy import Connection, Select, Table, delete, func, insert, select, update

from senter_proxy.failure import Quotable, Unavailable
from senter_proxy.language import statements
from senter_proxy.language.secrets import masked
from senter_proxy.language.text import stems, well_formed
from senter_proxy.notebook.content import forgetting
from senter_proxy.notebook.content.facts import KINDS, add_fact, fact_rows, facts_matching
from senter_proxy.notebook.content.items import Passage
from senter_proxy.notebook.content.owners import ensure_owner, merge_owners
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.maintenance import ageing, archive
from senter_proxy.notebook.maintenance.browsing import Missing
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.search import scan_vectors, search
from senter_proxy.notebook.store import tables
from senter_proxy.notebook.store.database import Absent, Database
from senter_proxy.notebook.store.location import Location
from senter_proxy.notebook.store.tables import (
    decisions,
    escalations,
    facts,
    moments,
    owners,
    sessions,
)
from senter_proxy.turn import Json

RELATED = 0.25  # cosine from which a moment with no word of the query is still shown
_ID = re.compile(r"([fms])_(\d{1,18})")
_TABLES = {"f": facts, "m": moments, "s": sessions}
_INTERNAL = {"vector", "content_hash", "head_pair", "head_depth", "passage_count", "subject"}

P = ParamSpec("P")
T = TypeVar("T")


class NotebookAdmin:
    def __init__(self, database: Database) -> None:
        self.database = database

    @classmethod
    def at(cls, location: Location, may_create: bool) -> Self:
        if may_create:
            location.home.create()
        elif not location.may_exist:
            raise Missing(f"there is no notebook in {location.home.path} yet; see --home")
        try:
            return cls(Database(location.store, may_create))
        except Absent as absent:
            raise Missing(str(absent)) from None

    def read(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        with self.database.reading() as db:
            return work(db, *args, **named)

    def owners(self) -> list[Json]:
        def count(table: Table) -> Any:
            return select(func.count()).where(table.c.owner_id == owners.c.id).scalar_subquery()

        counted = {"keys": tables.owner_keys, "moments": moments, "facts": facts}
        return self._rows(select(owners, *(count(t).label(name) for name, t in counted.items())))

    def owner(self, named: str | None, first_key: str | None = None) -> int:
        known = self._rows(select(owners))
        if not known and first_key and named is None:
            with self.database.writing() as db:
                return ensure_owner(db, first_key, "", round(time.time(), 3))
        if not known:
            raise Quotable("the notebook has no owner yet; send one request through the proxy")
        matching = [row for row in known if named in (None, str(row["id"]))]
        matching = matching or [row for row in known if row["user"] == named]
        if len(matching) != 1:
            listed = ", ".join(
                f"{row['id']} {row['user']}".strip() for row in (matching or known)[:20]
            )
            cause = "there are several owners" if matching else f"there is no owner {named}"
            raise Quotable(f"{cause}; choose with --owner from: {listed}")
        return int(matching[0]["id"])

    def known_owner(self, owner_id: int) -> int:
        if not self._rows(select(owners.c.id).filter_by(id=owner_id)):
            raise Missing(f"there is no owner {owner_id}")
        return owner_id

    def lend_key(self, owner_id: int, key: str) -> None:
        lent = insert(tables.owner_keys).values(owner_id=self.known_owner(owner_id), key=key)
        with self.database.writing() as db:
            db.execute(lent)

    def take_back_key(self, key: str) -> None:
        with self.database.writing() as db:
            db.execute(delete(tables.owner_keys).filter_by(key=key))

    def search(self, owner_id: int, text: str, encoder: str) -> list[Passage]:
        from senter_proxy.models.onnx_encoder import CheckedEncoder

        text = well_formed(text)
        try:
            query = Query(text, time.time(), CheckedEncoder(encoder).embed(text))
        except Unavailable:
            query = Query(text, time.time())
        return self.related(owner_id, query)

    def related(self, owner_id: int, query: Query) -> list[Passage]:
        """The proxy may hold the index, so this reads the vectors that the store keeps."""
        place = _everything_of(owner_id)
        with self.database.reading() as db:
            similar = {} if query.vector is None else scan_vectors(db, place, query)
            found = search(db, place, query, similar)
        return [
            each
            for each in found
            if stems(query.text) & stems(each.text)
            or each.similarity >= RELATED
            or (query.period and each.time in query.period)
        ]

    def sessions(self, owner_id: int) -> list[Json]:
        return self._rows(
            select(sessions).filter_by(owner_id=owner_id).order_by(sessions.c.last_touched)
        )

    def facts(self, owner_id: int) -> list[Json]:
        return self._rows(select(facts).filter_by(owner_id=owner_id).order_by(facts.c.id))

    def show(self, item: str, owner_id: int | None) -> Json:
        table, shown = self._find(item, owner_id)
        if table is sessions:
            own = select(moments).filter_by(session_id=shown["id"])
            shown["moments"] = self._rows(own)
            for kind in (decisions, escalations):
                of_session = kind.c.moment_id.in_(own.with_only_columns(moments.c.id))
                shown[kind.name] = self._rows(select(kind).where(of_session))
        elif table is moments:
            sources = self._rows(select(moments.c.id).filter_by(folded_into=shown["id"]))
            shown["sources"] = [f"m_{row['id']}" for row in sources]
        return _with_dates(shown)

    def remember(self, owner_id: int, text: str, kind: str | None) -> str:
        statement = _statement(text, kind)
        with self.database.writing() as db:
            add_fact(db, _everything_of(owner_id), statement, "taught", None, round(time.time(), 3))
        return masked(statement.text)

    def revise(self, owner_id: int, fact_id: int, text: str, kind: str | None) -> str:
        """New wording makes a new fact, and the old one becomes its history."""
        place = _everything_of(owner_id)
        with self.database.writing() as db:
            old = next((row for row in fact_rows(db, place) if row.id == fact_id), None)
            if old is None or old.replaced_by is not None:
                raise Missing(f"f_{fact_id} has been replaced or forgotten")
            new = _statement(text, kind or old.kind)
            if new.text == old.text:
                db.execute(update(facts).filter_by(id=fact_id).values(kind=new.kind))
            else:
                # Its source is what confines a fact to a conversation that is kept apart.
                source = old.moment_id if old.apart else None
                add_fact(db, place, new, "taught", source, round(time.time(), 3), fact_id)
        return masked(new.text)

    def forget(self, owner_id: int, what: str) -> str:
        found = self._find(what, owner_id) if _ID.fullmatch(what) else None
        with self.database.writing() as db:
            if found is None:
                what = _forget_words(db, owner_id, well_formed(what))
            elif found[0] is facts:
                forgetting.forget_fact(db, owner_id, found[1]["id"])
            else:
                column = moments.c.id if found[0] is moments else moments.c.session_id
                doomed = db.scalars(select(moments.c.id).where(column == found[1]["id"])).all()
                forgetting.forget_moments(db, owner_id, doomed)
        self.database.erase_traces()
        return what

    def compact(self, retention_days: float | None) -> ageing.Compaction:
        with self.database.writing() as db:
            done = ageing.compact(db, time.time(), retention_days)
        self.database.erase_traces()
        return done

    def merge(self, source: int, target: int) -> None:
        if source == target:
            raise Quotable("an owner cannot be merged into itself")
        with self.database.writing() as db:
            merge_owners(db, source, target)

    def export(self, owner_id: int | None) -> str:
        with self.database.reading() as db:
            return archive.export_notebook(db, owner_id)

    def import_(self, read: dict[str, list[Json]]) -> dict[str, int]:
        with self.database.writing() as db:
            return archive.import_notebook(db, read)

    def _find(self, item: str, owner_id: int | None) -> tuple[Table, Json]:
        named = _ID.fullmatch(item)
        if not named:
            raise Quotable(f"{item} is not an id such as s_3, m_41 or f_2")
        table = _TABLES[named[1]]
        rows = self._rows(select(table).filter_by(id=int(named[2])))
        if not rows or owner_id not in (None, rows[0]["owner_id"]):
            raise Missing(f"there is no {item}")
        return table, rows[0]

    def _rows(self, query: Select[Any]) -> list[Json]:
        with self.database.reading() as db:
            rows = db.execute(query.order_by(query.selected_columns.id)).mappings()
            return [{str(k): v for k, v in row.items() if k not in _INTERNAL} for row in rows]


def _everything_of(owner_id: int) -> Place:
    return Place(owner_id, apart=False, sees_all=True)


def _statement(text: str, kind: str | None) -> statements.Statement:
    if kind not in (None, *KINDS):
        raise Quotable(f"the kind must be one of {', '.join(KINDS)}")
    statement = statements.taught(well_formed(text[: statements.READ]), kind)
    if not stems(statement.text) or len(statement.text) > statements.LONGEST_FACT:
        raise Quotable(f"a fact is a statement of up to {statements.LONGEST_FACT} characters")
    return statement


def _forget_words(db: Connection, owner_id: int, words: str) -> str:
    matching = facts_matching(db, _everything_of(owner_id), words)
    if len(matching) > 1:
        listed = "".join(f"\n  f_{fact.id}  {fact.text}" for fact in matching)
        raise Quotable(f"several facts fit; name one by its id:{listed}")
    if matching:
        forgetting.forget_fact(db, owner_id, matching[0].id)
        return f"f_{matching[0].id}: {matching[0].text}"
    if count := forgetting.forget_text(db, owner_id, words):
        return f"each sentence with those words, in {count} moments"
    raise Missing("nothing in the notebook holds all those words")


def _with_dates(record: Json) -> Json:
    def readable(key: str, value: Any) -> Any:
        if key in ("time", "when", "created_at", "last_touched"):
            return f"{datetime.fromtimestamp(value):%Y-%m-%d %H:%M:%S}"
        return (
            [_with_dates(v) if isinstance(v, dict) else v for v in value]
            if isinstance(value, list)
            else value
        )

    return {
        key: readable(key, value) for key, value in record.items() if value not in (None, "", [])
    }
