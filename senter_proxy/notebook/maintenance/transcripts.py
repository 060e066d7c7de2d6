"""Storing conversations that were held elsewhere, each message at its own time.

A message is known again by its conversation and all before it, as in a history that a client
resends. So a second import adds only what is new, and completes one that was cut short.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection, update

from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.marks import Marks
from senter_proxy.notebook.content.owners import find_owner
from senter_proxy.notebook.content.sessions import locate
from senter_proxy.notebook.content.statements import Occasion
from senter_proxy.notebook.store.slices import Steps
from senter_proxy.notebook.store.tables import sessions, unread
from senter_proxy.notebook.writing.exchange import Exchange, Recorded
from senter_proxy.notebook.writing.recording import record
from senter_proxy.turn import Message


@dataclass
class Transcript:
    history: History
    times: Sequence[float]  # of each message
    firsthand: bool

    def up_to(self, end: int) -> History:
        messages, digests = self.history.messages[:end], self.history.digests[: end + 1]
        return replace(self.history, messages=messages, digests=digests, time=self.times[end - 1])


@dataclass
class Added:
    sessions: int = 0
    moments: int = 0
    cut: int = 0  # moments from which something forgotten was left out


def storing(
    db: Connection,
    transcripts: Sequence[Transcript],
    renews: bool,
    show: Callable[[int, int], None],
) -> Steps[Added]:
    """In the order in which it was all said. `renews`: retention counts from today."""
    due, added = [], Added()
    for number, each in enumerate(transcripts):
        known = locate(db, each.history, opens_anew=False).known
        ends = range(known + 1, len(each.times) + 1)
        if ends:
            each.history = _without_forgotten(db, each.history, known, added)
        due += [(each.times[end - 1], number, end) for end in ends]
        yield
    for done, (_, number, end) in enumerate(sorted(due)):
        show(done, len(due))
        each = transcripts[number]
        exchange = Exchange(each.up_to(end), None, "other", firsthand=each.firsthand)
        recorded = record(db, exchange, overtaken=True)  # nothing in it is said afresh
        added.moments += len(recorded.new_moments)
        added.sessions += end == 1 and bool(recorded.new_moments)
        _queue_in_order(db, recorded)
        if renews:
            its_session = update(sessions).filter_by(id=recorded.session_id)
            db.execute(its_session.values(created_at=time.time()))
        yield
    show(len(due), len(due))
    return added


def _without_forgotten(db: Connection, history: History, start: int, added: Added) -> History:
    """Its digests stay, so that the same export is known again."""
    marks = Marks.of(db, find_owner(db, history.owner_key))

    def cut(message: Message) -> Message:
        left = marks.cut_mentions(message.as_record)
        if left == message.as_record:
            return message
        added.cut += 1
        return replace(message, text=left, words=left)

    return replace(
        history, messages=(*history.messages[:start], *map(cut, history.messages[start:]))
    )


def _queue_in_order(db: Connection, recorded: Recorded) -> None:
    """The tagger takes the highest id first, but must meet a fact before the change to it.

    Under negative ids it reads these from the oldest on, and after all that is said live. An old
    request to forget is history, and is not carried out.
    """
    for moment_id in recorded.new_moments:
        waiting = update(unread).filter_by(moment_id=moment_id)
        db.execute(waiting.values(id=-moment_id, occasion=Occasion.HISTORY.value))
