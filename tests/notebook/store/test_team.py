"""Replicas that share PostgreSQL and a Chroma server."""

import asyncio
import contextlib
import json
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from sqlalchemy import func, select, update
from yarl import URL

from senter_proxy.handoff.cost import ledgers as handoff_ledger
from senter_proxy.handoff.cost.ledger import Ledger, Note
from senter_proxy.handoff.cost.ledgers import Ledgers
from senter_proxy.models.roster import Models
from senter_proxy.notebook.maintenance import ageing
from senter_proxy.notebook.maintenance.checkup import check_notebook
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.notebook.store import leases, tables
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.location import Location
from senter_proxy.notebook.store.tables import moments
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record
from senter_proxy.policy.loading import Sources
from senter_proxy.replay.readers import Request
from senter_proxy.replay.replayer import replaying
from tests.notebook.samples.write import HERE
from tests.support.billing import filler, long_history
from tests.support.command import invoke, serving
from tests.support.notebooks import forget_words
from tests.support.proxy import Chat, RunningProxy, eventually, user
from tests.support.servers import CHROMA, Line, needs_servers, new_database, new_notebook
from tests.support.upstream import completion

pytestmark = needs_servers


@pytest.fixture
def team(upstream, tmp_path):
    """Makes replicas, not yet running, each with a home of its own."""
    shared = new_notebook()
    return lambda name, **own: RunningProxy(tmp_path / name, upstream.url, shared | own)


@pytest.fixture
async def notebooks(team):
    """Two replicas' notebooks, with no models and no index."""
    pair = []
    for replica in (team("a"), team("b")):
        pair.append(notebook := Notebook(replica.home, Models(), False, time.time, home_only=False))
        notebook.follow(Sources(replica.home).load_policy(), may_create=True)
        await notebook.settled()
    yield pair
    for notebook in pair:
        await notebook.close()


def test_replicas_that_start_and_write_together_store_each_message_once(history):
    url, said = new_database(), [filler(n) for n in range(12)]
    exchanges = [Exchange(history(*said[:end]), None, "other") for end in range(2, 13)]

    def replica(_):
        with contextlib.closing(Database(url)) as store:
            for exchange in exchanges:
                with store.writing() as db:
                    record(db, exchange)
            with store.reading() as db:
                return store.identity, *db.scalars(select(moments.c.text).order_by(moments.c.id))

    with ThreadPoolExecutor(4) as threads:
        ((_, *stored),) = set(threads.map(replica, range(4)))
    assert stored == said


def test_a_duty_is_one_replicas_until_it_lapses_and_compaction_is_done_once(db):
    assert [leases.take(db, "index", replica, 600) for replica in "aba"] == [True, False, True]
    db.execute(update(tables.duties).values(until=0))
    assert [leases.take(db, "index", replica, 600) for replica in "ba"] == [True, False]
    assert [ageing.take_turn(db, 24) for _ in "ab"] == [True, False]


async def test_a_ledger_that_is_still_on_its_way_is_waited_for(notebooks, history, monkeypatch):
    monkeypatch.setattr(handoff_ledger, "LATE_S", 60)
    here, there = map(Ledgers, notebooks)
    there.keep(history(*"a"), False, Ledger(requests=1), False)
    finding = asyncio.create_task(there.find(history(*"abcde"), False))
    assert not (await asyncio.wait([finding], timeout=0.1))[0]
    here.keep(history(*"abc"), False, Ledger(requests=2), False)
    assert (await finding).ledger.requests == 2


async def test_forgetting_on_one_replica_voids_that_owners_ledgers_on_all(notebooks, history):
    ledgers = Ledgers(notebooks[0])
    for key in "ab":
        ledgers.keep(
            history("x", key=key), False, Ledger(notes={0: Note(memory={"facts": ["214"]})}), False
        )
        await notebooks[0].caught_up()
    in_flight, *_ = await ledgers.find(history(*"xyz", key="a"), False)
    await notebooks[1].store.write(record, Exchange(history("My locker is 214"), None, "other"))
    await notebooks[1].store.write(forget_words, 1, "my locker")
    ledgers.keep(history(*"xyz", key="a"), False, in_flight, False)
    await notebooks[0].caught_up()
    found = [await ledgers.find(history(*"xyz", key=key), False) for key in "ab"]
    assert [len(each.ledger.notes) for each in found] == [0, 1]
    assert await notebooks[0].store.read(count, tables.ledgers) == 1


