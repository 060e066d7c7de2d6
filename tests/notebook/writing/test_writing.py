"""The queue between a request and the store."""

import asyncio
import itertools
from dataclasses import replace

import pytest
from sqlalchemy import select

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.content.wording import GONE
from senter_proxy.notebook.load_meter import LoadMeter
from senter_proxy.notebook.store import locks
from senter_proxy.notebook.store.tables import facts, ledgers, moments, sessions, unread
from senter_proxy.notebook.writing import queue
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.lanes import COPIES, Pending
from senter_proxy.notebook.writing.queue import WriteQueue
from senter_proxy.notebook.writing.recording import record
from tests.support.billing import filler
from tests.support.notebooks import forget_words

LARGE = 2**20


class Rig:
    def __init__(self, store):
        self.store, self.away, self.failures = store, False, []
        self.writer = WriteQueue(self._store, lambda _: None, self.failures.append)

    def _store(self):
        if self.away:
            raise Unavailable("away")
        return self.store

    def add(self, history, size=100, ledger=None):
        async def make():
            return Exchange(history, None, "other")

        self.writer.add(Pending(history.owner_key, make, ledger, size, erasure=0))

    async def texts(self, column=moments.c.text):
        assert await self.writer.drained()
        with self.store.reading() as db:
            return db.scalars(select(column).order_by(column.table.c.id)).all()


@pytest.fixture
async def rig(store, monkeypatch):
    monkeypatch.setattr(queue, "STUCK_S", 60)  # a busy test machine is not a failing store
    rig = Rig(store)
    running = asyncio.create_task(rig.writer.run())
    yield rig
    running.cancel()


async def test_a_store_that_is_behind_slows_the_intake_and_loses_nothing(rig, history):
    said, most_waiting = [f"Tell me about crate number {n}" for n in range(60)], 0
    for words in said:
        await rig.writer.room(history(words).owner_key)
        rig.add(history(words), LARGE)
        most_waiting = max(most_waiting, len(rig.writer))
    assert await rig.texts() == said
    assert most_waiting <= queue.ROOM // (LARGE * COPIES) + 2


async def test_a_failing_store_holds_nobody_up_and_later_gets_the_newest(rig, history, logs):
    rig.away = True
    said = [f"Tell me about crate number {n}" for n in range(80)]
    rig.add(history("Somebody else's", key="b"))
    assert not await rig.writer.drained()
    for words in said:
        await rig.writer.room(history(words).owner_key)
        rig.add(history(words), LARGE)
    kept = len(rig.writer) - 1
    assert 0 < kept <= queue.MOST_HELD // (LARGE * COPIES) < len(said)
    rig.away = False
    assert await rig.texts() == ["Somebody else's", *said[-kept:]]
    rig.writer.losses.report()
    assert rig.writer.losses.by_kind == {"overflow": len(said) - kept}
    assert [each["count"] for each in logs] == [1, len(said) - kept - 1]


async def test_an_exchange_that_cannot_be_stored_takes_no_other_with_it(rig, history, logs):
    rig.add(history("Before it"))
    rig.add(replace(history("The broken one"), time=None))
    rig.add(history("After it"))
    assert await rig.texts() == ["Before it", "After it"]
    assert (rig.failures, [each["event"] for each in logs]) == (
        [],
        ["the notebook dropped writes"],
    )


async def test_an_owner_waits_for_nobody_elses_backlog(rig, history):
    huge = history(*(filler(n) for n in range(5001)), key="huge")
    flood = [history(f"Tell me about crate number {n}", key="flood") for n in range(500)]
    for each in (huge, *flood):
        rig.add(each, size=20_000)
    rig.add(mine := history("Only a sentence", key="quiet"))
    await rig.writer.room(mine.owner_key)
    assert len(rig.writer) == 502
    assert await rig.writer.drained(mine.owner_key)
    assert len(rig.writer) > 450
    rig.add(again := history("And another", key="quiet"))
    assert await rig.writer.drained(again.owner_key)
    with rig.store.reading() as db:
        texts = db.scalars(select(moments.c.text)).all()
    assert {"Only a sentence", "And another", filler(0)} <= set(texts) and len(texts) < 3000


