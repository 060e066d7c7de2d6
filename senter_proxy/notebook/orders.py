""" "Remember" and "forget": stored when they are given, and carried out in their owner's turn.

An order outlives a crash. It goes from the store only in the transaction that carries it out.
"""

import asyncio
import contextlib
import math
import socket
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import Connection, delete, insert, select, update

from senter_proxy.failure import Unavailable
from senter_proxy.language.statements import Statement
from senter_proxy.notebook.content.history import History, digest
from senter_proxy.notebook.content.owners import find_owner, inserted_id
from senter_proxy.notebook.content.sessions import locate, moment_ids
from senter_proxy.notebook.forgetting.asking import Meant, Naming, meant_by
from senter_proxy.notebook.forgetting.erasing import erase
from senter_proxy.notebook.forgetting.meaning import Wanted, carry_out
from senter_proxy.notebook.forgetting.tracing import traced
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.slices import SLICE_S
from senter_proxy.notebook.store.tables import orders
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record
from senter_proxy.turn import Json, Message

PLACING_S = 2.0  # a store that is locked must not hold a request for long
PATIENCE_S = 3.0
READING_S = 60.0
ABANDONED_S = 600.0  # after which another replica's order is taken over
KEPT_DIGESTS = 64


class Order(BaseModel):
    """It is stored as JSON, so a new field needs a default. With neither kind, traces are left."""

    remember: Statement | None = None
    forget: str = ""
    naming: Naming = Naming.SUBJECT
    wanted: Wanted | None = None  # what the models take `forget` to mean
    is_late: bool = False  # it has had to wait, so later things may be stored before it
    # Enough to find its conversation again, once the request is gone.
    said: str = ""
    user: str = ""
    speaker: str | None = None
    apart: bool = False
    has_id: bool = False
    digests: tuple[str, ...] = ()
    replica: str = ""


@dataclass(frozen=True)
class Done:
    meant: Meant | None = None
    removed: tuple[Json, ...] = ()


class _Running(NamedTuple):
    owner_key: str
    order: Order
    task: asyncio.Task[None]
    outcome: list[Done]  # once it has been carried out, though its traces may take longer


class Orders:
    def __init__(
        self,
        home: Path,
        store: Callable[[], Database],
        in_turn: Callable[[str], Awaitable[bool]],
        on_change: Callable[[], Awaitable[None]],
        understood: Callable[[str, float], Awaitable[bool]],
    ) -> None:
        """`in_turn` waits for what an owner has said so far, and is false if the store fails."""
        self._store, self._in_turn, self._on_change = store, in_turn, on_change
        self._understood = understood
        self._replica = digest(socket.gethostname(), str(home))[:12]
        self._running: dict[int, _Running] = {}
        self._placing = 0

    async def give(self, order: Order, history: History) -> Done | None:
        """None where it is still waiting. Raises `Unavailable` where it could not be stored."""
        whence = {"user": history.user, "apart": history.apart, "has_id": history.has_id}
        digests = (history.root, *history.digests[1:][-KEPT_DIGESTS:])
        found_by = {"digests": digests, "speaker": history.speaker, "replica": self._replica}
        order = order.model_copy(update=whence | found_by)
        self._placing += 1
        try:
            async with asyncio.timeout(PLACING_S):
                until = time.monotonic() + PLACING_S * 0.9
                row_id = await self._store().write(_place, order, history, until)
        except TimeoutError:
            raise Unavailable("the notebook is locked") from None
        finally:
            self._placing -= 1
        task = self._start(row_id, order, history)
        outcome = self._running[row_id].outcome
        await asyncio.wait([task], timeout=PATIENCE_S)
        return outcome[0] if outcome else None

    async def resume(self, now: float) -> None:
        """Carry out those that a crash or a failing store has left behind."""
        store = self._store()
        for row in await store.read(
            lambda db: db.execute(select(orders).order_by(orders.c.id)).all()
        ):
            order = Order.model_validate_json(row.details)
            is_ours = (
                not store.shared or order.replica == self._replica or now - row.time > ABANDONED_S
            )
            if is_ours and not self._placing and row.id not in self._running:
                history = await store.read(_history_of, order, row.owner_key, row.time)
                # Not for long: at the start, the writer that it may wait for waits for this.
                await asyncio.wait([self._start(row.id, order, history)], timeout=PATIENCE_S)

    def yet_to_forget(self, owner_key: str) -> list[str]:
        return [each.order.forget for each in self._running.values() if each.owner_key == owner_key]

    async def settled(self) -> None:
        if self._running:
            await asyncio.wait([each.task for each in self._running.values()])

    def _start(self, row_id: int, order: Order, history: History) -> asyncio.Task[None]:
        earlier = [
            each.task for each in self._running.values() if each.owner_key == history.owner_key
        ]
        task = asyncio.create_task(self._run(row_id, order, history, earlier))
        self._running[row_id] = _Running(history.owner_key, order, task, [])
        task.add_done_callback(lambda _: self._running.pop(row_id))
        return task

    async def _run(
        self, row_id: int, order: Order, history: History, earlier: list[asyncio.Task[None]]
    ) -> None:
        with contextlib.suppress(Unavailable):
            if not await self._in_turn(history.owner_key):
                return
            if earlier:
                await asyncio.wait(earlier)
            if order.is_late:  # what it names may not have become a fact yet
                await self._understood(history.owner_key, READING_S)
            store = self._store()
            done = await store.job(partial(_carry_out, store, row_id, order, history))
            self._running[row_id].outcome.extend([done] if done else [])
            await self._on_change()
            if done and not order.remember and (done.removed or not order.forget):
                await store.clear_traces()
                await store.write(_withdraw, row_id)


