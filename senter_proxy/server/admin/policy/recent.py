"""The latest requests, rebuilt from the notebook, which keeps no system prompts and no tools."""

from sqlalchemy import Connection, select

from senter_proxy.notebook.store.prepared import Record
from senter_proxy.notebook.store.tables import escalations, moments, owners, requests
from senter_proxy.replay.readers import Request

MOST_REQUESTS = 200
MOST_MOMENTS = 3000
_SPOKEN = ("user", "assistant")


def recent_requests(db: Connection) -> list[Request]:
    """Those that end in a message of the person's, oldest first."""
    asked = (
        select(requests, owners.c.user, moments.c.session_id)
        .join(owners, owners.c.id == requests.c.owner_id)
        .join(moments, moments.c.id == requests.c.moment_id)
        .where(moments.c.role == "user", moments.c.text != "")
    )
    rows = db.execute(asked.order_by(requests.c.id.desc()).limit(MOST_REQUESTS)).all()
    histories, rebuilt = _Histories(db), []
    for row in rows:
        if not (messages := histories.up_to(row.moment_id)):
            break
        answered = histories.up_to(row.reply_id)[len(messages) :]
        rebuilt.append(
            Request(
                session=str(row.session_id),
                owner=str(row.owner_id),
                time=row.time,
                body={"model": _model_of(db, row), "messages": messages},
                reply=answered[-1] if answered else None,
                headers={"x-senter-user": row.user} if row.user else {},
            )
        )
    return rebuilt[::-1]


def _model_of(db: Connection, row: Record) -> str:
    """The one that answered it, or else another turn of its session."""
    named = select(escalations.c.to).where(
        escalations.c.moment_id == moments.c.id, moments.c.session_id == row.session_id
    )
    is_own = moments.c.id == (row.reply_id or row.moment_id)
    return db.scalar(named.order_by(is_own.desc(), moments.c.id.desc()).limit(1)) or "default"


class _Histories:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self._read: dict[int, Record | None] = {}

    def up_to(self, moment_id: int | None) -> list[dict[str, str]]:
        """Empty where that would take more reading than a preview is worth."""
        messages = []
        while moment_id is not None:
            if moment_id not in self._read:
                if len(self._read) >= MOST_MOMENTS:
                    return []
                query = select(*moments.c["parent_id", "role", "text"]).filter_by(id=moment_id)
                self._read[moment_id] = self._db.execute(query).first()
            if (moment := self._read[moment_id]) is None:
                break  # folded into a summary
            if moment.role in _SPOKEN and moment.text:
                messages.append({"role": moment.role, "content": moment.text})
            # An imported notebook may link its moments in a circle.
            moment_id = moment.parent_id if (moment.parent_id or 0) < moment_id else None
        return messages[::-1]
