"""Replaying agents' logs: the modelled bill beside the logged one, and finding the logs."""

import json
import os
import pty
import shutil

import pytest
from sqlalchemy import select

from senter_proxy.cli.replay import _chosen
from senter_proxy.notebook.store.tables import moments, passages
from senter_proxy.replay.logged_bill import beside_the_log, in_words
from senter_proxy.replay.readers import read_sessions
from senter_proxy.replay.replayer import replaying
from senter_proxy.replay.report import of_replay
from tests.support.command import invoke
from tests.support.logs import LOGS, billed_session

EMBEDDED = select(moments.c.role).where(
    moments.c.id == passages.c.moment_id, passages.c.vector.is_not(None)
)
VARIABLES = (
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "PI_CODING_AGENT_DIR",
    "PI_CODING_AGENT_SESSION_DIR",
)


@pytest.mark.slow
async def test_the_modelled_bill_is_near_the_logged_one(settings, tmp_path):
    folder = shutil.copytree(LOGS, tmp_path / "logs")
    rows = {"warm": {}, "paused": {"pauses": [3]}, "missed": {"misses": [3]}}
    rows = {name: billed_session(**how) for name, how in rows.items()}
    # The bill is modelled: a hit that the provider's rules do not promise is not believed.
    rows["lucky"] = rows["paused"] | {"usage": rows["warm"]["usage"]}
    for name, row in rows.items():
        (folder / f"{name}.json").write_text(json.dumps(row))
    reading = read_sessions(folder)
    before = repr(reading)
    async with replaying(settings) as replayer:
        steps = [step async for step in replayer.steps(reading.requests)]
        await replayer.services.notebook.caught_up()
        embedded = await replayer.services.notebook.store.read(lambda db: set(db.scalars(EMBEDDED)))
    assert not embedded & {"assistant", "tool"}
    assert repr(reading) == before  # so another policy can be given the same requests

    report = of_replay(steps, [])
    for side in ("no_proxy", "proxy"):
        total = report["cost"]["with_cache"][side]
        assert sum(report["bills"][side]["parts"].values()) == pytest.approx(total, rel=0.001)
    logged = beside_the_log(steps, reading.asides)
    ratios = {each["session"].partition(".")[0]: each["ratio"] for each in logged["sessions"]}
    assert ratios.pop("lucky") > 1.3
    assert ratios == pytest.approx(dict.fromkeys(ratios, 1), abs=0.15)
    assert [ratios[name] for name in ("warm", "paused", "missed")] == pytest.approx([1] * 3, 0.01)
    assert len(ratios) == 8 and logged["requests"] == len(steps)
    assert [step.request.owner for step in steps if step.unexplained] == ["missed.json:1"]
    bills, misses, left_out = in_words(logged)
    assert f"${logged['cost']:.2f}" in bills and "$0.07" in misses and "(3, of" in left_out


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return tmp_path


async def test_with_no_file_and_no_log_it_says_where_it_looked(home):
    ran = await invoke("replay")
    assert ran.status == 2 and f"{home}/.codex/sessions" in ran.err


async def test_with_no_file_it_lists_a_command_for_each_agent(home, monkeypatch):
    shutil.copytree(LOGS / "claude-code", home / ".claude/projects")
    shutil.copytree(LOGS / "pi", home / ".pi/agent/sessions")
    shutil.copytree(LOGS / "codex", home / "my codex/sessions")
    monkeypatch.setenv("CODEX_HOME", str(home / "my codex"))
    ran = await invoke("replay")
    agents = [line.partition(":")[0] for line in ran.out.splitlines()[::2]]
    assert (ran.status, agents) == (0, ["# Claude Code", "# Codex", "# Codex", "# pi"])
    assert f"senter-proxy replay '{home}/my codex/sessions'\n" in ran.out
    assert (await invoke("replay", "--max-cost-ratio", 1)).status == 2


def test_on_a_terminal_it_asks_until_it_has_a_number(home, monkeypatch):
    sessions = shutil.copytree(LOGS / "codex", home / ".codex/sessions")
    keyboard, terminal = pty.openpty()
    with (
        os.fdopen(terminal) as typed,
        os.fdopen(os.dup(terminal), "w") as shown,
        monkeypatch.context() as on,
    ):
        on.setattr("sys.stdin", typed)
        on.setattr("sys.stderr", shown)
        os.write(keyboard, b"7\n2\n")
        assert _chosen(needs_one=False) == sessions
    os.close(keyboard)


@pytest.mark.slow
async def test_replay_foresees_what_pointers_save(tmp_path):
    listing = "\n".join(f"def step_{n}(): return work({n})" for n in range(200))
    messages = [{"role": "user", "content": "Refactor the steps"}]
    for n in range(6):
        call = {"id": f"c{n}", "type": "function", "function": {"name": "cat", "arguments": "{}"}}
        messages.append({"role": "assistant", "content": "", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{n}", "content": listing})
    messages.append({"role": "assistant", "content": "Done."})
    row = {"messages": messages, "tools": [{"type": "function", "function": {"name": "cat"}}]}
    (log := tmp_path / "log.json").write_text(json.dumps(row))
    (other := tmp_path / "other.yaml").write_text("handoff: {repeats: pointer}")
    shown = await invoke("replay", log, "--json", "--compare", other, "--home", tmp_path)
    report = json.loads(shown.out)
    before, after = (each["cost"]["with_cache"]["proxy"] for each in (report, report["comparison"]))
    assert 0 < report["pointers_would_save"] == pytest.approx(before - after, rel=0.1)
