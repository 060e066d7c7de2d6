"""Spacing out a flood of requests that the index cannot keep up with."""

import asyncio

import pytest

from senter_proxy.notebook.writing import pacing
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.pacing import FAR_BEHIND, LOOK_EVERY, Pacing, backlog_of
from senter_proxy.notebook.writing.recording import record


@pytest.fixture
def waits(monkeypatch):
    """Requests come all at once, and nothing really sleeps."""
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(pacing, "sleep", sleep)
    monkeypatch.setattr(pacing, "monotonic", lambda: 100.0)
    return waits


async def flood(paced, key):
    await asyncio.gather(*(paced.wait_for_turn(key) for _ in range(LOOK_EVERY)))


async def test_only_an_owner_who_is_far_behind_is_spaced_out_and_only_meanwhile(waits):
    backlogs = {"flooder": 2 * FAR_BEHIND, "other": FAR_BEHIND}

    async def backlog(key):
        return backlogs[key]

    paced = Pacing(backlog)
    await flood(paced, "flooder")
    await flood(paced, "other")
    assert waits == [0]
    backlogs["flooder"] = 0
    await flood(paced, "flooder")
    assert waits[:3] == [0, pacing.WIDEST_GAP_S, 2 * pacing.WIDEST_GAP_S]
    assert max(waits) == pacing.LONGEST_WAIT_S
    waits.clear()
    await flood(paced, "flooder")
    assert not waits


def test_the_backlog_is_the_owners_own_and_leaves_out_work_that_has_stopped(db, history):
    own, other = history("One", "Two", "Three"), history("Four", key="b")
    for each in (own, other):
        record(db, Exchange(each, None, "other"))
    assert backlog_of(db, own.owner_key, indexing=True, learning=False) == 3
    assert backlog_of(db, own.owner_key, indexing=False, learning=True) == 2
    assert backlog_of(db, "unknown", indexing=True, learning=True) == 0
