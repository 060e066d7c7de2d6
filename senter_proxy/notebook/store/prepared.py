"""Statements that run for every request: compiled once, and sent straight to the driver.

Building and dispatching a statement in SQLAlchemy takes twenty times as long as SQLite takes to
run it. The rest of the notebook uses SQLAlchemy in the usual way.
"""

import json
from collections import namedtuple
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import JSON, Boolean, ColumnElement, Connection, Table, bindparam, insert
from sqlalchemy.dialects import sqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import NullType

Record = Any  # a named tuple of the statement's columns


def driver(db: Connection) -> Any:
    return db.connection.dbapi_connection


def is_sqlite(db: Connection) -> bool:
    return db.dialect.name == "sqlite"


class _List(NullType):
    pass


class _Among(FunctionElement[bool]):
    type = Boolean()
    inherit_cache = True


@compiles(_Among)
def _compile_among(among: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(each, **options) for each in among.clauses)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    return f"{column} = ANY({values})"


def among(column: ColumnElement[Any], name: str) -> ColumnElement[bool]:
    """IN, for a prepared statement: a list of any length is one parameter."""
    return _Among(column, bindparam(name, type_=_List())).as_comparison(1, 2)


def listed(column: ColumnElement[Any], ids: Iterable[int]) -> ColumnElement[bool]:
    """IN, for more ids than a statement may have parameters."""
    return column.in_(
        bindparam(None, list(ids), expanding=True, literal_execute=True, type_=column.type)
    )


@dataclass(frozen=True)
class _Compiled:
    sql: str
    constants: dict[str, Any]
    to_json: list[str]
    from_json: list[int]
    record: Any


class Prepared:
    def __init__(self, statement: Any) -> None:
        self._statement = statement
        self._compiled: dict[str, _Compiled] = {}

    @classmethod
    def insert(cls, table: Table, *left_out: str) -> "Prepared":
        given = (column for column in table.c if column.name not in ("id", *left_out))
        return cls(insert(table).values({c: bindparam(c.name, type_=c.type) for c in given}))

    def run(self, db: Connection, /, **values: Any) -> Any:
        """Returns the driver's cursor."""
        compiled = self._compiled.get(db.dialect.name) or self._compile(db)
        for name in compiled.to_json:
            values[name] = json.dumps(values[name])
        return driver(db).execute(compiled.sql, compiled.constants | values)

    def run_for_each(self, db: Connection, rows: Iterable[dict[str, Any]]) -> None:
        """For a statement with neither lists nor JSON."""
        compiled = self._compiled.get(db.dialect.name) or self._compile(db)
        driver(db).cursor().executemany(compiled.sql, [compiled.constants | row for row in rows])

    def new_id(self, db: Connection, /, **values: Any) -> int:
        cursor = self.run(db, **values)
        return int(cursor.fetchone()[0] if cursor.description else cursor.lastrowid)

    def all(self, db: Connection, /, **values: Any) -> list[Record]:
        rows = self.run(db, **values).fetchall()
        compiled = self._compiled[db.dialect.name]
        for at in compiled.from_json:
            rows = [(*row[:at], json.loads(row[at]), *row[at + 1 :]) for row in rows]
        return list(map(compiled.record._make, rows))

    def one(self, db: Connection, /, **values: Any) -> Record:
        (row,) = self.all(db, **values)
        return row

    def scalar(self, db: Connection, /, **values: Any) -> Any:
        rows = self.run(db, **values).fetchall()
        return rows[0][0] if rows else None

    def _compile(self, db: Connection) -> _Compiled:
        plain = is_sqlite(db)  # its driver knows neither lists nor JSON
        dialect = sqlite.dialect(paramstyle="named") if plain else db.dialect
        compiled = self._statement.compile(dialect=dialect)
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        columns = list(self._statement.exported_columns)
        as_json = (JSON, _List) if plain else (JSON,)
        self._compiled[db.dialect.name] = made = _Compiled(
            sql=str(compiled),
            constants={name: bind.value for name, bind in binds.items() if not bind.required},
            to_json=[name for name, bind in binds.items() if isinstance(bind.type, as_json)],
            from_json=[i for i, c in enumerate(columns) if plain and isinstance(c.type, JSON)],
            record=namedtuple("Record", [str(c.key) for c in columns], rename=True),
        )
        return made
