"""The store through time and through trouble."""

import contextlib
import json
import os
import signal
import sqlite3
import stat
import threading
import time

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import event, select

from senter_proxy.language.statements import Statement
from senter_proxy.notebook.content.facts import add_fact
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.maintenance import ageing
from senter_proxy.notebook.search import sizes
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.search import search
from senter_proxy.notebook.store import sqlite
from senter_proxy.notebook.store.database import Database, usually_brief
from senter_proxy.notebook.store.prepared import driver
from senter_proxy.notebook.store.tables import facts, metadata, moments
from senter_proxy.notebook.writing import queue
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record
from senter_proxy.turn import Inbound
from senter_proxy.wire.formats import read_turn
from tests.support.billing import filler
from tests.support.proxy import dialogue, eventually
from tests.support.steps import at_one_go

DAY = 86_400
THEN = time.mktime((2026, 3, 4, 12, 0, 0, 0, 0, -1))
OWNER = Place(1, apart=False, sees_all=True)


@pytest.fixture
def said(db, settings):
    def store(when, *texts):
        inbound = Inbound(json.dumps({"messages": dialogue(*texts)}).encode(), {}, when)
        record(
            db,
            Exchange(
                History.of(read_turn(inbound, settings), settings.policy.notebook), None, "other"
            ),
        )

    return store


def found(db, text, now=THEN):
    return [passage.text for passage in search(db, OWNER, Query(text, now), {})]


def test_the_migrations_make_the_tables_that_the_code_expects(db):
    ours = {"include_name": lambda name, *_: not (name or "").startswith("passage_words")}
    assert compare_metadata(MigrationContext.configure(db, opts=ours), metadata) == []


async def test_a_read_that_outlasts_its_turn_on_the_loop_is_done_again_in_a_thread(tmp_path):
    threads = []

    @usually_brief
    def count(db):
        threads.append(threading.current_thread())
        counting = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1e6) "
        return driver(db).execute(counting + "SELECT max(i) FROM n").fetchone()[0]

    with contextlib.closing(Database(tmp_path / "notebook.db")) as store:
        assert await store.read(count) == 10**6
    assert [each is threading.main_thread() for each in threads] == [True, False]


def test_a_match_brings_its_neighbours_and_a_long_message_is_split(db, said):
    said(THEN, filler(1, 40) + " Who has the marquee?", "Dora does.")
    best, *near = found(db, 'marquee" OR *')
    assert best.endswith("marquee?") and len(best) <= 500
    assert "Dora does." in near


def test_a_date_in_the_query_prefers_that_time(db, said):
    said(THEN, "The lease is 900")
    said(THEN + 60 * DAY, "The lease is 950")
    assert found(db, "lease in March", THEN + 61 * DAY)[0] == "The lease is 900"
    assert found(db, "what did we discuss yesterday", THEN + 61 * DAY) == ["The lease is 950"]


def test_moments_fold_into_weeks_and_then_months_and_stay_in_the_store(db, said):
    said(THEN, "My stall number is 41.", "A lovely spot near the fence.")

    def after(days):
        at_one_go(ageing.compacting(db, THEN + days * DAY, None))
        rows = db.execute(select(moments).where(moments.c.folded_into.is_(None))).all()
        return [row.origin for row in rows]

    assert after(6) == ["person", "upstream"]
    assert after(8) == ["person", "week"]
    assert after(31) == after(32) == ["week"]
    assert after(100) == ["month"]
    own, summary = (text for text in found(db, "stall") if "41" in text)
    assert own == "My stall number is 41."
    assert summary.startswith("March 2026\n") and "41" in summary
    assert db.scalar(select(moments.c.text).order_by(moments.c.id)) == "My stall number is 41."


def test_retention_erases_moments_but_not_facts(db, said):
    said(THEN, "My stall number is 41.")
    add_fact(db, OWNER, Statement("My stall number is 41"), "learned", 1, THEN)
    assert at_one_go(ageing.compacting(db, THEN + 3 * DAY, retention_days=2)).erased == 1
    assert (found(db, "stall"), db.scalar(select(facts.c.text))) == ([], "My stall number is 41")


