"""The tables of the dispatch store, and the statements that change them."""

from sqlalchemy import (
    Column,
    Connection,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    delete,
    text,
)

DAY = 86_400
DAYS_OF_SPENDING = 400

metadata = MetaData()
spending = Table(
    "dispatch_spending",
    metadata,
    Column("owner", Text, primary_key=True),  # empty for the sum over all
    Column("day", Integer, primary_key=True),  # since 1970, in UTC
    Column("upstream", Text, primary_key=True),
    Column("amount", Double, nullable=False),
)
marks = Table(
    "dispatch_marks",
    metadata,
    Column("key", Text, primary_key=True),
    Column("mark", Text, nullable=False),
    Column("until", Double),  # null: for good
    Index("dispatch_marks_by_until", "until"),
)

Charges = dict[tuple[str, int, str], float]
Marked = dict[str, tuple[str, float | None]]

# SQLite and PostgreSQL spell these alike.
_CHARGE = text(
    """INSERT INTO dispatch_spending VALUES (:owner, :day, :upstream, :amount)
    ON CONFLICT (owner, day, upstream)
    DO UPDATE SET amount = dispatch_spending.amount + excluded.amount"""
)
_MARK = text(
    """INSERT INTO dispatch_marks VALUES (:key, :mark, :until)
    ON CONFLICT (key) DO UPDATE SET mark = excluded.mark, until = excluded.until
    WHERE dispatch_marks.until IS NOT NULL"""
)


def add(db: Connection, charges: Charges, marked: Marked) -> None:
    """In the order of their keys, so that two replicas cannot lock each other out."""
    if charges:
        rows = [(*key, amount) for key, amount in sorted(charges.items())]
        db.execute(_CHARGE, [dict(zip(spending.c.keys(), row, strict=True)) for row in rows])
    if marked:
        given = [(key, *value) for key, value in sorted(marked.items())]
        db.execute(_MARK, [dict(zip(marks.c.keys(), row, strict=True)) for row in given])


def prune(db: Connection, now: float) -> None:
    db.execute(delete(marks).where(marks.c.until < now))
    db.execute(delete(spending).where(spending.c.day < int(now // DAY) - DAYS_OF_SPENDING))
