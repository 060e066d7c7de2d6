"""A real `senter-proxy serve`, while one owner or one job asks a great deal of its notebook."""

import asyncio
import base64
import contextlib
import json
import os
import signal
import time

import aiohttp
import pytest
from sqlalchemy import func, select

from senter_proxy.notebook import notebook
from senter_proxy.notebook.maintenance.archive import export_notebook
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.location import Location
from senter_proxy.notebook.store.tables import moments, passages
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record
from senter_proxy.policy.loading import Sources
from tests.support.billing import filler
from tests.support.command import run, serving
from tests.support.proxy import RunningProxy, dialogue, eventually, user
from tests.support.servers import new_notebook

pytestmark = pytest.mark.slow

MILLION_TOKENS = dialogue(*(f"{n}. {filler(n, 40)}" for n in range(2001)))


class Served:
    def __init__(self, home, process, http, store):
        self.home, self.process, self.http, self.store = home, process, http, store

    async def say(self, key, messages):
        body = {
            "model": "m",
            "messages": [user(messages)] if isinstance(messages, str) else messages,
        }
        sent = aiohttp.JsonPayload(body)
        headers = {"Authorization": f"Bearer {key}"}
        async with self.http.post("/v1/chat/completions", data=sent, headers=headers) as reply:
            await reply.read()
            assert reply.status == 200

    async def health(self):
        async with self.http.get("/health") as reply:
            return await reply.json()

    async def well(self):
        async def is_well():
            health = await self.health()
            return health["ready"] and not health["problems"]

        await eventually(is_well)

    def count(self, *conditions, table=moments):
        with self.store.reading() as db:
            return db.scalar(select(func.count()).select_from(table).where(*conditions))

    async def stored(self, words):
        async def is_stored():
            await asyncio.sleep(0.1)  # each look reads the whole table
            return self.count(moments.c.text == words)

        await eventually(is_stored, seconds=300)

    def logged(self, words):
        return [json.loads(line) for line in self.process.log if words in line]

    async def assert_nothing_lost(self):
        assert (await self.health())["dropped"] == {}
        assert self.logged("locked") == self.logged("notebook is failing") == []


@pytest.fixture
async def served(upstream, tmp_path):
    home = RunningProxy(tmp_path / "home", upstream.url, new_notebook()).home
    location = Location.of(home, Sources(home).load_policy().notebook)
    with contextlib.closing(Database(location.store)) as store:
        async with (
            serving("--home", home.path) as process,
            aiohttp.ClientSession(process.url) as http,
        ):
            await (served := Served(home, process, http, store)).well()
            yield served


async def test_after_ten_thousand_messages_others_sentence_and_photos_are_stored(served):
    await served.say("flood", dialogue(*(f"Crate {n} is here" for n in range(10_001))))
    await served.say("quiet", "Where do swifts sleep?")
    for n in range(8):
        photo = "data:image/jpeg;base64," + base64.b64encode(os.urandom(2_000_000)).decode()
        parts = [
            {"type": "text", "text": f"Describe photo {n}"},
            {"type": "image_url", "image_url": {"url": photo}},
        ]
        await served.say("camera", [user(parts)])
    await served.stored("Crate 10000 is here")
    await eventually(lambda: served.count() == 10_002 + 2 + 16)
    await served.assert_nothing_lost()


async def test_sigterm_writes_what_is_waiting_and_others_turns_first(served):
    await served.say("huge", MILLION_TOKENS)
    for words in ("Where do swifts sleep?", "Why is the sea salty?"):
        await served.say("quiet", words)
    served.process.terminate()
    assert await served.process.wait() == 0
    await eventually(lambda: served.logged("writing what is waiting"))
    assert (
        served.count(moments.c.text.in_(["Where do swifts sleep?", "Why is the sea salty?"])) == 2
    )
    with served.store.reading() as db:
        last = db.scalar(select(moments.c.text).order_by(moments.c.id.desc()).offset(1).limit(1))
    assert last == MILLION_TOKENS[-1]["content"]
    assert served.count() == len(MILLION_TOKENS) + 1 + 4


