"""Taking a message, or the rest of a conversation, off the record."""

from sqlalchemy import Connection, select, update

from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.forgetting.erasing import erase
from senter_proxy.notebook.forgetting.finding import find_moments
from senter_proxy.notebook.forgetting.tracing import traced
from senter_proxy.notebook.learning.reading import Reading, all_off_the_record
from senter_proxy.notebook.store.prepared import Record
from senter_proxy.notebook.store.tables import moments, sessions


def take_off_record(db: Connection, place: Place, message: Record, reading: Reading) -> None:
    """What was said before is hidden from other conversations, and not erased on a model's word."""
    family = sessions.c.family_id == place.family_id
    later = select(moments.c.id).where(
        family, sessions.c.id == moments.c.session_id, moments.c.id > message.moment_id
    )
    if all_off_the_record(reading.tagged):
        db.execute(update(sessions).where(family).values(apart=True, off_record=True))
    else:
        later = later.where(moments.c.parent_id == message.moment_id)
    doomed = find_moments(db, message.owner_id, [message.moment_id, *db.scalars(later)])
    erase(db, traced(db, doomed))