def count(db, table):
    return db.scalar(select(func.count()).select_from(table))


@pytest.mark.slow
async def test_two_replicas_share_a_conversation_and_one_outlives_the_other(team, upstream):
    upstream.answers(lambda r: completion(r, filler(len(upstream.received) + 900)))
    homes = [team(name) for name in "ab"]
    for replica in homes:
        replica.configure(handoff={"when": "always"})
    async with contextlib.AsyncExitStack() as stack:
        starting = (stack.enter_async_context(serving("--home", r.home.path)) for r in homes)
        replicas = await asyncio.gather(*starting)
        clients = [
            await stack.enter_async_context(
                openai.AsyncOpenAI(base_url=f"{each.url}/v1", api_key="k", max_retries=0)
            )
            for each in replicas
        ]

        async def health(at):
            return await clients[at].get(f"{replicas[at].url}/health", cast_to=object)

        async def settled(at):
            now = await health(at)
            return now["ready"] and not now["backlog"]

        for at in (0, 1):
            await eventually(lambda at=at: settled(at))
        chat, checkpoints = Chat(None, long_history(40)), []

        async def say(at, number):
            chat.client = clients[at]
            await chat.say(f"What a lovely day, I ran {number + 2} laps!")
            sent = upstream.last.body["messages"]
            assert upstream.last.handoffs and len(sent) < len(chat.messages) / 2
            checkpoints.append(json.dumps(sent[0]))

        for number in range(6):
            await say(number % 2, number)
        await Chat(clients[0]).say("Remember that my locker number is 214")
        await eventually(lambda: settled(0))
        # The one that holds the index is the one to kill.
        logged = [any("indexes for the team" in line for line in each.log) for each in replicas]
        doomed = logged.index(True)
        replicas[doomed].kill()
        await replicas[doomed].wait()
        for number in range(6, 9):
            await say(1 - doomed, number)
        assert len(set(checkpoints)) == 1
        recalled = await Chat(clients[1 - doomed]).say("What's my locker number?")
        assert (recalled.route, "214" in recalled.text) == ("recall", True)
        await eventually(lambda: settled(1 - doomed))
        assert (await health(1 - doomed))["problems"] == {}

    location = Location.of(homes[0].home, Sources(homes[0].home).load_policy().notebook)
    with contextlib.closing(Database(location.store)) as store, store.reading() as db:
        first = select(moments.c.text).where(moments.c.session_id == 1).order_by(moments.c.id)
        assert db.scalars(first).all() == [message["content"] for message in chat.messages]
    assert [check.state for check in check_notebook(location)] == ["ok", "ok"]


@pytest.mark.slow
async def test_servers_that_are_away_or_silent_fail_no_request_and_lose_no_text(team, logs):
    url = new_database()
    async with Line(url).running() as database, Line(CHROMA).running() as chroma:
        database.set("cut")
        chroma.set("cut")
        async with team("a", database_url=database.url, chroma_url=chroma.url).running() as proxy:
            notebook, said, reports = proxy.services.notebook, [], []
            for state in ("cut", "stalled", "cut"):
                database.set(state)
                said += ["Name a bird", f"remember that I own {len(said) + 2} kites", "thanks"]
                chat = proxy.chat()
                routes = [(await chat.say(words)).route for words in said[-3:]]
                assert routes[:2] == ["escalate", "escalate"]
                await eventually(lambda: notebook.problem)
                reports.append(await proxy.health())
                database.set("up")
                await eventually(lambda: not notebook.problem)
                stored = [row.text for row in await proxy.stored(moments) if row.role == "user"]
                assert set(stored) == set(said)
            assert "cannot be reached" in await eventually(lambda: notebook.index.problem)
            chroma.set("up")
            await proxy.caught_up()
            query = await notebook.query("sparrow", 0)
            await eventually(lambda: notebook.index.nearest(1, query))
    assert all("127.0.0.1" in report["problems"]["notebook"] for report in reports)
    assert URL(url).password not in str([reports, logs])


