import json
import subprocess
from pathlib import Path

import pytest

from senter_proxy.replay.readers import read_sessions
from tests.support.command import COMMAND, invoke, run
from tests.support.proxy import dialogue

TWENTY_TURNS = Path(__file__).parents[2] / "benchmarks/sessions/twenty-turns.jsonl"
CHAT = dialogue("hi", "Hello.", "Name a bird", "Wren.")


def node(parent, role, text, time):
    message = {"author": {"role": role}, "content": {"parts": [text]}, "create_time": time}
    return {"parent": parent, "message": message}


SHAREGPT = {
    "conversations": [
        {"from": {"user": "human", "assistant": "gpt"}[m["role"]], "value": m["content"]}
        for m in CHAT
    ]
}
CHATGPT = {
    "current_node": "4",
    "mapping": {
        "0": {"parent": None, "message": None},
        "edited-away": node("2", "user", "Name a fish", 9),
    }
    | {str(n): node(str(n - 1), m["role"], m["content"], 1e9 + n) for n, m in enumerate(CHAT, 1)},
}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"messages": CHAT}),
        "\ufeff" + json.dumps({"messages": CHAT}) + "\r\n\r\n",
        json.dumps([SHAREGPT], indent=2),
        json.dumps(SHAREGPT) + "\n",
        json.dumps([CHATGPT]),
    ],
    ids=range(5),
)
def test_every_format_gives_the_same_requests(tmp_path, content):
    (tmp_path / "s.json").write_text(content)
    reading = read_sessions(tmp_path)
    assert [(r.body["messages"], r.reply) for r in reading.requests] == [
        (CHAT[:1], CHAT[1]),
        (CHAT[:3], CHAT[3]),
    ]
    assert reading.problems == []


def test_a_bad_line_is_reported_by_number_and_the_rest_is_read(tmp_path):
    good = json.dumps({"messages": CHAT}).encode()
    (tmp_path / "s.jsonl").write_bytes(
        b"\n".join([good, b"{oops", b'{"messages": 3}', b"\xff", good])
    )
    reading = read_sessions(tmp_path / "s.jsonl")
    assert [problem.split(":")[1] for problem in reading.problems] == ["2", "3", "4"]
    assert len(reading.requests) == 4


@pytest.mark.slow
async def test_the_twenty_turn_session_with_a_comparison_a_page_and_a_threshold(
    own_proxy, tmp_path
):
    other = tmp_path / "other.yaml"
    other.write_text(
        own_proxy.home.policies.read_text() + "escalation: {rules: [{name: <b>, match: goodbye}]}"
    )
    ran = await run(
        *("replay", TWENTY_TURNS, "--home", own_proxy.home.path, "--json", "--compare", other),
        *("--html", tmp_path / "r.html", "--max-changes", 0),
    )
    report, page = json.loads(ran.out), (tmp_path / "r.html").read_text()
    assert (report["upstream_calls_avoided"], report["routes"]["recall"]) == (17, 5)
    assert all(each["answer"] and each["recorded"] for each in report["local_answers"])
    assert "escalate (<b>)" in [each["after"] for each in report["comparison"]["changes"]]
    assert (ran.status, "--max-changes is 0" in ran.err) == (1, True)
    assert "<svg" in page and "<b>" not in page and "src=" not in page
    assert not own_proxy.home.notebook.exists()


@pytest.mark.slow
def test_the_page_is_written_when_nobody_reads_the_output(own_proxy, tmp_path):
    page = tmp_path / "r.html"
    replay = ("replay", TWENTY_TURNS, "--home", own_proxy.home.path, "--html", page)
    with subprocess.Popen([*COMMAND, *replay], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert "<svg" in page.read_text()


@pytest.mark.slow
async def test_a_shadow_recording_replays_to_the_figures_that_its_log_reports(
    own_proxy, upstream, tmp_path
):
    own_proxy.configure(mode="shadow")
    recording, home = tmp_path / "r.jsonl", ("--home", own_proxy.home.path)
    async with own_proxy.running(record=recording) as proxy:
        chat = proxy.chat()
        for words in ("hi", "what is 6 * 7", "best way to back up photos? Token: ghp_" + "a1" * 18):
            await chat.say(words, stream=words == "hi")
    assert not own_proxy.home.notebook.exists()
    assert own_proxy.key not in recording.read_text() and "a1a1" not in recording.read_text()

    logged = json.loads((await invoke("report", "--json", *home)).out)
    assert "would have been answered" in (await invoke("report", *home)).out
    upstream.reset()
    replayed = json.loads((await run("replay", recording, "--json", "--live", *home)).out)
    assert logged["routes"] == replayed["routes"] == {"trivial": 1, "plugin": 1, "escalate": 1}
    assert logged["tokens"]["output"] == replayed["tokens"]["output"]
    assert [bool(each.handoffs) for each in upstream.received] == [False, True]
    assert [each["rewritten"] for each in replayed["live"]] == [upstream.DEFAULT]
