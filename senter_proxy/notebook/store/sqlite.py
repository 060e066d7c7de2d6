"""What is particular to a notebook in a SQLite file."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.store import sqlite_cleaning as cleaning
from senter_proxy.notebook.store.prepared import driver
from senter_proxy.notebook.store.slices import InSteps

LOCK_WAIT_S = 5
STEPS_PER_LOOK = 2000  # of SQLite's, between looks at the clock


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.errors: type[Exception] = sqlite3.Error
        # An existing file is not opened here: closing it would drop this process's locks on it.
        try:
            if not path.exists():
                os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
        except OSError as error:
            raise Unavailable(f"{path}: {error.strerror}") from None
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": LOCK_WAIT_S, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)

    def impatient_connection(self) -> Connection:
        """For the event loop. It waits neither for a lock nor for the disk."""
        db = self.engine.connect()
        db.detach()
        driver(db).execute("PRAGMA busy_timeout = 0")
        driver(db).execute("PRAGMA wal_autocheckpoint = 0")
        return db

    def begin_reading(self, db: Connection) -> None:
        driver(db).execute("BEGIN")

    def begin_writing(self, db: Connection) -> None:
        """Takes the write lock first: a reader that later asked for it would fail, not wait."""
        driver(db).execute("BEGIN IMMEDIATE")

    def prepare(self, db: Connection) -> None:
        driver(db).execute("PRAGMA auto_vacuum = INCREMENTAL")  # only an empty file takes it
        driver(db).execute("PRAGMA journal_mode = WAL")

    def flush(self, db: Connection) -> None:
        driver(db).execute("PRAGMA wal_checkpoint(PASSIVE)")

    def erase_traces(self, db: Connection, in_steps: InSteps) -> None:
        in_steps(cleaning.merging_words)
        cleaning.blank_slack(db, self._path)

    def give_space_back(self, db: Connection, in_steps: InSteps) -> None:
        in_steps(cleaning.merging_words)
        cleaning.make_shrinkable(db)
        in_steps(cleaning.shrinking)
        cleaning.blank_slack(db, self._path)

    def examine(self, db: Connection) -> str | None:
        (verdict,) = driver(db).execute("PRAGMA quick_check(1)").fetchone()
        return None if verdict == "ok" else "the file is damaged"

    def is_busy(self, error: BaseException) -> bool:
        return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")

    def explain(self, error: BaseException) -> str:
        return str(error)

    def hang_up(self) -> None:
        self.engine.dispose()


@contextmanager
def interrupted_after(db: Connection, seconds: float) -> Iterator[None]:
    until = time.perf_counter() + seconds
    driver(db).set_progress_handler(lambda: time.perf_counter() > until, STEPS_PER_LOOK)
    try:
        yield
    finally:
        driver(db).set_progress_handler(None, 0)


def _configure(connection: Any, _: object) -> None:
    connection.execute("PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA temp_store = MEMORY")
