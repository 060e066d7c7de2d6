"""What the writer does in one transaction: several short exchanges, or a slice of a long one."""

import contextlib
import math
import time

from sqlalchemy import Connection

from senter_proxy.notebook.content.erasures import latest_erasure
from senter_proxy.notebook.content.ledgers import save_ledger
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.writing.exchange import Recorded
from senter_proxy.notebook.writing.lanes import Pending
from senter_proxy.notebook.writing.recording import is_short_work, record

# After which a transaction takes no further exchange.
ON_LOOP_S = 0.006
IN_THREAD_S = 0.05

Written = list[tuple[Pending, Recorded]]


async def write_short(store: Database, batch: list[Pending]) -> Written:
    """As many as there is time for. One that proves long is marked, and holds back its owner's."""
    if not store.shared:
        # Where it would have to wait, or fails, a thread takes it on.
        with contextlib.suppress(Exception), store.at_once(writing=True) as db:
            return _write_short(db, batch, ON_LOOP_S)
    return await store.write(_write_short, batch, IN_THREAD_S)


def write_slice(db: Connection, pending: Pending, seconds: float) -> Recorded:
    return _write(db, pending, time.monotonic() + seconds)


def _write_short(db: Connection, batch: list[Pending], seconds: float) -> Written:
    written, held_back, until = [], set(), time.monotonic() + seconds
    for pending in batch:
        assert pending.exchange
        if pending.owner_key in held_back:
            continue
        if not pending.alone and is_short_work(db, pending.exchange):
            written.append((pending, _write(db, pending, math.inf)))
        else:
            pending.alone = True
            held_back.add(pending.owner_key)
        if time.monotonic() > until:
            break
    return written


def _write(db: Connection, pending: Pending, until: float) -> Recorded:
    assert pending.exchange
    history = pending.exchange.history
    overtaken = latest_erasure(db, history.owner_key) > pending.erasure
    recorded = record(db, pending.exchange, overtaken, until, pending.stopped_at)
    if pending.ledger and not recorded.stopped_at:
        save_ledger(db, history, pending.ledger)
    return recorded
