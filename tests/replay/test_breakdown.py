"""Where the money went, as replay, `report` and the dashboard's API show it."""

import json
import time

import pytest

from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources
from senter_proxy.replay.readers import read_sessions
from senter_proxy.replay.replayer import replaying
from senter_proxy.replay.report import of_log, of_replay
from senter_proxy.replay.tables import tables_of
from senter_proxy.replay.views import print_report, write_page
from senter_proxy.server.admin.traffic import GRAIN_S, Traffic
from tests.support.billing import filler
from tests.support.proxy import assistant, system, user

PRICE = {"input": 3.0, "cached_input": 0.3, "output": 15.0}
SIDE = {"prompt": 10_000, "cached": 0, "output": 100, "written": 0}
BEFORE_BILLS = {
    "id": "0123456789abcdef",
    "route": "escalate",
    "intent": "other",
    "reason": "needs-upstream",
    "status": 200,
    "decide_ms": 1.0,
    "ms": 900.0,
    "spend": {"price": PRICE, "original": SIDE, "proxied": SIDE | {"prompt": 4000}, "memory": 0},
}


def recording(usages):
    """The last request comes after a long pause."""
    messages = [system(filler("rules", 150))]
    for turn, (seconds, usage) in enumerate(zip((0, 30, 9000), usages, strict=True)):
        messages = [*messages, user(f"Write a poem about day {turn}")]
        reply = assistant(filler(turn))
        line = {"senter_recording": 1, "time": 1.7e9 + seconds, "owner": "ann", "status": 200}
        line |= {"headers": {}, "upstream": "http://127.0.0.1:9/v1"}
        request = {"model": "m", "messages": messages}
        yield json.dumps(line | {"request": request, "reply": reply, "usage": usage})
        messages = [*messages, reply]


def used(prompt, cached):
    details = {"cached_tokens": cached}
    return {"prompt_tokens": prompt, "completion_tokens": 50, "prompt_tokens_details": details}


@pytest.fixture(scope="module")
async def replayed(_proxy, tmp_path_factory):
    """One conversation as the provider reported it, and another owner's with no usage."""
    _proxy.reset()
    reported = recording([used(3000, 0), used(3100, 2944), used(3200, 0)])
    silent = (line.replace('"ann"', '"bob"') for line in recording([None] * 3))
    file = tmp_path_factory.mktemp("recorded") / "<b>.jsonl"
    file.write_text("\n".join([*reported, *silent]))
    async with replaying(Sources(_proxy.home).load()) as replayer:
        steps = [await replayer.step(each) for each in read_sessions(file).requests]
    return {
        "ann": of_replay([step for step in steps if step.request.usage], []),
        "bob": of_replay([step for step in steps if not step.request.usage], []),
    }


def test_what_was_paid_follows_the_recorded_usage(replayed):
    paid = replayed["ann"]["bills"]["paid"]
    assert paid["total"] == pytest.approx((6356 * 3 + 2944 * 0.3 + 150 * 15) / 1e6, abs=1e-6)
    assert paid["reported"] == paid["requests"] == 3
    miss = {"cause": "pause", "tokens": 3100, "cost": pytest.approx(3100 * 2.7 / 1e6)}
    assert paid["causes"] == [miss | {"misses": 1}]
    request = f"{replayed['ann']['turns'][2]['session']} #3"
    assert paid["misses"] == [miss | {"time": 1.7e9 + 9000, "request": request}]


def test_with_no_usage_what_was_paid_is_the_estimate_for_no_proxy(replayed):
    bills = replayed["bob"]["bills"]
    assert bills["paid"]["parts"] == bills["no_proxy"]["parts"]
    assert [each["cause"] for each in bills["paid"]["misses"]] == ["pause"]
    assert bills["paid"]["reported"] == 0


def test_the_parts_add_up_to_each_bill_as_it_is_shown(replayed):
    report = replayed["ann"]
    for name, bill in report["bills"].items():
        total = report["cost"]["with_cache"].get(name, bill["total"])
        assert sum(bill["parts"].values()) == pytest.approx(total, abs=1.1e-6)
    (table,) = (each for each in tables_of(report) if each.title == "Where the money went")
    for *parts, total in list(zip(*table.rows, strict=True))[1:]:
        assert sum(float(part[1:]) for part in parts) == pytest.approx(float(total[1:]))


def test_the_terminal_and_the_page_name_the_miss(replayed, tmp_path, capsys):
    print_report(replayed["ann"])
    write_page(replayed["ann"], tmp_path / "r.html")
    for shown in (capsys.readouterr().out, (tmp_path / "r.html").read_text()):
        assert shown.count("a pause") == 2 and "for 3 of 3 requests" in shown
    assert "<b>" not in shown


def test_a_log_from_before_bills_were_split_still_adds_up(tmp_path):
    home, now = Home(tmp_path), time.time()
    bill = {"parts": {"history": 0.5}, "miss": {"cause": "mark", "tokens": 9000, "cost": 0.4}}
    bills = dict.fromkeys(("paid", "no_proxy", "proxy"), bill)
    spent = {"price": PRICE, "original": {}, "proxied": {"prompt": 1000}}
    records = [
        BEFORE_BILLS,
        BEFORE_BILLS | {"route": "pass", "shadow": {"route": "escalate"}},
        {"writer": "main", "spend": spent},
        *[BEFORE_BILLS | {"spend": BEFORE_BILLS["spend"] | {"bills": bills}}] * 7,
    ]
    home.decision_log.write_text("".join(json.dumps({"time": now} | r) + "\n" for r in records))
    reported = of_log(home, since=0)["bills"]["paid"]
    shown = Traffic(home).overview(int(now) // GRAIN_S * GRAIN_S, GRAIN_S, 1)["paid"]
    parts = {part: cost for part, cost in reported["parts"].items() if cost}
    assert parts == {"history": 3.5, "output": 0.003, "other": 0.012 + 0.03 + 0.003}
    assert len(reported["misses"]) == 7
    assert shown == reported | {"misses": reported["misses"][:5]}
