"""What is particular to a notebook in PostgreSQL. Importing this needs the extra `[postgres]`."""

import contextlib
import os
import socket
import weakref
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, create_engine

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.store import locks
from senter_proxy.notebook.store.prepared import driver
from senter_proxy.notebook.store.slices import InSteps

# The URL's own parameters win.
_DEFAULTS = {"connect_timeout": 2, "tcp_user_timeout": 10_000, "application_name": "senter-proxy"}
_HOLDING_TEXT = (
    "moments, passages, passage_words, facts, sessions, decisions, escalations, ledgers, "
    "handoff_documents"
)


class _Text(StrDumperUnknown):
    """PostgreSQL refuses NUL, which any name or header may hold."""

    def dump(self, obj: str) -> bytes:
        return obj.replace("\0", "\ufffd").encode(errors="replace")


class PostgresStore:
    def __init__(self, url: str) -> None:
        self.errors: type[Exception] = psycopg.Error
        try:
            self._parameters: dict[str, Any] = _DEFAULTS | conninfo_to_dict(url)
        except psycopg.Error:  # its message quotes the URL
            raise Unavailable("notebook.database_url is not a URL that libpq can read") from None
        self._open: weakref.WeakSet[psycopg.Connection[Any]] = weakref.WeakSet()
        self.engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            pool_size=8,
            max_overflow=-1,
            hide_parameters=True,
            use_native_hstore=False,
        )

    def _connect(self) -> psycopg.Connection[Any]:
        parameters: dict[str, Any] = self._parameters | {"client_encoding": "UTF8"}
        connection = psycopg.connect(autocommit=True, **parameters)
        if connection.info.parameter_status("server_encoding") != "UTF8":
            connection.close()
            raise Unavailable("the database is not in UTF-8; create it with ENCODING 'UTF8'")
        connection.adapters.register_dumper(str, _Text)
        self._open.add(connection)
        return connection

    def begin_reading(self, db: Connection) -> None:
        driver(db).execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def begin_writing(self, db: Connection) -> None:
        locks.begin(db)
        locks.take_turn(db)

    def prepare(self, db: Connection) -> None:
        pass

    def flush(self, db: Connection) -> None:
        pass

    def erase_traces(self, db: Connection, _: InSteps) -> None:
        """Frees the deleted rows. The server's log and backups are not ours to clear."""
        driver(db).execute(f"VACUUM (SKIP_LOCKED) {_HOLDING_TEXT}")

    def give_space_back(self, db: Connection, in_steps: InSteps) -> None:
        """To the tables, for new rows. Only VACUUM FULL shrinks them, and it locks readers out."""
        self.erase_traces(db, in_steps)

    def examine(self, db: Connection) -> str | None:
        asking = "SELECT pg_is_in_recovery(), has_schema_privilege(current_schema(), 'CREATE')"
        is_standby, may_create = driver(db).execute(asking).fetchone()
        if is_standby:
            return "a standby, which cannot be written"
        return None if may_create else "permission denied to create or upgrade tables"

    def is_busy(self, error: BaseException) -> bool:
        return isinstance(error, psycopg.errors.LockNotAvailable)

    def explain(self, error: BaseException) -> str:
        """A complaint about a value quotes it, so only the server's own state is spelled out."""
        state = getattr(error, "sqlstate", None)
        if not (isinstance(error, psycopg.OperationalError) or state in ("42501", "42P01")):
            return type(error).__name__
        return " ".join(str(error).partition("\n")[0].split())

    def hang_up(self) -> None:
        """Also wakes every thread that waits for a server that has stopped answering."""
        self.engine.dispose()
        for connection in list(self._open):
            with (
                contextlib.suppress(OSError, psycopg.Error),
                socket.socket(fileno=os.dup(connection.fileno())) as line,
            ):
                line.shutdown(socket.SHUT_RDWR)