@pytest.mark.slow
async def test_without_chroma_a_shared_notebook_is_still_searched_by_meaning(team):
    async with team("a", chroma_url=None).running() as proxy:
        await proxy.chat().say("Our young dog chews shoes")
        await proxy.caught_up()
        found = await invoke("notebook", "search", "puppy", "--home", proxy.home.path)
        assert "chews shoes" in found.out
        assert not (proxy.home.index.exists() or proxy.home.notebook.exists())


@pytest.mark.slow
async def test_a_replay_leaves_the_teams_notebook_alone(team):
    replica = team("a")
    async with replaying(Sources(replica.home).load()) as replayer:
        await replayer.step(Request("", "k", 1e9, {"messages": [user("hello")]}))
        await replayer.pipeline.services.notebook.caught_up(vectors=False)
        assert await replayer.pipeline.services.notebook.store.read(count, moments) == 2
    assert "no notebook" in (await invoke("notebook", "owners", "--home", replica.home.path)).err


async def test_a_notebook_moves_to_postgresql_and_back_and_every_command_works(team, tmp_path):
    home, sample = team("a").home.path, HERE / "0003.yaml"

    async def command(*arguments, home=home):
        ran = await invoke("notebook", *arguments, "--home", home)
        assert ran.status == 0, ran.err
        return ran.out

    await command("import", sample)
    await command("export", tmp_path / "moved.yaml")
    await command("import", tmp_path / "moved.yaml", home=tmp_path / "back")
    await command("import", sample, home=tmp_path / "direct")
    back, direct = [await command("export", home=tmp_path / name) for name in ("back", "direct")]
    assert back == direct and "marquee" in back
    await command("merge", 2, 1)
    await command("remember", "I row on Sundays")
    assert "keep bees" in await command("search", "bees")
    assert "marquee" in await command("show", "s_6")
    await command("forget", "keep bees")
    await command("compact")
    facts = await command("facts")
    assert ("Sundays" in facts, "bees" in facts) == (True, False)
    assert "bees" not in await command("export")


async def test_purge_waits_for_the_replicas_and_removes_only_this_notebook(team):
    from senter_proxy.notebook.search.chroma import Chroma

    replica = team("a")
    store = Database(replica.notebook_settings["database_url"])
    ours, theirs = Chroma(CHROMA, store.identity), Chroma(CHROMA, f"not{store.identity}")
    for index in (ours, theirs):
        index.set_filling(1, False)
        index.add(1, {1: b"\0<" * 384})
    with store.writing() as db:
        db.exec_driver_sql("CREATE TABLE theirs (id integer)")

    async def purged():
        return (await invoke("purge", "--yes", "--home", replica.home.path)).status == 0

    assert not await purged() and ours.count() == 1
    store.close()
    await eventually(purged)
    assert (ours.count(), theirs.count()) == (0, 1)
    with (
        contextlib.closing(
            Database(replica.notebook_settings["database_url"], as_found=True)
        ) as left,
        left.reading() as db,
    ):
        names = db.exec_driver_sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        assert names.scalars().all() == ["theirs"]


async def test_the_checkup_names_each_mend_and_no_password(team):
    home, url = team("a").home, URL(new_database())

    async def checked(database, chroma=None):
        checks = await asyncio.to_thread(check_notebook, Location(home, str(database), chroma))
        assert url.password not in str(checks) and "hunter2" not in str(checks)
        return [check.mend for check in checks]

    assert await checked(url, CHROMA) == [None, None]
    assert "password" in (await checked(url.with_password("hunter2")))[0]
    assert "create it" in (await checked(url.with_path("absent")))[0]
    async with Line(str(url)).running() as database, Line(CHROMA).running() as chroma:
        database.set("cut")
        chroma.set("cut")
        with_password = str(URL(chroma.url).with_user("u").with_password("hunter2"))
        mends = await checked(database.url, with_password)
    assert [mend.split(",")[0] for mend in mends] == ["start PostgreSQL", "start Chroma"]
