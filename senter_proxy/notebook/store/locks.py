"""How replicas take turns in PostgreSQL. Each lock ends with its transaction.

Writers go one at a time, as in SQLite, so what one has read stays true until it commits, and ids
grow in the order of commits. Ledgers alone go past that queue, and wait only for an erasure.
"""

from sqlalchemy import Connection

from senter_proxy.notebook.store.prepared import driver, is_sqlite

LOCK_WAIT_S = 5
FROZEN_S = 30  # after which the server ends a silent replica's transaction, and frees its locks
# By schema, since one database may hold several notebooks.
_WRITING = "hashtext(current_schema()), 115001"
_ERASING = "hashtext(current_schema()), 115002"


def begin(db: Connection) -> None:
    driver(db).execute(
        f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{LOCK_WAIT_S}s';"
        f"SET LOCAL idle_in_transaction_session_timeout = '{FROZEN_S}s'"
    )


def take_turn(db: Connection) -> None:
    _hold(db, f"pg_advisory_xact_lock({_WRITING})")


def hold_off_ledgers(db: Connection) -> None:
    _hold(db, f"pg_advisory_xact_lock({_ERASING})")


def hold_off_erasures(db: Connection) -> None:
    _hold(db, f"pg_advisory_xact_lock_shared({_ERASING})")


def _hold(db: Connection, lock: str) -> None:
    if not is_sqlite(db):
        driver(db).execute(f"SELECT {lock}")
