"""Opening the notebook's SQLite file, and bringing it to the current format."""

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

from senter_proxy.failure import Unavailable

LOCK_WAIT_S = 5

P = ParamSpec("P")
T = TypeVar("T")


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        except OSError as error:
            raise Unavailable(f"{path}: {error.strerror}") from None
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": LOCK_WAIT_S, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self._engine, "connect", _configure)
        self._migrate()

    async def read(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        return await _in_thread(self.reading, lambda db: work(db, *args, **named))

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        return await _in_thread(self.writing, lambda db: work(db, *args, **named))

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._connection("BEGIN") as db:
            yield db

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Takes the write lock first: a reader that later asked for it would fail, not wait."""
        with self._connection("BEGIN IMMEDIATE") as db:
            yield db
            db.commit()

    def erase_traces(self) -> None:
        """Deleted text lingers in the word index's old segments and in the write-ahead log."""
        with self.writing() as db:
            db.exec_driver_sql("INSERT INTO passage_words(passage_words) VALUES ('optimize')")
        with self._connection("PRAGMA wal_checkpoint(TRUNCATE)"):
            pass

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connection(self, first_statement: str) -> Iterator[Connection]:
        try:
            with self._engine.connect() as db:
                db.exec_driver_sql(first_statement)
                yield db
        except DBAPIError as error:
            raise Unavailable(f"{self.path}: {error.orig}") from None

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "senter_proxy.notebook:migrations")
        known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
        with self.reading() as db:
            version = MigrationContext.configure(db).get_current_revision()
        if version == known[0]:
            return
        if version is not None and version not in known:
            raise Unavailable(f"{self.path} was written by a newer senter-proxy; upgrade this one")
        with self._connection("PRAGMA journal_mode = WAL"):
            pass
        with self.writing() as db:
            config.attributes["connection"] = db
            command.upgrade(config, "head")


async def _in_thread(transaction: Callable[[], Any], work: Callable[[Connection], T]) -> T:
    def run() -> T:
        with transaction() as db:
            return work(db)

    return await asyncio.to_thread(run)


def _configure(connection: Any, _: object) -> None:
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA secure_delete = ON")
