"""Blanking the unused middle of a SQLite file's pages, as a program of its own.

When SQLite moves rows between pages it leaves copies there, which `secure_delete` never sees, and
only VACUUM, which rewrites the whole file, would remove. No byte that SQLite reads is changed: see
"B-tree Pages" in sqlite.org/fileformat.html. The process that has the database open cannot do this
itself, since closing the file would drop its locks.

Before each batch it prints a line, and waits for one that says that the file is at rest. It prints
another when the batch is done.
"""

import os
import struct
import sys

LEAVES = (10, 13)  # of an index and of a table; no other kind of page begins with these bytes
HEADER = struct.Struct(">BxxHHx")  # the kind, how many rows, and where their content begins
BATCH = 500  # pages


def _slack_in(file: int, offset: int, page_size: int) -> tuple[int, int] | None:
    """Its length and its offset in the file, unless it is blank."""
    page = os.pread(file, page_size, offset)
    if len(page) < page_size or page[0] not in LEAVES:
        return None
    _, rows, content = HEADER.unpack_from(page)
    start = HEADER.size + 2 * rows
    slack = page[start : content or page_size]
    return (len(slack), offset + start) if slack.strip(b"\0") else None


def _blank(path: str, page_size: int) -> None:
    file, lock_holder = os.open(path, os.O_RDWR), os.getppid()
    pages = range(page_size, os.fstat(file).st_size, page_size)
    used = [offset for offset in pages if _slack_in(file, offset, page_size)]
    for first in range(0, len(used), BATCH):
        input("ready\n")
        for offset in used[first : first + BATCH]:
            if (slack := _slack_in(file, offset, page_size)) and os.getppid() == lock_holder:
                os.pwrite(file, bytes(slack[0]), slack[1])
        print("done", flush=True)


if __name__ == "__main__":
    _blank(sys.argv[1], int(sys.argv[2]))
