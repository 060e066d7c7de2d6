"""Recordings that an editor or another program has saved again."""

import json

import pytest

from senter_proxy.replay.readers import read_sessions
from tests.support.proxy import assistant, user

LINE = {
    "senter_recording": 1,
    "time": 1_700_000_000,
    "owner": "abc",
    "upstream": "http://127.0.0.1/v1",
    "headers": {},
    "request": {"messages": [user("hi")]},
    "reply": assistant("Hello."),
    "usage": {"prompt_tokens": 9, "completion_tokens": 2, "cost": 0.5},
}
IN_A_SESSION = {"headers": {"x-senter-session": "s1"}}


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        texts = (line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / "recording.jsonl").write_text("\n".join(texts))
        return read_sessions(tmp_path / "recording.jsonl")

    return read


@pytest.mark.parametrize("spelled", [str, float])
def test_numbers_saved_as_text_or_with_a_point_are_the_same_numbers(read, spelled):
    numbers = {name: spelled(LINE[name]) for name in ("senter_recording", "time")}
    usage = LINE["usage"] | {"prompt_tokens": spelled(9), "completion_tokens": spelled(2)}
    assert repr(read(LINE | numbers | {"usage": usage})) == repr(read(LINE))
    assert read(LINE).requests[0].usage == LINE["usage"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("```json", "a Markdown fence"),
        ("// checked", "a comment"),
        ({"messages": [user("hi"), {"role": "Assistant "}]}, "the role 'Assistant ' is none of"),
        (LINE | {"usage": {"completion_tokens": ["x"]}}, "whole numbers of tokens"),
        (LINE | {"usage": {"prompt_tokens_details": -1}}, "whole numbers of tokens"),
        (LINE | {"time": 10**400}, "a time must be"),
        (LINE | IN_A_SESSION | {"format": "telegrams"}, "a newer senter-proxy"),
        (LINE | IN_A_SESSION | {"request": None}, "`request` must be an object"),
    ],
    ids=range(8),
)
def test_a_bad_line_is_skipped_with_its_number_and_cause(read, line, cause):
    reading = read(LINE, line)
    (problem,) = reading.problems
    assert "recording.jsonl:2: " in problem
    assert cause in problem
    assert len(reading.requests) == 1


def test_half_an_emoji_in_a_sessions_name_can_be_printed(read):
    (request,) = read(LINE | {"request": {"messages": [user("hi \ud83c")]}}).requests
    assert request.session.endswith("hi \ufffd")


def test_a_folders_files_are_found_whatever_the_case_of_their_extension(tmp_path):
    (tmp_path / "MONDAY.JSONL").write_text(json.dumps(LINE))
    assert len(read_sessions(tmp_path).requests) == 1
