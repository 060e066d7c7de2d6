"""What is kept about a conversation besides its messages, and which message each part came from."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Row, Table, select

from senter_proxy.notebook.forgetting.doomed import Cut, Doomed
from senter_proxy.notebook.store.tables import moments, sessions

IN_SESSION = sessions.c.id == moments.c.session_id


def rows_from(db: Connection, table: Table, family_id: int, start: int) -> Sequence[Row[Any]]:
    """Its decisions or escalations, from that moment on."""
    later = (sessions.c.family_id == family_id, IN_SESSION, moments.c.id >= start)
    return db.execute(select(table).where(*later, table.c.moment_id == moments.c.id)).all()


def with_their_cuts(
    db: Connection, doomed: Doomed, rows: Sequence[Row[Any]], family_id: int, start: int
) -> Iterator[tuple[Row[Any], Cut | None, Cut | None]]:
    """Each of those rows, with what is cut of the question and of the reply that it records."""
    span = moments.c.id.between(start, max((row.moment_id for row in rows), default=0))
    query = select(*moments.c["id", "parent_id", "role"]).order_by(moments.c.id)
    questions: dict[int, int] = {}
    for at, parent_id, role in db.execute(
        query.where(sessions.c.family_id == family_id, IN_SESSION, span)
    ):
        questions[at] = at if role == "user" else questions.get(parent_id, 0)
    for row in rows:
        yield row, doomed.cuts.get(questions[row.moment_id]), doomed.cuts.get(row.moment_id)


def is_excerpt_of(cuts: Iterable[Cut], line: str) -> bool:
    """Of what has been cut. A task, an open question and a summary's line are excerpts."""
    said = line.removesuffix("…")
    return bool(said) and any(
        said in _on_one_line(cut.moment.text) and said not in _on_one_line(cut.left) for cut in cuts
    )


def without_lines_of(cuts: Sequence[Cut], summary: str) -> str:
    lines = (
        line for line in summary.splitlines() if not is_excerpt_of(cuts, line.partition(": ")[2])
    )
    return "\n".join(lines)


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