def newer(path):
    Database(path).close()
    connection = sqlite3.connect(path, isolation_level=None)
    connection.execute("UPDATE alembic_version SET version_num = '9999'")
    connection.close()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(newer, "newer"), (lambda path: path.write_bytes(b"junk" * 999), "not a database")],
)
async def test_a_store_that_cannot_be_opened_is_reported_once_and_left_alone(
    own_proxy, logs, spoil, cause
):
    spoil(own_proxy.home.notebook)
    before = own_proxy.home.notebook.read_bytes()
    async with own_proxy.running() as proxy:
        routes = [
            (await proxy.chat().say(words)).route
            for words in ("hi", "Name a bird", "remember that I am vegan")
        ]
        assert routes == ["trivial", "escalate", "escalate"]
        assert cause in (await proxy.health())["problems"]["notebook"]
    assert sum("notebook is failing" in each["event"] for each in logs) == 1
    assert own_proxy.home.notebook.read_bytes() == before


@pytest.mark.parametrize("trouble", ["locked", "full"])
async def test_requests_flow_while_the_store_is_locked_or_full_and_it_catches_up(
    own_proxy, monkeypatch, trouble
):
    async def complaint():
        problems = (await proxy.health())["problems"]
        return problems.get("writer" if trouble == "locked" else "notebook")

    monkeypatch.setattr(sqlite, "LOCK_WAIT_S", 0.05)
    monkeypatch.setattr(queue, "SLOW_S", 0.2)
    async with own_proxy.running() as proxy:
        store, chat = proxy.services.notebook.store, proxy.chat()
        engine = store._store.engine
        other = sqlite3.connect(proxy.home.notebook, isolation_level=None)

        def no_more_pages(connection, _):
            connection.execute("PRAGMA max_page_count = 1")

        if trouble == "locked":
            other.execute("BEGIN IMMEDIATE")
        else:
            event.listen(engine, "connect", no_more_pages)
            with store.at_once(writing=False) as db:
                no_more_pages(driver(db), None)
            engine.dispose()
        assert (await chat.say(filler(1, 500))).route == "escalate"
        assert {"locked": "busy or slow", "full": "full"}[trouble] in await eventually(complaint)
        assert (proxy.services.notebook.problem is None) == (trouble == "locked")
        other.close()
        if trouble == "full":
            event.remove(engine, "connect", no_more_pages)
            engine.dispose()
        await chat.say("Name a bird")
        assert len(await proxy.stored(moments)) == 4
        assert not await complaint()


@pytest.mark.slow
async def test_a_damaged_index_is_rebuilt_from_the_store(own_proxy, monkeypatch):
    monkeypatch.setattr(sizes, "LARGE", 1)

    async def by_meaning(proxy):
        notebook = proxy.services.notebook
        query = await notebook.query("puppy", 0)
        is_filled = notebook.index.child.ready and not await notebook.backlog()
        return is_filled and await notebook.index.child.call("nearest", 1, query.vector, 9)

    async with own_proxy.running() as proxy:
        await proxy.chat().say("Our young dog chews shoes")
        await proxy.caught_up()
        assert len(await eventually(lambda: by_meaning(proxy))) == 2
        index = proxy.services.notebook.index.child
        for path in proxy.home.index.rglob("*"):
            if path.is_file():
                os.truncate(path, 100)
        os.kill(index.pid, signal.SIGKILL)
        assert (await proxy.chat().say("hi")).route == "trivial"
        await eventually(lambda: index.starts > 1)
        assert len(await eventually(lambda: by_meaning(proxy))) >= 2
        assert stat.S_IMODE(proxy.home.notebook.stat().st_mode) == 0o600


async def test_beyond_loopback_requests_that_name_no_user_are_kept_apart(settings):
    def apart(exposed, **fields):
        inbound = Inbound(
            json.dumps({"messages": dialogue("hi")} | fields).encode(), {}, 0, exposed
        )
        return History.of(read_turn(inbound, settings), settings.policy.notebook).apart

    assert (apart(False), apart(True), apart(True, user="u1")) == (False, True, False)
