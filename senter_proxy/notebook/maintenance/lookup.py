"""Finding an owner or a record by the name that a person types, and showing it whole."""

import re
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Select, Table, func, select

from senter_proxy.failure import Quotable
from senter_proxy.notebook.maintenance.browsing import Missing, of_conversation
from senter_proxy.notebook.store.tables import (
    decisions,
    escalations,
    facts,
    moments,
    owner_keys,
    owners,
    sessions,
)
from senter_proxy.turn import Json

RECORD_ID = re.compile(r"([fms])_(\d{1,18})")
_TABLES = {"f": facts, "m": moments, "s": sessions}
_INTERNAL = {"vector", "content_hash", "head_pair", "head_depth", "passage_count", "subject"}


def rows(db: Connection, query: Select[Any]) -> list[Json]:
    found = db.execute(query.order_by(query.selected_columns.id)).mappings()
    return [{str(k): v for k, v in row.items() if k not in _INTERNAL} for row in found]


def counted_owners(db: Connection) -> list[Json]:
    def count(table: Table) -> Any:
        return select(func.count()).where(table.c.owner_id == owners.c.id).scalar_subquery()

    counted = {"keys": owner_keys, "moments": moments, "facts": facts}
    return rows(db, select(owners, *(count(table).label(name) for name, table in counted.items())))


def choose_owner(known: list[Json], named: str | None) -> int:
    """By id, else by name or user, else by a key's name. If none is named, the only one."""
    if not known:
        raise Quotable("the notebook has no owner yet; send one request through the proxy")
    matching = [row for row in known if named in (None, str(row["id"]))]
    matching = matching or [row for row in known if named in (row["name"], row["user"])]
    matching = matching or [row for row in known if named in row["key_names"]]
    if len(matching) != 1:
        labels = (
            (str(r["id"]), r["name"] or r["user"], *r["key_names"])
            for r in (matching or known)[:20]
        )
        listed = ", ".join(" ".join(filter(None, label)) for label in labels)
        cause = "there are several owners" if matching else f"there is no owner {named}"
        raise Quotable(f"{cause}; choose with --owner from: {listed}")
    return int(matching[0]["id"])


def find(db: Connection, item: str, owner_id: int | None) -> tuple[Table, Json]:
    named = RECORD_ID.fullmatch(item)
    if not named:
        raise Quotable(f"{item} is not an id such as s_3, m_41 or f_2")
    table = _TABLES[named[1]]
    found = rows(db, select(table).filter_by(id=int(named[2])))
    if not found or owner_id not in (None, found[0]["owner_id"]):
        raise Missing(f"there is no {item}")
    return table, found[0]


def show(db: Connection, item: str, owner_id: int | None) -> Json:
    table, shown = find(db, item, owner_id)
    if table is sessions:
        own = select(moments).where(of_conversation(shown["family_id"]))
        shown["moments"] = rows(db, own)
        for kind in (decisions, escalations):
            of_session = kind.c.moment_id.in_(own.with_only_columns(moments.c.id))
            shown[kind.name] = rows(db, select(kind).where(of_session))
    elif table is moments:
        sources = rows(db, select(moments.c.id).filter_by(folded_into=shown["id"]))
        shown["sources"] = [f"m_{row['id']}" for row in sources]
    return _with_dates(shown)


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
