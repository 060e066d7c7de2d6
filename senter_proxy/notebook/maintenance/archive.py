"""The notebook as one YAML document: writing it, and reading it for `importing`."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError, create_model
from sqlalchemy import JSON, Column, Connection, Table, select

from senter_proxy.language.tags import TOPICS
from senter_proxy.notebook.content.facts import KINDS
from senter_proxy.notebook.content.items import Origin, Pin, Review
from senter_proxy.notebook.store import tables
from senter_proxy.policy.documents import Document, PolicyError, read_text, syntax_complaint
from senter_proxy.turn import Json
from senter_proxy.wire import yaml_text

VERSION = 1
MAX_FILE_BYTES = 2**30
_PACKED = (".zip", ".gz", ".zst", ".tar", ".tgz", ".7z", ".rar")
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
    tables.sources: ("fact_id", "moment_id", "from_fact", "from_moment"),
}
_CHOICES: Json = {
    "moments.role": Literal["user", "assistant", "tool", "summary"],
    "moments.origin": Origin,
    "facts.kind": Literal[KINDS],
    "facts.topic": Literal[TOPICS],
    "facts.review": Review,
    "facts.pin": Pin,
}
_STRICT = ConfigDict(
    extra="forbid", use_enum_values=True, coerce_numbers_to_str=True, allow_inf_nan=False
)


def _columns(table: Table) -> list[Column[Any]]:
    return [column for column in table.c if not column.info.get("derived")]


def _field(column: Column[Any]) -> tuple[Any, Any]:
    kind: Any = list[str] if isinstance(column.type, JSON) else column.type.python_type
    if kind is int:  # what a column cannot hold would stop an import half-way
        bound = 2**53 if column.primary_key or "refers_to" in column.info else 2**31
        kind = Annotated[int, Field(gt=-bound, lt=bound)]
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


def is_archive(path: Path) -> bool:
    """As opposed to another assistant's export. Ours may have been saved under any name."""
    if path.is_dir() or path.suffix.lower() in _PACKED:
        return False
    if path.suffix.lower() in (".yaml", ".yml") or not path.is_file():
        return True
    with path.open("rb") as file:
        opening = file.read(4096).replace(b"\0", b"")
    is_json = path.suffix.lower() in (".json", ".jsonl") or opening.startswith(b"[")
    return not is_json or bool(re.search(rb"senter_notebook\"?: ?\d", opening))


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
        seen, targets = set(), references(table)
        for index, row in enumerate(archive[table.name]):
            if row["id"] in seen:
                return (table.name, index, "id"), "this id is used twice"
            seen.add(row["id"])
            for name, target in targets.items():
                if row[name] is not None and row[name] not in ids[target]:
                    cause = f"there is no id {row[name]} among the {target}"
                    return (table.name, index, name), cause
    return None


def references(table: Table) -> dict[str, str]:
    return {c.name: c.info["refers_to"] for c in table.c if "refers_to" in c.info}
