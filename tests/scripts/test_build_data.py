import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.public_sets import BFCL, NEWS, tau
from tests.support.scripts import output, run
from training.public_data.repositories import REPOSITORIES

SCRIPT = "training/build_data.py"


def rows(data, name):
    return list(map(json.loads, (data / f"{name}.jsonl").read_text().splitlines()))


def labelled(data, split, source):
    found = (row for row in rows(data, f"routing-{split}") if row["source"] == source)
    return [(row["messages"][-1]["content"], row["intent"]) for row in found]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def mirror(checkouts, tmp_path):
    """Serves each stand-in at its pinned commit, and at no other."""
    for each in REPOSITORIES.values():
        shutil.copytree(checkouts / each.folder, tmp_path / "served" / each.name / each.commit)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_labels_become_intents_and_unclear_rows_are_left_out(data):
    assert labelled(data, "dev", "clinc150") == [
        ("hello", "greeting"),
        ("thank you", "thanks"),
        ("what time is it in oslo", "time"),
        ("what is 12 times 12", "calculate"),
        ("why do kettles sing", "other"),
    ]
    assert labelled(data, "train", "slurp") == [
        ("dim the porch lamp", "other"),
        ("who built the first canal", "other"),
    ]
    assert labelled(data, "dev", "slurp") == [("is frost due tonight", "weather")]


def test_a_sentence_in_both_splits_is_kept_for_training_only(data):
    room = "get me a quiet room in leeds"
    assert (room, "other") in labelled(data, "train", "clinc150")
    assert room not in (data / "routing-dev.jsonl").read_text().lower()


def test_a_dialogue_gives_clear_turns_with_the_exchange_before(data):
    turns = [("Friday, please.", "other"), ("Thanks a lot.", "closing")]
    assert labelled(data, "train", "sgd") == [*turns, ("No, that is all.", "closing")] * 2
    assert next(row for row in rows(data, "routing-dev") if row["source"] == "sgd")["messages"] == [
        {"role": "user", "content": "I need a cabin."},
        {"role": "assistant", "content": "For which day is the cabin?"},
        {"role": "user", "content": "Friday, please."},
    ]


def test_weather_rows_keep_their_slots(data):
    assert [row for row in rows(data, "routing-train") if "slots" in row] == [
        {
            "source": "snips",
            "intent": "weather",
            "messages": [{"role": "user", "content": "What is the weather in Malmö tomorrow"}],
            "slots": {"city": "Malmö", "timeRange": "tomorrow"},
        }
    ]


@pytest.mark.parametrize(
    ("split", "source", "prompts"),
    [
        ("train", "self_instruct", ["Name a mood.", "Sort these.\nb, a"]),
        ("train", "gsm8k", ["Ada has 9 pears. She eats 2. How many are left?"]),
        ("train", "arena_hard", ["Write a lock-free queue in Zig."]),
        ("dev", "arena_hard", ["Prove that my queue cannot starve a reader."]),
        ("dev", "mt_bench", ["Write an ode to fog."]),
    ],
)
def test_hard_prompts_need_the_upstream(data, split, source, prompts):
    assert labelled(data, split, source) == [(prompt, "other") for prompt in prompts]


def test_word_problems_are_shared_between_the_splits(checkouts, tmp_path):
    lines = (json.dumps({"question": f"Halve {number}."}) for number in range(450))
    (checkouts / "grade-school-math/grade_school_math/data/test.jsonl").write_text("\n".join(lines))
    output(SCRIPT, tmp_path / "out", "--checkouts", checkouts)
    for split, numbers in (("train", range(200)), ("dev", range(200, 400))):
        assert labelled(tmp_path / "out", split, "gsm8k") == [
            (f"Halve {number}.", "other") for number in numbers
        ]


def test_a_long_chat_is_in_order_and_its_evidence_indexes_it(data):
    [chat] = rows(data, "long-chats")
    said = [message["content"] for message in chat["messages"] if message["role"] == "user"]
    assert said.pop(2) == f"Ines: {NEWS[2]} [picture: a thin dog on a sofa]"
    assert said == [f"Ines: {news}" for news in NEWS[:2] + NEWS[3:]]
    assert [(each["answer"], each["evidence"]) for each in chat["questions"]] == [
        ("Biscuit", [4]),
        ("1", [18]),
    ]


def test_each_person_gets_their_own_questions_and_answers(data):
    customer, finance = rows(data, "recall")
    assert customer["conversations"] == [["I live in Cork.", "My kettle leaks."]]
    assert customer["questions"] == [{"question": "Where do I live?", "answers": ["Cork"]}]
    assert finance["questions"] == [{"question": "What is my fund called?", "answers": ["Heron"]}]


def test_agent_sessions_are_each_task_s_first_trial_unchanged(data):
    assert rows(data, "agent-sessions") == [
        {"id": f"airline-{task}", "messages": tau(task, 0)["traj"]} for task in (0, 1)
    ]


def test_fetching_gives_the_same_bytes_as_checkouts(data, mirror, tmp_path):
    output(SCRIPT, tmp_path / "out", "--host", mirror)
    assert contents(tmp_path / "out") == contents(data)


def test_a_failed_fetch_names_the_file_and_the_cause(mirror, tmp_path):
    shutil.rmtree(tmp_path / "served/openai")
    ran = run(SCRIPT, tmp_path / "out", "--host", mirror)
    assert ran.returncode == 1
    assert f"error: cannot fetch {mirror}/openai/" in ran.stderr and "404" in ran.stderr


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("tau-bench", None, "tau-bench is missing: clone sierra-research/tau-bench there"),
        ("locomo/data", None, "locomo10.json: No such file or directory; is the checkout at"),
        ("oos-eval/data/data_full.json", "<html>", "data/data_full.json: Invalid JSON"),
        ("slurp/dataset/slurp/devel.jsonl", "", "it gave no rows"),
        (
            "arena-hard-auto/data/arena-hard-v0.1/question.jsonl",
            '{"prompt": "a"}\n{"turns": []}',
            "question.jsonl, line 2: prompt: Field required",
        ),
        (f"{BFCL}/possible_answer/BFCL_v4_memory.json", "", "memory_0-customer-0 has no answer"),
    ],
)
def test_a_bad_source_is_named_and_nothing_is_written(checkouts, tmp_path, path, content, cause):
    if content is None:
        shutil.rmtree(checkouts / path)
    else:
        (checkouts / path).write_text(content)
    ran = run(SCRIPT, tmp_path / "out", "--checkouts", checkouts)
    assert ran.returncode == 1
    assert ran.stderr.startswith("error: ") and cause in ran.stderr
    assert not (tmp_path / "out").exists()
