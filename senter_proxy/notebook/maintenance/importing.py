"""Adding an archive to a notebook that may be in use.

Every step leaves a notebook that can be served, and a row that is already there is known again.
So an import that was cut short is completed by running it once more.
"""

from collections import Counter, defaultdict, deque
from datetime import datetime

from sqlalchemy import Connection, Table, func, insert, select, update

from senter_proxy.notebook.content.facts import first_correction
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.marks import Marks
from senter_proxy.notebook.content.owners import find_owner
from senter_proxy.notebook.content.passages import ALWAYS_SEARCHABLE, add_passages
from senter_proxy.notebook.content.statements import Occasion, note_unread
from senter_proxy.notebook.maintenance.archive import IDENTITY, references
from senter_proxy.notebook.store.migrations.relinking import note_cuts, relinking
from senter_proxy.notebook.store.prepared import driver, is_sqlite
from senter_proxy.notebook.store.slices import Steps, windows
from senter_proxy.notebook.store.tables import facts, moments, owner_keys, owners, sessions, sources
from senter_proxy.turn import Json

# Until its moments are in, no request must take a session for its own.
_UNFINISHED_SESSION: Json = {"head_pair": "", "passage_count": 0}
_SHARED_FACTS = (
    select(facts)
    .outerjoin(moments, moments.c.id == facts.c.moment_id)
    .outerjoin(sessions, sessions.c.id == moments.c.session_id)
    .where(facts.c.subject != "", sessions.c.apart.is_not(True))
    .order_by(facts.c.created_at, facts.c.id)
)


def importing(db: Connection, archive: dict[str, list[Json]]) -> Steps[dict[str, int]]:
    """Adds what is not there yet, and returns how many rows that was of each kind."""
    run = _Import(db, archive)
    yield from run.add_owners()
    for table in IDENTITY:
        if table not in (owners, owner_keys):
            yield from run.add_rows(table)
    yield from run.complete_links()
    yield from run.replace_corrected()
    return {table.name: run.added[table] for table in IDENTITY}


def count_forgotten(db: Connection, archive: dict[str, list[Json]]) -> int:
    """Of its facts, those that their owner has had this notebook forget."""
    here = {
        key["owner_id"]: Marks.of(db, owner_id)
        for key in archive[owner_keys.name]
        if (owner_id := find_owner(db, key["key"]))
    }
    theirs = (fact for fact in archive[facts.name] if fact["owner_id"] in here)
    return sum(here[f["owner_id"]].cut_statements(f["text"]) != f["text"] for f in theirs)