async def test_what_a_locked_store_never_took_is_logged_at_the_end(
    upstream, tmp_path, logs, monkeypatch
):
    monkeypatch.setattr(notebook, "CLOSE_WAIT_S", 0.2)
    proxy = RunningProxy(tmp_path, upstream.url, new_notebook())
    with contextlib.ExitStack() as outlasting:
        async with proxy.running():
            other = Database(proxy.services.notebook.location.store)
            outlasting.callback(other.close)
            outlasting.enter_context(other.writing())
            for words in ("Name a bird", "Name a fish"):
                await proxy.chat().say(words)
    assert [each["count"] for each in logs if each.get("kind") == "shutdown"] == [2]


async def test_others_are_stored_while_the_command_line_compacts_and_imports(
    served, history, tmp_path
):
    async def beside(*command, progress):
        """Some turn must be stored while the command is part of the way through."""
        running = asyncio.create_task(run("notebook", *command, "--home", served.home.path))
        marks = [progress()]
        while not running.done():
            await served.say("quiet", words := f"Tell me about bay {time.time_ns()}")
            await served.stored(words)
            marks.append(progress())
        assert (running.result().status, running.result().err) == (0, "")
        assert set(marks) - {marks[0], progress()}

    said = [f"{n}. {filler(n)}" for n in range(3001)]
    old = Exchange(history(*said, when=1_700_000_000), None, "other")
    with contextlib.closing(Database(tmp_path / "other.db")) as other, other.writing() as db:
        record(db, old)
        (tmp_path / "old.yaml").write_text(export_notebook(db, None))
    is_old = moments.c.time < 1_750_000_000
    await beside("import", tmp_path / "old.yaml", progress=lambda: served.count(is_old))
    assert served.count(is_old) == len(said)
    unfolded = (moments.c.folded_into.is_(None), is_old, moments.c.role != "summary")
    await beside("compact", progress=lambda: served.count(*unfolded))
    assert served.count(*unfolded) == 0
    await served.assert_nothing_lost()


async def test_children_that_are_stopped_and_then_killed_come_back_and_the_log_says_why(served):
    async def twenty(about):
        for n in range(20):
            await served.say("quiet", f"What did I say about {about} {n}?")

    await served.say("quiet", "Our young dog chews shoes")
    pids = [served.logged(f"the {name} is ready")[-1]["pid"] for name in ("encoder", "index")]
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    await twenty("bay")
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):  # the proxy gives the encoder 2 s
            os.kill(pid, signal.SIGKILL)
    await twenty("shelf")
    for name in ("encoder", "index"):
        await eventually(lambda name=name: len(served.logged(f"the {name} is ready")) == 2)
        cause = served.logged(f"the {name} is unavailable")[0]["cause"]
        assert "signal 9" in cause or "no answer" in cause
    await served.well()
    await eventually(lambda: served.count() == 82)
    await eventually(lambda: served.count(~passages.c.indexed, table=passages) == 0)


async def test_the_proxy_compacts_by_itself_and_stores_turns_meanwhile(upstream, tmp_path, history):
    def unfolded(db):
        is_old = moments.c.time < 1_750_000_000, moments.c.role != "summary"
        return db.scalar(select(func.count()).where(moments.c.folded_into.is_(None), *is_old))

    proxy = RunningProxy(tmp_path, upstream.url, new_notebook())
    location = Location.of(proxy.home, Sources(proxy.home).load_policy().notebook)
    said = [f"{n}. {filler(n)}" for n in range(3001)]
    with contextlib.closing(Database(location.store)) as store:
        await store.write(record, Exchange(history(*said, when=1_700_000_000), None, "other"))
        async with proxy.running(wait=False):
            left = []
            while count := await store.read(unfolded):
                left.append(count)
                await proxy.chat().say(f"Tell me about bay {len(left)}")
                await proxy.server.chat.finish_shadowing()
                assert await proxy.services.notebook.upkeep.queue.drained()
            assert len(set(left)) > 2
            health = await proxy.health()
            assert (health["dropped"], health["problems"]) == ({}, {})
