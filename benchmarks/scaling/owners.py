"""Start-up and the index's size with many small notebooks, and with one large one."""

import asyncio
import contextlib
import sqlite3
import time
from statistics import median

from driving import health
from harness import scaled

OWNERS = 2000
MOMENTS_EACH = 4
MOMENTS_OF_ONE = 20_000
STARTS = 5


async def measure(bench):
    owners, large = scaled(OWNERS, bench.scale), scaled(MOMENTS_OF_ONE, bench.scale)
    with bench.home() as home:
        empty = await _ready_s(bench, home)
        print(f"an empty notebook: ready after {empty:.2f} s")
    for name, moments, users in (
        (f"{owners:,} owners", MOMENTS_EACH, [f"user {number}" for number in range(owners)]),
        (f"one owner of {large:,} moments", large, [None]),
    ):
        with bench.home() as home:
            bench.write(home, moments, users=users)
            ready = await _ready_s(bench, home)
            index = sum(path.stat().st_blocks * 512 for path in home.index.rglob("*"))
            with contextlib.closing(sqlite3.connect(home.notebook)) as db:
                (vectors,) = db.execute("SELECT sum(length(vector)) FROM passages").fetchone()
        print(
            f"{name}: ready after {ready:.2f} s, {ready / empty:.2f} times as long; an index of "
            f"{index / 1e6:.1f} MB, {index / vectors:.2f} times {vectors / 1e6:.1f} MB of vectors"
        )


async def _ready_s(bench, home):
    """The first start is not timed, and builds the index."""
    async with bench.idle_proxy(home):
        times = []
    for _ in range(scaled(STARTS, bench.scale)):
        began = time.perf_counter()
        async with bench.serving(home) as server:
            while not (state := await health(bench.http, server))["ready"]:
                await asyncio.sleep(0.02)
            times.append(time.perf_counter() - began)
            assert not state["problems"], state
    return median(times)
