"""The whole notebook, for the command line and the dashboard. Each call opens its transaction."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from sqlalchemy import Connection, Select, delete, insert, select

from senter_proxy.failure import Quotable, Unavailable
from senter_proxy.language.text import stems, well_formed
from senter_proxy.notebook.content.items import Passage
from senter_proxy.notebook.content.owners import ensure_owner, key_names, merge_owners
from senter_proxy.notebook.content.sessions import everything_of
from senter_proxy.notebook.maintenance import (
    ageing,
    archive,
    editing,
    importing,
    lookup,
    removing,
    reviewing,
)
from senter_proxy.notebook.maintenance.browsing import IN_USE, Missing, conversations
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.search import scan_vectors, search
from senter_proxy.notebook.store import tables
from senter_proxy.notebook.store.database import Absent, Database
from senter_proxy.notebook.store.location import Location
from senter_proxy.notebook.store.tables import (
    facts,
    owners,
    sessions,
)
from senter_proxy.policy.access import ClientKey
from senter_proxy.turn import Json

RELATED = 0.25  # cosine from which a moment with no word of the query is still shown

P = ParamSpec("P")
T = TypeVar("T")


class NotebookAdmin:
    def __init__(self, database: Database, client_keys: Sequence[ClientKey] = ()) -> None:
        self.database, self.client_keys = database, client_keys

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
        return self._with_key_names(self.read(lookup.counted_owners))

    def owner(self, named: str | None, first_key: str | None = None) -> int:
        known = self._with_key_names(self._rows(select(owners)))
        if not known and first_key and named is None:
            with self.database.writing() as db:
                return ensure_owner(db, first_key, "", round(time.time(), 3))
        return lookup.choose_owner(known, named)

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
        place = everything_of(owner_id)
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
        return self._rows(conversations(owner_id).order_by(sessions.c.last_touched))

    def facts(self, owner_id: int, history: bool = False) -> list[Json]:
        owned = select(facts).filter_by(owner_id=owner_id)
        return self._rows(owned if history else owned.where(IN_USE))

    def to_review(self, owner_id: int) -> list[Json]:
        return self.read(reviewing.to_review, owner_id)

    def review(self, owner_id: int, action: reviewing.Action, items: Sequence[str]) -> list[Json]:
        with self.database.writing() as db:
            return reviewing.act(db, owner_id, action, items)

    def show(self, item: str, owner_id: int | None) -> Json:
        return self.read(lookup.show, item, owner_id)

    def remember(self, owner_id: int, text: str, kind: str | None) -> str:
        with self.database.writing() as db:
            return editing.remember(db, owner_id, text, kind)

    def revise(self, owner_id: int, fact_id: int, text: str, kind: str | None) -> str:
        with self.database.writing() as db:
            return editing.revise(db, owner_id, fact_id, text, kind)

    def would_forget(self, owner_id: int, what: str) -> removing.Removal:
        return self.read(removing.preview, owner_id, what)

    def forget(self, owner_id: int, what: str) -> removing.Removal:
        return removing.forget(self.database, owner_id, what)

    def compact(self, retention_days: float | None) -> ageing.Compaction:
        done = self.database.in_steps(ageing.compacting, time.time(), retention_days)
        self.database.give_space_back()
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
        return self.database.in_steps(importing.importing, read)

    def _with_key_names(self, known: list[Json]) -> list[Json]:
        names = self.read(key_names, self.client_keys)
        return [row | {"key_names": names.get(row["id"], [])} for row in known]

    def _rows(self, query: Select[Any]) -> list[Json]:
        return self.read(lookup.rows, query)
