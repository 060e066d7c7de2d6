"""How long a large job holds the write lock at a time, and how long it then leaves it free."""

import time
from collections.abc import Callable, Generator, Iterator
from typing import Generic, TypeVar

from sqlalchemy import ColumnElement, Connection, Table, func, select

SLICE_S = 0.008
LONGEST_PAUSE_S = 0.11
WINDOW = 250  # rows

T = TypeVar("T")

# A job that yields wherever its transaction may be committed, and others may write.
Steps = Generator[None, None, T]
InSteps = Callable[[Callable[[Connection], Steps[None]]], None]


def pause_after(held_s: float) -> float:
    """Long enough for every writer that came meanwhile to ask again.

    SQLite keeps no queue. A writer that finds the lock taken sleeps for about as long as it has
    waited so far, and for 0.1 s at most.
    """
    return min(held_s + 0.003, LONGEST_PAUSE_S)


def windows(db: Connection, table: Table) -> Iterator[ColumnElement[bool]]:
    """Conditions that each take in a few rows, and together all that the table has now."""
    start, last = db.scalar(select(func.min(table.c.id))), db.scalar(select(func.max(table.c.id)))
    while start is not None and start <= last:
        yield table.c.id.between(start, start + WINDOW - 1)
        start = db.scalar(select(func.min(table.c.id)).where(table.c.id >= start + WINDOW))


class Sliced(Generic[T]):
    """Work for `Database.in_slices`: as many of a job's steps as fit in a slice."""

    result: T

    def __init__(self, job: Callable[[Connection], Steps[T]]) -> None:
        self._job = job
        self._steps: Steps[T] | None = None

    def __call__(self, db: Connection) -> bool:
        self._steps, until = self._steps or self._job(db), time.monotonic() + SLICE_S
        try:
            next(self._steps)
            while time.monotonic() < until:
                next(self._steps)
        except StopIteration as end:
            self.result = end.value
            return False
        return True
