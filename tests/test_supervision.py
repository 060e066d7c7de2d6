"""No background task ends unseen."""

import asyncio
import os
import signal

import pytest

from senter_proxy import supervision
from senter_proxy.notebook.store.tables import moments
from senter_proxy.server import app
from tests.support.proxy import eventually


@pytest.fixture(autouse=True)
def quick_restarts(monkeypatch):
    monkeypatch.setattr(supervision, "FIRST_PAUSE_S", 0.001)


@pytest.mark.parametrize("error", [KeyError("my secret"), asyncio.CancelledError()])
async def test_a_task_that_fails_is_started_again_and_reported_without_its_text(logs, error):
    runs, before = [], supervision.failures["chore"]

    async def chore():
        runs.append(1)
        if len(runs) < 3:
            raise error
        await asyncio.Future()

    task = supervision.supervised("chore", chore)
    await eventually(lambda: len(runs) == 3)
    assert type(error).__name__ in supervision.problems()["task chore"]
    assert [each["task"] for each in logs] == ["chore"] * 2 and "secret" not in str(logs)
    await supervision.stop(task)
    assert (len(runs), supervision.failures["chore"] - before) == (3, 2)
    assert "task chore" not in supervision.problems()


async def test_work_that_nobody_waits_for_reports_its_failure(logs):
    async def errand():
        raise KeyError("my secret")

    await asyncio.wait([supervision.reported("errand", errand())])
    assert [each["task"] for each in logs] == ["errand"] and "secret" not in str(logs)


@pytest.mark.slow
async def test_the_proxys_own_loops_come_back_and_health_names_them(own_proxy, monkeypatch):
    def fails_once(holder, name):
        original = getattr(holder, name)

        def broken(*_):
            setattr(holder, name, original)
            raise RuntimeError

        monkeypatch.setattr(holder, name, broken)

    async def all_named():
        health = await proxy.health()
        # The counts are the whole process's, and so may be an earlier test's.
        return {f"task {name}" for name in names} <= health["problems"].keys() and health

    names = {"policy polling", "notebook writer", "indexer", "compaction", "encoder"}
    monkeypatch.setattr(app, "TRIM_EVERY_S", 1)
    async with own_proxy.running() as proxy:
        upkeep, encoder = proxy.services.notebook.upkeep, proxy.services.models.encoder
        fails_once(app, "return_free_memory")
        fails_once(upkeep.queue._arrived, "clear")
        fails_once(upkeep._load, "lull")
        fails_once(upkeep, "_compact_if_due")
        fails_once(encoder, "_run_process")
        os.kill(encoder.pid, signal.SIGKILL)
        await proxy.chat().say("Name a bird")
        health = await eventually(all_named)
        assert names <= health["task_failures"].keys()
        await eventually(lambda: encoder.starts == 2)
        await proxy.chat().say("Name a fish")
        await proxy.caught_up()
        assert len(await proxy.stored(moments)) == 4
