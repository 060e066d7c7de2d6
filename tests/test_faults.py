"""A real `senter-proxy serve` under load, while each thing that it depends on fails in turn."""

import asyncio
import contextlib
import itertools
import json
import sqlite3
import sys

import aiohttp
import psutil
import pytest
import yaml

from senter_proxy.notebook.search.chroma_folder import FILES
from senter_proxy.notebook.search.sizes import LARGE
from senter_proxy.notebook.store.database import Database
from senter_proxy.policy.home import Home
from senter_proxy.wire.chat.chat_reply import read_reply
from senter_proxy.wire.credentials import owner_key
from tests.support.billing import filler
from tests.support.command import serving
from tests.support.proxy import BASE_POLICY, eventually, user
from tests.support.upstream import chunk, completion, events, stream_of
from tests.support.vectors import random_vectors, store_vectors

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="uses prlimit")]

POLICY = yaml.safe_dump({"tokens": BASE_POLICY["tokens"]})  # with the shipped deadline
CHILDREN = ("encoder", "index")
CLIENTS = 4
KEY = "a-key"
# Between them they use a rule, the encoder, a plugin and a search of the notebook.
SAYINGS = ("Why is shelf {} loose?", "lovely day {}", "what is {} + 2", "what did I say of bay {}?")


class Run:
    def __init__(self, process, home, http):
        self.process, self.home, self.http = process, home, http
        self.served, self.failures, self.committed = 0, [], set()
        self.cutting, self.cut = False, set()
        self._numbers = itertools.count(1)

    async def upstream(self, request, received):
        if not self.cutting:
            self.cut.discard(received.body["number"])  # it was cut on a reused connection
            return completion(received, filler(0, 1))
        self.cut.add(received.body["number"])
        if received.body["stream"]:
            await stream_of(request, [events(chunk({"content": "The"}), done=False)])
        request.transport.close()
        return await asyncio.Future()  # until the closing cancels it

    async def say(self, saying):
        """The route, if the reply came whole. It must, unless the upstream cut it."""
        number = next(self._numbers)
        stream = number % 3 == 0
        body = {"model": "m", "messages": [user(saying.format(number))], "stream": stream}
        route = None
        try:
            async with self.http.post("/v1/chat/completions", json=body | {"number": number}) as r:
                outcome = raw = await r.read()
                if r.status == 200 and read_reply(raw, stream).finish_reason == "stop":
                    route = r.headers["X-Senter-Route"]
        except (aiohttp.ClientError, TimeoutError) as error:
            outcome = error
        if (route is None) != (number in self.cut):
            self.failures.append((body, outcome))
        self.served += 1
        return route

    @contextlib.asynccontextmanager
    async def under_load(self):
        async def client():
            for saying in itertools.cycle(SAYINGS):
                if stop.is_set():
                    return
                await self.say(saying)
                await asyncio.sleep(0.5)  # slow enough for indexing to go on beside it

        stop = asyncio.Event()
        clients = asyncio.gather(*(client() for _ in range(CLIENTS)))
        try:
            yield
        finally:
            stop.set()
            await clients

    async def more_requests(self):
        enough = self.served + 2 * CLIENTS
        await eventually(lambda: self.served >= enough)

    async def health(self):
        async with self.http.get("/health") as reply:
            return await reply.json()

    async def until(self, condition):
        async def holds():
            await asyncio.sleep(0.1)
            return condition(await self.health())

        await eventually(holds)

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def pids(self, name):
        ready = (line for line in self.process.log if f"the {name} is ready" in line)
        return [json.loads(line)["pid"] for line in ready]

    def child(self, name):
        (child,) = (each for each in self.children() if each.pid == self.pids(name)[-1])
        return child

    async def replaced(self, name, child):
        await eventually(lambda: self.pids(name)[-1] != child.pid)
        assert not child.is_running()

    def limit_files(self, size):
        psutil.Process(self.process.pid).rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))
        for child in self.children():
            with contextlib.suppress(psutil.NoSuchProcess):
                child.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

    def notes(self):
        both = "SELECT 'moment', id, text FROM moments UNION SELECT 'fact', id, text FROM facts"
        return set(rows(self.home.notebook, both))

    async def survives(self, fault):
        await self.more_requests()
        self.committed |= self.notes()
        await fault(self)
        await self.recovers()
        print(f"recovered from {fault.__name__} after {self.served} requests")

    async def recovers(self):
        """It is well again, has lost nothing, and stores a new note."""
        await self.until(lambda health: health["ready"] and not health["problems"])
        thing = f"crate{next(self._numbers)}"

        async def noted():
            return await self.say(f"remember that my {thing} is blue") != "escalate"

        await eventually(noted)
        notes = self.notes()
        assert self.failures == []
        assert self.committed <= notes
        assert any(kind == "fact" and thing in text for kind, _, text in notes)
        self.committed = notes


