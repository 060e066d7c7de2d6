"""Blanking the unused middle of a SQLite file's pages. It runs as a program of its own.

When SQLite moves rows between pages it leaves copies there, which `secure_delete` never sees, and
only VACUUM, which rewrites the whole file, would remove. No bytes that SQLite reads are changed:
see "B-tree Pages" in sqlite.org/fileformat.html. A process that has the database open must not open
its file too, since closing that would drop its locks.
"""

import os
import sqlite3
import struct
import sys
import time
from contextlib import closing
from pathlib import Path

LEAVES = (10, 13)  # of an index and of a table; no other kind of page begins with these bytes
HEADER = struct.Struct(">BxxHHx")  # the kind, how many rows, and where their content begins
PAGES_PER_LOCK = 2000
PATIENCE_S = 10.0


def _slack_in(file: int, number: int, page_size: int) -> tuple[int, int] | None:
    """Its offset in the file and its length, unless it is blank."""
    page = os.pread(file, page_size, number * page_size)
    if len(page) < page_size or page[0] not in LEAVES:
        return None
    _, rows, content = HEADER.unpack_from(page)
    start = HEADER.size + 2 * rows
    slack = page[start : content or page_size]
    return (number * page_size + start, len(slack)) if slack.strip(b"\0") else None


def _lock_at_rest(db: sqlite3.Connection, other: sqlite3.Connection) -> None:
    """With the write lock held and the log applied, nothing else writes to the file."""
    until = time.monotonic() + PATIENCE_S
    while time.monotonic() < until:
        db.execute("BEGIN IMMEDIATE")
        is_busy, logged, applied = other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if not is_busy and logged == applied:
            return
        db.execute("ROLLBACK")
        time.sleep(0.02)
    raise sqlite3.OperationalError("another program keeps the write-ahead log in use")


def blank_slack(path: str) -> None:
    def connected() -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(path, timeout=PATIENCE_S, isolation_level=None))

    with Path(path).open("r+b", buffering=0) as opened, connected() as db, connected() as other:
        file, (size,) = opened.fileno(), other.execute("PRAGMA page_size").fetchone()
        (count,) = other.execute("PRAGMA page_count").fetchone()
        used = [number for number in range(1, count) if _slack_in(file, number, size)]
        for first in range(0, len(used), PAGES_PER_LOCK):
            _lock_at_rest(db, other)
            for number in used[first : first + PAGES_PER_LOCK]:
                if slack := _slack_in(file, number, size):
                    os.pwrite(file, bytes(slack[1]), slack[0])
            # Any change has other connections drop their cached pages, which they would write back.
            (version,) = db.execute("PRAGMA user_version").fetchone()
            db.execute(f"PRAGMA user_version = {version}")
            db.execute("COMMIT")


if __name__ == "__main__":
    try:
        blank_slack(sys.argv[1])
    except (OSError, sqlite3.Error) as error:
        sys.exit(str(error))
