"""What is kept about a conversation besides its messages, and which message each part came from."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from senter_proxy.notebook.forgetting.doomed import Cut
from senter_proxy.notebook.store.tables import decisions, moments, sessions

IN_SESSION = sessions.c.id == moments.c.session_id


def decisions_from(db: Connection, family_id: int, start: int) -> Sequence[Row[Any]]:
    later = (sessions.c.family_id == family_id, IN_SESSION, moments.c.id >= start)
    return db.execute(select(decisions).where(*later, decisions.c.moment_id == moments.c.id)).all()


def questions_from(db: Connection, family_id: int, start: int) -> dict[int, int]:
    """For each moment, the person's latest message up to it, where that is from `start` on."""
    query = select(*moments.c["id", "parent_id", "role"]).order_by(moments.c.id)
    questions: dict[int, int] = {}
    later = query.where(sessions.c.family_id == family_id, IN_SESSION, moments.c.id >= start)
    for moment_id, parent_id, role in db.execute(later):
        if question := moment_id if role == "user" else questions.get(parent_id):
            questions[moment_id] = question
    return questions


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
