"""The decision log's limits, and the dashboard's reading of it as it changes."""

import json
import time as clock

import pytest

from senter_proxy.policy.home import Home
from senter_proxy.replay.decision_log import log_files
from senter_proxy.replay.report import of_log
from senter_proxy.server.admin.traffic import Traffic
from senter_proxy.server.telemetry.decision_file import DecisionFile
from tests.support.proxy import eventually

DECISION = {"route": "trivial", "intent": "thanks", "reason": "pattern", "status": 200}


def record(time):
    return {"time": time, "id": f"r{time}", "ms": 2.0, "decide_ms": 1.0} | DECISION


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


@pytest.fixture
def file(home):
    opened = DecisionFile(home)
    yield opened
    opened.close()


def test_it_stays_within_its_size_and_a_reader_follows_each_rotation(home, file):
    traffic = Traffic(home)
    for time in range(100):
        file.append(record(time), max_bytes=4000)
        counted = traffic.overview(0, 300, 1)["acted"]["requests"]
        assert (traffic.newest()[0]["time"], counted) == (time, of_log(home, 0)["requests"])
    assert 3000 < sum(path.stat().st_size for path in log_files(home)) <= 4000


def test_old_records_go_and_younger_ones_in_the_same_file_stay(home, file):
    traffic = Traffic(home)
    for time in range(20):
        file.append(record(time), max_bytes=4000)
    for limit in (3, 9, 19, 20):
        file.erase_before(limit)
        assert [each["time"] for each in reversed(traffic.newest())] == list(range(limit, 20))
    file.append(record(21), max_bytes=4000)
    assert list(home.path.iterdir()) == [home.decision_log]


def test_damaged_lines_are_passed_over(home):
    lines = [record(1), {"time": 2}, [], record(3) | {"ms": "slow"}, record(4)]
    home.decision_log.write_text("\n".join(map(json.dumps, lines)) + '\n{"time": 5, "id')
    assert [each["time"] for each in Traffic(home).newest()] == [4, 1]


def test_old_records_are_skipped_but_for_the_newest_few(home, file, monkeypatch):
    monkeypatch.setattr("senter_proxy.server.admin.traffic.TAIL_BYTES", 1)
    for time in (1, clock.time(), 2, 3):
        file.append(record(time), max_bytes=10**6)
    assert [each["time"] > 3 for each in Traffic(home).newest()] == [False, True]


async def test_the_running_proxy_applies_the_retention_limit(own_proxy):
    own_proxy.configure(mode="off")
    own_proxy.home.decision_log.write_text(json.dumps(record(1)) + "\n")
    async with own_proxy.running():
        await eventually(lambda: not log_files(own_proxy.home))
    assert own_proxy.files_holding("thanks") == []
