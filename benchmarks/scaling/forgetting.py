"""Forgetting one item of a large notebook, in each of the ways that a person can."""

import asyncio
import contextlib
import sqlite3
import time
from statistics import median

from driving import timed, until_idle
from harness import scaled
from workloads import encoded

MOMENTS = 20_000
FACTS = 1000
LONGEST_WAIT_S = 120
# None is a word of the generated facts, or a chat would ask which fact is meant.
THINGS = ("keysafe", "postbox", "turnstile", "strongbox", "berth")


def _chat(words):
    return encoded([{"role": "user", "content": words}])


async def measure(bench):
    http, moments = bench.http, scaled(MOMENTS, bench.scale)
    with bench.home() as home:
        bench.write(home, moments, scaled(FACTS, bench.scale))
        async with bench.idle_proxy(home) as server:
            token = {"Authorization": f"Bearer {home.admin_token.read_text().strip()}"}

            async def admin(method, path, **options):
                url = f"{server.url}/senter/api/owners/1/{path}"
                async with http.request(method, url, headers=token, **options) as reply:
                    assert reply.status == 200, await reply.text()
                    return await reply.json()

            async def newest(kind, mark):
                listed = (await admin("GET", kind, params={"limit": 10}))["items"]
                return next(item["id"] for item in listed if mark in item["text"])

            async def teach(thing, mark):
                await timed(http, server, _chat(f"Remember that my {thing} is {mark}."), "recall")
                await until_idle(http, server)

            async def by_chat(thing, mark):
                await teach(thing, mark)
                return timed(http, server, _chat(f"Forget my {thing}."), "recall")

            async def by_fact(thing, mark):
                await teach(thing, mark)
                return admin("POST", "forget", json={"what": f"f_{await newest('facts', mark)}"})

            async def by_moment(thing, mark):
                await timed(http, server, _chat(f"Draft a label for {thing} {mark}."))
                await until_idle(http, server)
                return admin("POST", "forget", json={"what": f"m_{await newest('moments', mark)}"})

            ways = {"in a chat": by_chat, "by a fact's id": by_fact, "by a moment's id": by_moment}
            for number, (way, prepare) in enumerate(ways.items()):
                times = []
                for at, thing in enumerate(THINGS[: scaled(len(THINGS), bench.scale)]):
                    forgetting = await prepare(thing, mark := f"QX{number}{at}7741")
                    assert _files_holding(home, mark), f"{mark} was never stored"
                    began = time.perf_counter()
                    await forgetting
                    await _orders_done(home)
                    times.append(time.perf_counter() - began)
                    await until_idle(http, server)
                    assert not (left := _files_holding(home, mark)), f"{mark} is still in {left}"
                print(
                    f"forgetting {way} among {moments:,} moments: "
                    f"median {median(times):.3f} s, at worst {max(times):.3f}"
                )


async def _orders_done(home):
    """A chat is answered in any case, while a slow order goes on."""
    with contextlib.closing(sqlite3.connect(home.notebook)) as db:
        async with asyncio.timeout(LONGEST_WAIT_S):
            while db.execute("SELECT 1 FROM orders").fetchall():
                await asyncio.sleep(0.02)


def _files_holding(home, mark):
    files = home.path.glob(f"{home.notebook.name}*")
    return [path.name for path in files if mark.lower().encode() in path.read_bytes().lower()]