class _Import:
    def __init__(self, db: Connection, archive: dict[str, list[Json]]) -> None:
        self.added: Counter[Table] = Counter()
        self._db, self._archive = db, archive
        self._new_ids: dict[str, dict[int, int]] = defaultdict(dict)
        self._present: dict[tuple[Table, str], deque[int]] = defaultdict(deque)
        self._keeping_ids: set[Table] = set()
        self._unfinished: list[tuple[Table, Json]] = []  # they refer to rows that come later

    def add_owners(self) -> Steps[None]:
        """Each in one step with its keys, or a request might meanwhile give a key to a new one."""
        keys = defaultdict(list)
        for key in self._archive[owner_keys.name]:
            keys[key["owner_id"]].append(key)
        yield from self._survey(owners)
        yield from self._survey(owner_keys)
        for owner in self._archive[owners.name]:
            holders = (find_owner(self._db, key["key"]) for key in keys[owner["id"]])
            if known := [each for each in holders if each is not None]:
                self._new_ids[owners.name][owner["id"]] = known[-1]
            else:
                self._add(owners, owner)
            for key in keys[owner["id"]]:
                if find_owner(self._db, key["key"]) is None:
                    self._add(owner_keys, key)
            yield

    def add_rows(self, table: Table) -> Steps[None]:
        yield from self._survey(table)
        for row in _in_order(table, self._archive[table.name]):
            self._add(table, row)
            yield
        waiting, self._unfinished = self._unfinished, []
        for each in waiting:
            self._finish(*each)
            yield

    def complete_links(self) -> Steps[None]:
        """An export of the first release has none."""
        if first := min(self._new_ids[moments.name].values(), default=None):
            note_cuts(self._db, first - 1)
            if not self._archive[sources.name]:
                yield from relinking(self._db, first - 1)

    def replace_corrected(self) -> Steps[None]:
        """A fact of the archive may have been corrected here since, or the other way round."""
        imported = set(self._new_ids[facts.name].values())
        for owner_id in set(self._new_ids[owners.name].values()) if imported else ():
            alike = defaultdict(list)
            for row in self._db.execute(_SHARED_FACTS.where(facts.c.owner_id == owner_id)):
                alike[row.subject, row.speaker].append(row)
            for rows in alike.values():
                for at, row in enumerate(rows, 1):
                    others = (r for r in rows[at:] if (r.id in imported) != (row.id in imported))
                    if row.replaced_by is None and (new := first_correction(row.text, others)):
                        outdated = update(facts).filter_by(id=row.id)
                        self._db.execute(outdated.values(replaced_by=new.id))
            yield

    def _survey(self, table: Table) -> Steps[None]:
        """An empty table takes the archive's ids, so that citations stay true."""
        ids = [row["id"] for row in self._archive[table.name]]
        if ids and self._db.scalar(select(table.c.id).limit(1)) is None:
            self._keeping_ids.add(table)
            _reserve_ids(self._db, table, max(ids))
        known_by = select(table.c.id, *table.c[IDENTITY[table]]).order_by(table.c.id)
        for window in windows(self._db, table) if ids else ():
            for stored_id, *identity in self._db.execute(known_by.where(window)).all():
                self._present[table, repr(identity)].append(stored_id)
            yield

    def _add(self, table: Table, row: Json) -> None:
        db, values = self._db, self._translated(table, row)
        if same := self._present.get((table, repr([values[name] for name in IDENTITY[table]]))):
            self._new_ids[table.name][row["id"]] = stored_id = same.popleft()
            head = select(sessions.c.head_id).where(sessions.c.id == stored_id)
            if table is sessions and db.scalar(head) is None:
                self._unfinished.append((table, row))
            return
        if table is sessions or not self._is_resolved(table, row):
            self._unfinished.append((table, row))
        if table is sessions:
            values |= _UNFINISHED_SESSION
        if table not in self._keeping_ids:
            del values["id"]
        new_id = db.execute(insert(table).returning(table.c.id), values).scalar_one()
        self._new_ids[table.name][row["id"]] = new_id
        self.added[table] += 1
        if table is moments:
            self._make_searchable(values | {"id": new_id}, is_folded=bool(row["folded_into"]))

    def _make_searchable(self, moment: Json, is_folded: bool) -> None:
        if not is_folded or moment["origin"] in ALWAYS_SEARCHABLE:
            where = (moment["owner_id"], moment["session_id"], moment["id"])
            add_passages(self._db, *where, moment["origin"], moment["text"])
        if moment["origin"] == Origin.PERSON and moment["text"] and moment["session_id"]:
            note_unread(self._db, moment["owner_id"], moment["id"], Occasion.AGAIN)

    def _finish(self, table: Table, row: Json) -> None:
        if not self._is_resolved(table, row):
            self._unfinished.append((table, row))
            return
        values = self._translated(table, row)
        names = [*references(table), *["head_pair"] * (table is sessions)]
        changed = update(table).where(table.c.id == self._new_ids[table.name][row["id"]])
        self._db.execute(changed, {name: values[name] for name in names})

    def _is_resolved(self, table: Table, row: Json) -> bool:
        targets = references(table).items()
        return all(row[name] is None or row[name] in self._new_ids[to] for name, to in targets)

    def _translated(self, table: Table, row: Json) -> Json:
        times = {name: at.timestamp() for name, at in row.items() if isinstance(at, datetime)}
        ids = {name: self._new_ids[to].get(row[name]) for name, to in references(table).items()}
        return row | times | ids


def _in_order(table: Table, rows: list[Json]) -> list[Json]:
    """What has taken a row's place comes before it, so that an outdated one never looks current."""
    if table is moments:
        return sorted(rows, key=lambda row: (row["origin"] != "month", row["origin"] != "week"))
    if table is not facts:
        return rows
    replaced = defaultdict(list)
    for row in rows:
        replaced[row["replaced_by"]].append(row)
    ordered = replaced.pop(None, [])
    for row in ordered:
        ordered += replaced.pop(row["id"], [])
    return ordered + [row for circle in replaced.values() for row in circle]


def _reserve_ids(db: Connection, table: Table, highest: int) -> None:
    """Other writers go on above them."""
    if is_sqlite(db):
        raising = "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?"
        if not driver(db).execute(raising, (highest, table.name)).rowcount:
            driver(db).execute("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, highest))
    else:
        sequence = func.pg_get_serial_sequence(table.name, "id")
        db.execute(select(func.setval(sequence, func.greatest(highest, func.nextval(sequence)))))
