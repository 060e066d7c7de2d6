"""Getting deleted text out of a SQLite file, and giving its free pages back.

`secure_delete` blanks a deleted row. Its words stay in the word index until all of that has been
merged into one segment, and its pages stay in the write-ahead log until that has been emptied.
"""

import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE, Popen

from sqlalchemy import Connection

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.store import sqlite_slack
from senter_proxy.notebook.store.prepared import driver
from senter_proxy.notebook.store.slices import Steps, pause_after

PAGES_PER_STEP = 16
READERS_WAIT_S = 10.0
FIRST_HOLD_MS, LONGEST_HOLD_MS = 10, 160
INCREMENTAL = 2  # as `PRAGMA auto_vacuum` reports it
MOST_LEVELS = 12

_LOG_IN_USE = (
    "another program keeps the notebook's write-ahead log in use, so deleted text may still be in"
    " it; close it and run `senter-proxy notebook compact`"
)
_COMMAND = "INSERT INTO passage_words(passage_words, rank) VALUES ('merge', ?)"
_STRUCTURE = 10  # the id of FTS5's record of its levels and segments
_VARINT = re.compile(rb"[\x80-\xff]{8}.|[\x80-\xff]*[\x00-\x7f]", re.DOTALL)


def merging_words(db: Connection) -> Steps[None]:
    """FTS5's `optimize`, a few pages at a time. What is added meanwhile does not prolong it."""
    connection = driver(db)
    # A segment of its own, since FTS5 leaves a lone segment as it is, deletions included.
    for statement in (
        "SAVEPOINT flushed",
        "INSERT INTO passage_words(rowid, text) VALUES (0, 'x')",
        "INSERT INTO passage_words(passage_words, rowid, text) VALUES ('delete', 0, 'x')",
        "SAVEPOINT flushed",
    ):
        connection.execute(statement)
    _drop_empty_levels(db)
    pages = -PAGES_PER_STEP  # negative: begin to merge all segments
    while True:
        before = connection.total_changes
        connection.execute(_COMMAND, (pages,))
        if connection.total_changes - before < 2:  # the command itself counts as one
            return
        pages = PAGES_PER_STEP
        yield


def _drop_empty_levels(db: Connection) -> None:
    """Each full merge adds levels to the index, and FTS5 never takes one away.

    A merge that ends below an empty level keeps the deleted words, and SQLite 3.40 calls an index
    of over 2,000 levels malformed. The record is described under "Structure Record Format" in
    FTS5's manual.
    """
    read = "SELECT block FROM passage_words_data WHERE id = ?"
    (record,) = driver(db).execute(read, (_STRUCTURE,)).fetchone()
    cookie, (_, segments, writes, *rest) = record[:4], _VARINT.findall(record, 4)
    levels, empty = list[bytes](), b"\0\0"
    while rest:  # of each level: how many are being merged, how many segments, and 3 numbers each
        end = 2 + 3 * _number(rest[1])
        level, rest = b"".join(rest[:end]), rest[end:]
        if level != empty or len(levels) < MOST_LEVELS:
            levels.append(level)
    while levels and levels[-1] == empty:
        levels.pop()
    trimmed = b"".join([cookie, bytes([len(levels)]), segments, writes, *levels])
    if trimmed != record:
        write = "UPDATE passage_words_data SET block = ? WHERE id = ?"
        driver(db).execute(write, (trimmed, _STRUCTURE))


def _number(varint: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(varint)))


def empty_log(db: Connection) -> None:
    """Writers are locked out while it waits for readers, so it waits briefly, and tries again."""
    run, until, hold_ms = driver(db).execute, time.monotonic() + READERS_WAIT_S, FIRST_HOLD_MS
    (usual_ms,) = run("PRAGMA busy_timeout").fetchone()
    try:
        while True:
            run("PRAGMA wal_checkpoint(PASSIVE)")  # most of the work, beside the writers
            run(f"PRAGMA busy_timeout = {hold_ms}")
            if not run("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return
            if time.monotonic() > until:
                raise Unavailable(_LOG_IN_USE)
            time.sleep(pause_after(hold_ms / 1000))
            hold_ms = min(2 * hold_ms, LONGEST_HOLD_MS)
    finally:
        run(f"PRAGMA busy_timeout = {usual_ms}")


def blank_slack(db: Connection, path: Path) -> None:
    empty_log(db)
    (page_size,) = driver(db).execute("PRAGMA page_size").fetchone()
    command = [sys.executable, "-I", "-S", sqlite_slack.__file__, str(path), str(page_size)]
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as program:
        assert program.stdin and program.stdout and program.stderr
        while program.stdout.readline():
            with _at_rest(db):
                program.stdin.write(b"\n")
                program.stdout.readline()
        cause = program.stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
    if program.returncode:
        raise Unavailable(f"deleted text may still be in {path}: {cause}")
    empty_log(db)


@contextmanager
def _at_rest(db: Connection) -> Iterator[None]:
    """With the write lock held and the whole log applied, SQLite does not write to the file."""
    run, until = driver(db).execute, time.monotonic() + READERS_WAIT_S
    with db.engine.connect() as other:
        while True:
            run("BEGIN IMMEDIATE")
            is_busy, logged, applied = (
                driver(other).execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            )
            if not is_busy and logged == applied:
                break
            run("ROLLBACK")
            if time.monotonic() > until:
                raise Unavailable(_LOG_IN_USE)
            time.sleep(pause_after(FIRST_HOLD_MS / 1000))
        try:
            yield
        finally:
            # A change has every other connection drop its cached pages, which it would write back.
            (version,) = run("PRAGMA user_version").fetchone()
            run(f"PRAGMA user_version = {version}")
            run("COMMIT")
            run("PRAGMA shrink_memory")  # and this one


def make_shrinkable(db: Connection) -> None:
    """The first release's files cannot shrink until they have been rewritten once, in one go."""
    run = driver(db).execute
    if _free_pages(db) and run("PRAGMA auto_vacuum").fetchone()[0] != INCREMENTAL:
        run("PRAGMA auto_vacuum = INCREMENTAL")
        run("PRAGMA temp_store = FILE")  # or the whole copy would be made in memory
        try:
            run("VACUUM")
        finally:
            run("PRAGMA temp_store = MEMORY")


def shrinking(db: Connection) -> Steps[None]:
    for _ in range(_free_pages(db)):
        driver(db).execute("PRAGMA incremental_vacuum(1)").close()
        yield


def _free_pages(db: Connection) -> int:
    return int(driver(db).execute("PRAGMA freelist_count").fetchone()[0])