async def test_a_history_in_slices_is_stored_like_one_written_whole(rig, history, monkeypatch):
    monkeypatch.setattr(queue, "SLICE_S", 0)
    said = ["I live in Ghent", *(filler(n) for n in range(40))]
    rig.add(history(*said, key="sliced"), ledger="{}")
    assert await rig.texts() == said
    with rig.store.writing() as db:
        record(db, Exchange(history(*said, key="whole"), None, "other"))
        heads = select(*sessions.c["task", "head_depth", "head_pair", "passage_count"])
        sliced, whole = db.execute(heads).all()
        assert sliced == whole
        parents = db.scalars(select(moments.c.parent_id).order_by(moments.c.id)).all()
        assert parents[: len(said)] == [None, *range(1, len(said))]
    owners = await rig.texts(unread.c.owner_id)
    assert owners.count(1) == owners.count(2) == 21
    assert await rig.texts(ledgers.c.ledger) == ["{}"]


def test_a_history_that_another_replica_has_gone_on_with_is_not_stored_twice(db, history):
    exchange = Exchange(history(*(filler(n) for n in range(9))), None, "other")
    here = record(db, exchange, until=0).stopped_at
    assert (here, record(db, exchange, until=0).stopped_at) == (1, 2)
    assert record(db, exchange, stopped_at=here).stopped_at == 0
    assert len(db.execute(select(moments)).all()) == 9


async def test_a_slow_store_loses_nothing_and_is_not_called_failed(rig, history, monkeypatch):
    monkeypatch.setattr(queue, "STUCK_S", 0)
    monkeypatch.setattr(locks, "LOCK_WAIT_S", 0.01)
    said = [f"Tell me about crate number {n}" for n in range(40)]
    with rig.store.writing():
        for words in said:
            await rig.writer.room(history(words).owner_key)
            rig.add(history(words), LARGE)
        await asyncio.sleep(0.05)
    assert await rig.texts() == said
    assert (rig.failures, rig.writer.losses.by_kind) == ([], {})


async def test_long_and_short_work_is_stored_in_order(rig, history):
    long = [filler(n) for n in range(80)]
    for said in (["A short one"], long, [*long, "And one more\0"]):
        rig.add(replace(history(*said), user="nul\0in a name"))
    assert await rig.texts() == ["A short one", *long, "And one more\ufffd"]


async def test_what_was_forgotten_while_an_exchange_waited_does_not_come_back(rig, history):
    with rig.store.writing() as db:
        record(db, Exchange(history("My locker number is 214"), None, "other"))
        forget_words(db, 1, "My locker number is 214")
    rig.add(history("Hello there. My locker number is 214"), ledger='{"erasure": 0}')
    assert await rig.texts() == [GONE, f"Hello there. {GONE}"]
    assert await rig.texts(facts.c.text) == await rig.texts(ledgers.c.ledger) == []


async def test_indexing_waits_while_exchanges_pour_in(monkeypatch):
    monkeypatch.setattr("senter_proxy.notebook.load_meter.BUSY_SHARE", 0)
    count, step = 0, 10**6

    def counted():
        nonlocal count
        return (count := count + step)

    lull = asyncio.create_task(LoadMeter(counted).lull())
    while count < 3 * step:
        await asyncio.sleep(0.01)
        assert not lull.done()
    step = 0
    await lull


async def test_indexing_goes_on_under_a_load_that_lasts(monkeypatch):
    monkeypatch.setattr("senter_proxy.notebook.load_meter.BUSY_SHARE", 0)
    monkeypatch.setattr("senter_proxy.notebook.load_meter.BURST_S", 0.1)
    meter = LoadMeter(itertools.count(step=10**6).__next__)
    async with asyncio.timeout(30):
        for _ in range(1000):  # and does not begin to wait again
            await meter.lull()