def _place(db: Connection, order: Order, history: History, until: float) -> int:
    if time.monotonic() > until:  # the person is being told that it was not stored
        raise Unavailable("the notebook is locked")
    given = {"owner_key": history.owner_key, "time": history.time}
    return inserted_id(db, insert(orders).values(**given, details=order.model_dump_json()))


def _withdraw(db: Connection, row_id: int) -> None:
    db.execute(delete(orders).filter_by(id=row_id))


def _carry_out(store: Database, row_id: int, order: Order, history: History) -> Done | None:
    """None if another replica has."""
    done, stopped_at = None, 0

    def work(db: Connection) -> bool:
        nonlocal done, stopped_at
        stored = db.scalar(select(orders.c.details).filter_by(id=row_id))
        if stored is None or Order.model_validate_json(stored).forget != order.forget:
            return False
        if order.remember:
            taught = ((order.remember, "taught"),)
            exchange = Exchange(history, None, "remember", answered_locally=True, facts=taught)
            until = time.monotonic() + SLICE_S
            if stopped_at := record(db, exchange, False, until, stopped_at).stopped_at:
                return True
        done = _forget(db, order, history) if order.forget else Done()
        if done.removed:
            traces = Order(replica=order.replica, digests=order.digests[:1]).model_dump_json()
            db.execute(update(orders).filter_by(id=row_id).values(details=traces))
        elif order.remember or order.forget:
            _withdraw(db, row_id)
        return False

    store.in_slices(work)
    return done


def _forget(db: Connection, order: Order, history: History) -> Done:
    place = locate(db, history)
    if order.wanted:
        erased = carry_out(db, place, order.wanted, history.time)
        return Done(removed=tuple(erased.items()) if erased else ())
    meant = meant_by(
        db, place, order.forget, order.naming, history.time if order.is_late else math.inf
    )
    if not meant.is_certain:
        return Done(meant)
    erase(db, doomed := traced(db, meant.doomed(db, place)))
    return Done(meant, tuple(doomed.items()))


def _history_of(db: Connection, order: Order, owner_key: str, then: float) -> History:
    """The last stored message before the order, which stands for all of them, and its own."""
    root, *chain = order.digests
    stored = moment_ids(db, find_owner(db, owner_key) or 0, tuple(chain[:-1]))
    digests = (root, *[each for each in chain if each in stored][-1:], *chain[-1:])
    own = Message("user", order.said, order.said, speaker=order.speaker)
    messages = (Message("assistant", "", ""), own)
    whose = (owner_key, order.user, order.has_id, order.apart)
    return History(*whose, then, messages[3 - len(digests) :], digests)
