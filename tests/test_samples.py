"""A policy, a recording and a decision log of each version. The notebook has samples of its own."""

import shutil
from pathlib import Path

import pytest

from senter_proxy import __version__
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources
from senter_proxy.replay.readers import read_sessions
from senter_proxy.replay.report import of_log
from senter_proxy.server.admin.traffic import Traffic

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture(params=sorted({__version__, *(each.name for each in SAMPLES.iterdir())}))
def home(request, tmp_path):
    return Home(shutil.copytree(SAMPLES / request.param, tmp_path / "home"))


def test_its_policy_loads(home):
    assert Sources(home).load().policy.running_mode.acts


def test_its_recording_is_read_whole(home):
    reading = read_sessions(file := home.path / "recording.jsonl")
    assert (len(reading.requests), reading.problems) == (file.read_text().count("\n"), [])
    assert "17.5% of 240 = 42" in [each.reply["content"] for each in reading.requests if each.reply]


def test_its_log_is_reported_and_listed_whole(home):
    report, lines = of_log(home, since=0), home.decision_log.read_text().count("\n")
    assert (report["requests"], len(Traffic(home).newest()), report["problems"]) == (
        lines,
        lines,
        [],
    )
    assert report["routes"]["plugin"] == 1 and report["cost"]["with_cache"]["proxy"] > 0
