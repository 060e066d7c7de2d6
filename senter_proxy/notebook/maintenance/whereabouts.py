"""Where a moment stands in its conversation, and whether an owner's conversations are apart."""

from sqlalchemy import Connection, func, select

from senter_proxy.notebook.maintenance.browsing import NOT_ERASED, of_conversation
from senter_proxy.notebook.store.tables import moments, sessions


def moments_before(db: Connection, owner_id: int, session_id: int, moment_id: int) -> int:
    family_id = db.scalar(select(sessions.c.family_id).filter_by(id=session_id, owner_id=owner_id))
    earlier = (of_conversation(family_id or 0), NOT_ERASED, moments.c.id < moment_id)
    return db.scalar(select(func.count()).where(*earlier)) or 0


def talks_apart(db: Connection, owner_id: int) -> bool:
    """By the latest conversation. One that went off the record is apart for that reason alone."""
    usual = select(sessions.c.apart).where(
        sessions.c.owner_id == owner_id, sessions.c.off_record.is_not(True)
    )
    return bool(db.scalar(usual.order_by(sessions.c.id.desc()).limit(1)))
