"""Logs that Claude Code, Codex and pi wrote; tests/real_clients/write_logs.py has the script."""

import json

import pytest

from senter_proxy.replay.readers import read_sessions
from tests.support.logs import LOGS, read_lines

CLAUDE_CODE, CODEX, PI = (
    min((LOGS / name).glob(pattern))
    for name, pattern in (
        ("claude-code", "*/*.jsonl"),
        ("codex", "**/*.jsonl"),
        ("pi", "*/*.jsonl"),
    )
)
MAIN_LOGS = pytest.mark.parametrize("log", [CLAUDE_CODE, CODEX, PI], ids=["claude", "codex", "pi"])


def lines_of(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def by_reply(reading):
    return {request.reply["content"]: request for request in reading.requests}


def sent(request):
    return json.dumps(request.body)


def kinds(message):
    return [block["type"] for block in message["content"]]


def bills(reading):
    return [request.billed for request in reading.requests]


@pytest.mark.parametrize(
    ("agent", "replies"),
    [
        ("claude-code", "I will look.|Done.||Nine.|The helper says nine.|Wren.|Perch.|Alder."),
        ("codex", "I will look.|Done.|||Nine.|Nine.|The parcel is in locker 4417.|Alder."),
        ("pi", "I will look.|Done.|Wren.|Perch.|Alder."),
    ],
)
def test_each_billed_call_is_one_request_of_one_owner(agent, replies):
    reading = read_sessions(LOGS / agent)
    assert sorted(r.reply["content"] for r in reading.requests) == sorted(replies.split("|"))
    assert (reading.problems, len({r.owner for r in reading.requests})) == ([], 1)
    first, second = reading.requests[:2]
    assert 0 < second.time - first.time < 60
    assert second.billed.cached == pytest.approx(first.billed.prompt, rel=0.02)
    assert "locker 4417" in sent(second) and "locker 4417" not in sent(first)


@MAIN_LOGS
def test_a_compaction_replaces_the_history(log):
    requests = by_reply(read_sessions(log))
    before, after = requests["Done."], requests["Alder."]
    assert before.stretch != after.stretch
    assert "I will look." in sent(before) and "I will look." not in sent(after)


@pytest.mark.parametrize("log", [CLAUDE_CODE, PI])
def test_a_rewound_turn_was_billed_and_is_not_sent_again(log):
    requests = by_reply(read_sessions(log))
    assert "Name a bird." in sent(requests["Wren."])
    assert "Name a bird." not in sent(requests["Perch."])
    assert "Perch." in sent(requests["Alder."])  # which the compaction kept


@MAIN_LOGS
def test_a_copy_of_a_session_is_not_billed_again(log, tmp_path):
    once = read_lines(tmp_path, lines_of(log), "first.jsonl")
    read_lines(tmp_path, lines_of(log), "resumed.jsonl")
    both = read_sessions(tmp_path)
    assert (bills(both), both.asides) == (bills(once), once.asides)


@MAIN_LOGS
def test_bad_lines_are_named_and_the_history_goes_on_past_them(log, tmp_path):
    lines = lines_of(log)
    whole = read_lines(tmp_path, lines)
    at = next(n for n, line in enumerate(lines) if "4417" in json.dumps(line))
    lines[at : at + 1] = ["{oops", lines[at] | {"message": 3, "payload": 3}]
    reading = read_lines(tmp_path, lines)
    assert sorted(int(each.split(":")[1]) for each in reading.problems) == [at + 1, at + 2]
    assert bills(reading) == bills(whole)
    assert "Read the note." in sent(by_reply(reading)["Done."])


def test_claude_codes_reply_of_four_lines_is_one_message_with_both_results():
    request = by_reply(read_sessions(CLAUDE_CODE))["Done."]
    _, reply, results = request.body["messages"]
    assert kinds(reply) == ["thinking", "text", "tool_use", "tool_use"]
    assert kinds(results) == ["tool_result", "tool_result"]
    assert request.body["thinking"]["type"] == "adaptive"


@pytest.mark.parametrize(("log", "lifetime"), [(CLAUDE_CODE, {"ttl": "1h"}), (PI, {})])
def test_marks_are_where_the_agent_puts_them_and_as_long_as_it_was_billed_for(log, lifetime):
    request = by_reply(read_sessions(log))["Done."]
    marked = request.body["system"][-1], request.body["messages"][-1]["content"][-1]
    assert [each["cache_control"] for each in marked] == [{"type": "ephemeral"} | lifetime] * 2
    assert sent(request).count("cache_control") == 2


def test_an_agent_that_cached_nothing_gets_no_marks(tmp_path):
    lines = lines_of(PI)
    for line in lines:
        if used := line.get("message", {}).get("usage"):
            used |= {"input": 2000, "cacheRead": 0, "cacheWrite": 0}
    requests = read_lines(tmp_path, lines).requests
    assert ["cache_control" in sent(each) for each in requests] == [False] * 5


def test_claude_codes_sub_agents_come_with_its_log_or_inside_it(tmp_path):
    (helper,) = CLAUDE_CODE.with_suffix("").glob("subagents/*.jsonl")
    apart = read_sessions(CLAUDE_CODE)
    inside = read_lines(tmp_path, lines_of(CLAUDE_CODE) + lines_of(helper))
    assert [each.body for each in inside.requests] == [each.body for each in apart.requests]
    task = sent(by_reply(apart)["Nine."])
    assert "Count the lockers." in task and "Read the note." not in task


def test_an_error_that_claude_code_shows_as_a_reply_is_no_call(tmp_path):
    lines = lines_of(CLAUDE_CODE)
    last = [line for line in lines if line["type"] == "assistant"][-1]
    error = {"id": "error", "model": "<synthetic>", "content": "API Error: 529"}
    lines.append(last | {"uuid": "error", "parentUuid": last["uuid"], "message": error})
    reading = read_lines(tmp_path, lines)
    assert (reading.requests[-1].reply["content"], reading.problems) == ("Alder.", [])


def test_codexs_sub_agent_inherits_the_history_and_its_chores_are_labelled():
    requests = read_sessions(LOGS / "codex").requests
    labels = [tuple(json.loads(r.headers["x-codex-turn-metadata"]).values()) for r in requests]
    assert labels.count(("turn", "user")) == 6 and ("compaction", "user") in labels
    assert "Read the note." in sent(requests[labels.index(("turn", "subagent"))])


def item(**payload):
    return {"timestamp": "2026-01-01T09:00:00Z", "type": "response_item", "payload": payload}


def said(role, text):
    return item(type="message", role=role, content=[{"type": "input_text", "text": text}])


def event(kind, **fields):
    return item(type=kind, **fields) | {"type": "event_msg"}


def count(tokens):
    used = {"input_tokens": tokens}
    return event("token_count", info={"last_token_usage": used, "total_token_usage": used})


def test_codexs_count_may_come_before_its_reply_and_again_after_it(tmp_path):
    lines = [said("user", "One"), count(10), said("assistant", "1"), count(10)]
    lines += [said("user", "Two"), count(20), said("assistant", "2")]
    requests = read_lines(tmp_path, lines).requests
    assert [(r.reply["content"], r.billed.prompt) for r in requests] == [("1", 10), ("2", 20)]


def test_a_turn_that_codex_rolled_back_is_not_sent_again(tmp_path):
    lines = [said("user", "One"), said("assistant", "1"), said("user", "Two")]
    lines += [said("assistant", "2"), event("thread_rolled_back", num_turns=1)]
    last = read_lines(tmp_path, [*lines, said("user", "Three"), said("assistant", "3")]).requests[
        -1
    ]
    assert [each["content"][0]["text"] for each in last.body["input"]] == ["One", "1", "Three"]


def test_pis_summaries_were_billed_and_have_no_request():
    assert len(read_sessions(PI).asides) == 3


def test_pis_first_format_with_another_provider_is_read_as_chat(tmp_path):
    def entry(role, text, **more):
        message = {"role": role, "content": [{"type": "text", "text": text}], "model": "m"} | more
        return {"type": "message", "message": message}

    lines = [{"type": "session", "cwd": "/"}, entry("user", "One"), entry("assistant", "1")]
    lines += [entry("user", "Two"), entry("assistant", "", stopReason="error")]
    lines += [{"type": "compaction", "summary": "So far", "firstKeptEntryIndex": 3}]
    lines += [entry("assistant", "2")]
    dated = [line | {"timestamp": 1.7e9 + number} for number, line in enumerate(lines)]
    _, last = read_lines(tmp_path, dated).requests
    texts = [each["content"] for each in last.body["messages"]]
    assert (last.format, texts[1:]) == ("chat", ["Two"])
    assert texts[0].endswith("summary:\n\n<summary>\nSo far\n</summary>")


def test_pis_edits_of_the_context_hold_from_then_on(tmp_path):
    lines = lines_of(PI)
    at = next(n for n, line in enumerate(lines) if "Name a bird." in json.dumps(line))
    result = next(line for line in lines if line.get("message", {}).get("role") == "toolResult")
    edit = {"type": "context_edit", "id": "edit", "targetId": result["id"], "replacement": "Gone"}
    edit |= {key: lines[at][key] for key in ("parentId", "timestamp")}
    lines[at : at + 1] = [edit, lines[at] | {"parentId": "edit"}]
    requests = by_reply(read_lines(tmp_path, lines))
    assert ["4417" in sent(requests[reply]) for reply in ("Done.", "Wren.")] == [True, False]


def test_logs_of_several_agents_may_be_joined_in_one_file(tmp_path):
    logs = [next((LOGS / agent).rglob("*.jsonl")) for agent in ("pi", "codex")]
    (joined := tmp_path / "all.jsonl").write_bytes(b"".join(each.read_bytes() for each in logs))
    apart = sum(len(read_sessions(each).requests) for each in logs)
    assert len(read_sessions(joined).requests) == apart
