"""The notebook as one YAML document, and back."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import yaml
from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError, create_model
from sqlalchemy import JSON, Column, Connection, Table, func, insert, select, update

from senter_proxy.notebook.content.facts import KINDS
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.owners import find_owner, inserted_id
from senter_proxy.notebook.content.passages import add_passages
from senter_proxy.notebook.store import tables
from senter_proxy.notebook.store.prepared import is_sqlite
from senter_proxy.policy.documents import Document, PolicyError, read_text, syntax_complaint
from senter_proxy.turn import Json
from senter_proxy.wire import yaml_text

VERSION = 1
MAX_FILE_BYTES = 2**30
# In the order of import, each with the columns by which a row that is already there is known.
IDENTITY = {
    tables.owners: ("created_at", "user"),
    tables.owner_keys: ("key",),
    tables.sessions: ("owner_id", "created_at", "apart"),
    tables.moments: ("session_id", "time", "content_hash", "origin", "owner_id"),
    tables.links: ("owner_id", "digest"),
    tables.decisions: ("moment_id",),
    tables.escalations: ("moment_id",),
    tables.facts: ("owner_id", "created_at", "text"),
    tables.forgotten: ("owner_id", "word_hashes"),
}
_CHOICES: Json = {
    "moments.role": Literal["user", "assistant", "tool", "summary"],
    "moments.origin": Origin,
    "facts.kind": Literal[KINDS],
}
_STRICT = ConfigDict(
    extra="forbid", use_enum_values=True, coerce_numbers_to_str=True, allow_inf_nan=False
)


def _columns(table: Table) -> list[Column[Any]]:
    return [column for column in table.c if not column.info.get("derived")]


def _field(column: Column[Any]) -> tuple[Any, Any]:
    kind: Any = list[str] if isinstance(column.type, JSON) else column.type.python_type
    kind = _CHOICES.get(str(column), kind)
    kind = AwareDatetime if column.info.get("time") else kind
    return (kind | None, None) if column.nullable else (kind, ...)


def _archive_model() -> type[BaseModel]:
    lists: Json = {"senter_notebook": (Literal[VERSION], ...)}
    for table in IDENTITY:
        fields: Json = {column.name: _field(column) for column in _columns(table)}
        row: Any = create_model(table.name, __config__=_STRICT, **fields)
        lists[table.name] = (list[row], [])
    return create_model("Archive", __config__=_STRICT, **lists)


def export_notebook(db: Connection, owner_id: int | None) -> str:
    def readable(column: Column[Any], value: Any) -> Any:
        return datetime.fromtimestamp(value, UTC) if column.info.get("time") else value

    archive: Json = {"senter_notebook": VERSION}
    for table in IDENTITY:
        columns = _columns(table)
        query = select(*columns).order_by(table.c.id)
        if owner_id is not None:
            query = query.where(table.c.get("owner_id", table.c.id) == owner_id)
        archive[table.name] = [
            {str(c.name): readable(c, value) for c, value in zip(columns, row, strict=True)}
            for row in db.execute(query)
        ]
    return yaml_text.dump(archive)


def read_archive(path: Path) -> dict[str, list[Json]]:
    """Checks the whole file, so that a bad one changes nothing."""
    text = read_text(path, MAX_FILE_BYTES)
    try:
        data = yaml.load(text, yaml.CSafeLoader)
    except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:
        raise PolicyError(syntax_complaint(str(path), text, error)) from None
    if not isinstance(data, dict) or "senter_notebook" not in data:
        raise PolicyError(f"{path}:1: not a notebook export, which begins `senter_notebook: 1`")

    def located() -> Document:
        return Document(str(path), data, yaml.compose(text, yaml.CSafeLoader))

    model = _archive_model()
    try:
        archive = model.model_validate(data).model_dump()
    except ValidationError as invalid:
        raise located().blame(model, invalid) from None
    if fault := _first_bad_id(archive):
        raise located().complaint(*fault)
    return archive


def _first_bad_id(archive: dict[str, list[Json]]) -> tuple[tuple[str, int, str], str] | None:
    """The table, row and column of an id that is doubled or leads nowhere, and the cause."""
    ids = {table.name: {row["id"] for row in archive[table.name]} for table in IDENTITY}
    for table in IDENTITY:
        seen, references = set(), _references(table)
        for index, row in enumerate(archive[table.name]):
            if row["id"] in seen:
                return (table.name, index, "id"), "this id is used twice"
            seen.add(row["id"])
            for name, target in references.items():
                if row[name] is not None and row[name] not in ids[target]:
                    cause = f"there is no id {row[name]} among the {target}"
                    return (table.name, index, name), cause
    return None


def import_notebook(db: Connection, archive: dict[str, list[Json]]) -> dict[str, int]:
    """Adds what is not there yet, and returns how many rows that was of each kind."""
    new_ids: dict[str, dict[int, int]] = defaultdict(dict)
    for key in archive["owner_keys"]:
        if (known := find_owner(db, key["key"])) is not None:
            new_ids["owners"][key["owner_id"]] = known
    added: dict[Table, list[Json]] = defaultdict(list)
    for table in IDENTITY:
        present = defaultdict(list)
        for stored in db.execute(select(table).order_by(table.c.id)).mappings():
            present[_identity(table, dict(stored))].append(stored["id"])
        keeps_ids = not present
        for row in archive[table.name]:
            if row["id"] in new_ids[table.name]:
                continue
            values = _translated(table, row, new_ids)
            if same := present[_identity(table, values)]:
                new_ids[table.name][row["id"]] = same.pop(0)
                continue
            if not keeps_ids:
                del values["id"]
            new_ids[table.name][row["id"]] = inserted_id(db, insert(table).values(values))
            added[table].append(row)
        if keeps_ids and added[table] and not is_sqlite(db):
            _move_sequence(db, table)
    _finish(db, added, new_ids)
    return {table.name: len(added[table]) for table in IDENTITY}


def _finish(
    db: Connection, added: dict[Table, list[Json]], new_ids: dict[str, dict[int, int]]
) -> None:
    """Fills in references to later rows, whose ids are known only now, and makes the passages."""
    for table in (tables.sessions, tables.moments, tables.facts):
        for row in added[table]:
            values = _translated(table, row, new_ids)
            values["id"] = new_ids[table.name][row["id"]]
            if table is tables.sessions:
                values["passage_count"] = 0
            db.execute(update(table).where(table.c.id == values["id"]).values(values))
            if table is tables.moments and row["folded_into"] is None:
                names = ("owner_id", "session_id", "id", "origin", "text")
                add_passages(db, *(values[name] for name in names))


def _move_sequence(db: Connection, table: Table) -> None:
    """PostgreSQL does not count the ids that it is given."""
    sequence = func.pg_get_serial_sequence(table.name, "id")
    highest = select(func.max(table.c.id)).scalar_subquery()
    db.execute(select(func.setval(sequence, func.greatest(highest, func.nextval(sequence)))))


def _references(table: Table) -> dict[str, str]:
    return {c.name: c.info["refers_to"] for c in table.c if "refers_to" in c.info}


def _identity(table: Table, values: Json) -> str:
    return repr([values[name] for name in IDENTITY[table]])


def _translated(table: Table, row: Json, new_ids: dict[str, dict[int, int]]) -> Json:
    times = {name: value.timestamp() for name, value in row.items() if isinstance(value, datetime)}
    ids = {name: new_ids[target].get(row[name]) for name, target in _references(table).items()}
    return row | times | ids