def rows(path, query):
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
        return db.execute(query).fetchall()


async def kill_each_child(run):
    children = {name: run.child(name) for name in CHILDREN}
    for child in children.values():
        child.kill()
    for name, child in children.items():
        await run.replaced(name, child)


async def stall_each_child(run):
    children = {name: run.child(name) for name in CHILDREN}
    for child in children.values():
        child.suspend()
    await run.replaced("encoder", children["encoder"])
    # The index is given half a minute, which the faults that need no child can use.
    await run.survives(break_the_policy)
    await run.survives(cut_the_upstream)
    await run.replaced("index", children["index"])


async def fill_the_disk(run):
    run.limit_files(0)
    await run.until(lambda health: "notebook" in health["problems"])
    assert await run.say("remember that my locker is 214") == "escalate"  # no false promise
    await run.more_requests()
    run.limit_files(psutil.RLIM_INFINITY)


async def damage_the_index(run):
    child = run.child("index")
    files = [path for path in run.home.index.rglob("*") if path.is_file()]
    assert files
    for path in files:
        path.write_bytes(b"damaged" * 100)
    await run.more_requests()
    with contextlib.suppress(psutil.NoSuchProcess):
        child.kill()  # it may still be serving from memory
    await run.replaced("index", child)


async def break_the_policy(run):
    run.home.policies.write_text(POLICY + "mode: [active\n")
    await run.until(lambda health: "policies.yaml:" in health["problems"].get("policy", ""))
    await run.more_requests()
    assert (await run.health())["mode"] == "active"
    run.home.policies.write_text(POLICY)


async def cut_the_upstream(run):
    run.cutting = True
    await eventually(lambda: {number % 3 for number in run.cut} == {0, 1, 2})
    run.cutting = False


async def test_no_request_fails_and_no_note_is_lost_whatever_fails(upstream, tmp_path):
    home = Home(tmp_path)
    home.policies.write_text(POLICY)
    with contextlib.closing(Database(home.notebook)) as store, store.writing() as db:
        store_vectors(db, owner_key(KEY), random_vectors(LARGE))  # so that Chroma is in use
    async with (
        serving("--home", home.path, "--upstream", upstream.url) as process,
        aiohttp.ClientSession(
            process.url,
            headers={"Authorization": f"Bearer {KEY}"},
            timeout=aiohttp.ClientTimeout(20),
        ) as http,
    ):
        run = Run(process, home, http)
        upstream.script = run.upstream
        await run.recovers()
        await run.until(lambda health: health["backlog"] == 0)
        async with run.under_load():
            for fault in (kill_each_child, fill_the_disk, damage_the_index, stall_each_child):
                await run.survives(fault)
        await run.until(lambda health: health["backlog"] == 0)
        children = run.children()
        assert len(children) == len({*CHILDREN, "tagger"})
        run.child("encoder").suspend()  # it cannot end by itself
        process.terminate()
        assert await asyncio.wait_for(process.wait(), 60) == 0

    assert not any(child.is_running() for child in children)
    assert run.failures == []
    assert run.committed <= run.notes()
    assert not [line for line in process.log if "Traceback" in line]
    assert rows(home.notebook, "PRAGMA integrity_check") == [("ok",)]
    indexed = rows(home.index / FILES / "chroma.sqlite3", "SELECT count(*) FROM embeddings")
    assert indexed == rows(home.notebook, "SELECT count(*) FROM passages")
