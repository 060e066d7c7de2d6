"""No request fails, and no bill is higher, for the proxy's being there.

SENTER_TEST_SEEDS widens the slow run. With `-s`, each run prints its figures.
"""

import os
from collections import Counter

import pytest

from tests.support.conversations import LOSSES, MOVES, Conversation
from tests.support.providers import ALL, MARK_STYLES

SEEDS = int(os.environ.get("SENTER_TEST_SEEDS", "1"))
SETUPS = [
    (name, options)
    for name in ALL
    for options in ([{"marks": m} for m in MARK_STYLES] if name.startswith("anthropic") else [{}])
]
EVENTS = {"note", "decision", "client's tool", "local answer", "regenerate", "cut"}
EVENTS |= {"streamed", "not streamed"}


def judge(talks, expected):
    events = sum((talk.events for talk in talks), Counter())
    failures = [failure for talk in talks for failure in talk.failures]
    dearer = {t.label: round(t.account.ratio, 3) for t in talks if t.account.ratio > 1.02}
    print(f"\n{len(talks)} conversations: {len(failures)} broken, {len(dearer)} above 1.02")
    for figure in ("ratio", "ratio_with_losses"):
        ratio, label = max((getattr(talk.account, figure), talk.label) for talk in talks)
        print(f"worst {figure.replace('_', ' ')}: {ratio:.3f} ({label})")
    direct = sum(talk.account.direct for talk in talks)
    for part in ("proxied", "added", "lost"):
        print(f"{part}: {sum(getattr(t.account, part) for t in talks) / direct:.3f} of direct")
    print(dict(sorted(events.items())))
    print(*failures, *(f"{label}: {ratio}" for label, ratio in dearer.items()), sep="\n")
    assert not failures
    assert not dearer
    # A provider whose requests were only relayed would pass all of that.
    assert {talk.setup for talk in talks if talk.events["note"]} == {talk.setup for talk in talks}
    assert sorted(expected - set(events)) == []


@pytest.mark.parametrize("wire", ["chat", "responses", "messages"])
@pytest.mark.slow
async def test_nothing_breaks_and_nothing_costs_more(behind, clock, wire):
    talks = []
    for name, options in SETUPS:
        for kind in ("agent", "resumed") if ALL[name]().format == wire else ():
            talks.append(Conversation(await behind(name), clock, name, options, kind, seed=0))
            await talks[-1].play()
    judge(talks, EVENTS | ({"search"} if wire == "chat" else set()))


@pytest.mark.slow
async def test_nothing_breaks_and_nothing_costs_more_across_restarts(own_proxy, before, clock):
    talks = []
    for seed in range(1, SEEDS + 1):
        async with own_proxy.running() as proxy:
            group = [
                Conversation(await before(proxy, name), clock, name, options, kind, seed, 2)
                for name, options in SETUPS
                for kind in MOVES
            ]
            waiting = [talk for talk in group if await talk.play()]
        while waiting:  # one restart serves them all
            async with own_proxy.running():
                waiting = [talk for talk in waiting if await talk.play()]
        talks += group
    judge(talks, EVENTS | {*LOSSES, "search", "edit", "restart", "loss"})
