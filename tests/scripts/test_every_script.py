"""Each training and benchmark script runs on a few rows. The figures' sizes are not judged."""

import gzip
import json
import re
import shutil
from functools import partial

import numpy as np
import pytest

from senter_proxy.answers.plugins.places import TABLE as PLACES
from senter_proxy.models import heads, sketch
from senter_proxy.models.understanding import hints, lasting
from tests.support.logs import billed_session
from tests.support.scripts import ROOT, output, run

COVERED = {
    "training/build_data.py",  # makes the `data` fixture
    "benchmarks/contenders.py",  # overhead.py starts it, as the upstream and as the bare relay
    "training/train_adapters.py",  # not run: it needs torch, a download of some gigabytes
}
NUMBER = r"-?\d[\d.,]*"


def runs(path):
    """Gives the test a `script` to call, and counts that script as covered."""
    COVERED.add(path)
    given = pytest.mark.parametrize("script", [partial(output, path)], ids=[path])
    return lambda test: pytest.mark.scripts(given(test))


def assert_prints(printed, *lines):
    """In a line, # stands for any number, and a space for any spacing."""
    for line in lines:
        pattern = r"\s+".join(NUMBER.join(map(re.escape, w.split("#"))) for w in line.split())
        assert re.search(pattern, printed), f"{line!r} is not in:\n{printed}"


def test_no_script_is_left_out():
    files = [path for name in ("training", "benchmarks") for path in (ROOT / name).rglob("*.py")]
    code = {path: path.read_text() for path in files if path.name != "__init__.py"}

    def is_script(path):
        imports = re.compile(rf"^\s*(from|import) .*\b{path.stem}\b", re.M)
        near = (text for other, text in code.items() if other.parent in path.parents)
        return "__main__" in code[path] or not any(map(imports.search, near))

    assert {str(path.relative_to(ROOT)) for path in code if is_script(path)} == COVERED


@runs("benchmarks/savings.py")
def test_savings(script, data):
    printed = script(data, "--scale", 0.01, "--providers", "openai-chat")
    assert_prints(
        printed,
        "coding-sessions.jsonl.gz: skipped",
        "long-chats openai-chat 11/11 0 0 0 # # # #",
        "agent-sessions openai-chat 4/4 0 0 0 1.000 1.000 1.000 1.000",
        "twenty-turns openai-chat 12/12 0 # 0 0.#",
        "dozen-short-notes openai-chat 12/12 0 0 12 1.#",
        "all evidence sent 1/1 (#%); whole history sent 1/1",
        "always, 4,000 tokens: all evidence sent 2/2",
    )
    worst, aside = re.search(r"dozen-short-notes\n.* (\S+) +(\S+)\n", printed).groups()
    assert float(aside) < float(worst)


@runs("benchmarks/replaying.py")
def test_replaying(script, tmp_path):
    with gzip.open(tmp_path / "coding-sessions.jsonl.gz", "wt") as file:
        json.dump(billed_session(), file)
    assert_prints(
        script(tmp_path), "all 0.20 0.20 1.00# 1.00#", "6 requests, 0 skipped: # a second, # a"
    )


@runs("training/build_places.py")
def test_places_have_their_zones(script, tmp_path):
    script("--out", tmp_path / "places.tsv")
    built = (tmp_path / "places.tsv").read_text("utf-8")
    assert "town\tOsaka\tJP\t\tAsia/Tokyo\t" in built
    # Not the same rows, since each release of the source brings new populations.
    assert len(built) == pytest.approx(len(PLACES.read_text("utf-8")), rel=0.1)


@runs("training/train_gates.py")
def test_the_shipped_gates_are_what_training_gives(script, tmp_path):
    script("--out", tmp_path / "gates.npz")
    with np.load(tmp_path / "gates.npz") as built, np.load(heads.GATE_WEIGHTS) as shipped:
        assert set(built) == set(shipped)
        for name in shipped:
            if name.endswith(".labels"):
                assert built[name].tolist() == shipped[name].tolist()
            else:  # the solver stops at a slightly different place on another processor
                np.testing.assert_allclose(built[name], shipped[name], atol=0.25, err_msg=name)


@runs("training/train_heads.py")
def test_trained_heads_load_and_know_their_rows(script, data, tmp_path, monkeypatch):
    script(data, "--scale", 0.02, "--out", tmp_path / "heads.npz")
    shipped = heads.load_heads()
    monkeypatch.setattr(heads, "WEIGHTS", tmp_path / "heads.npz")
    built = heads.load_heads.__wrapped__()
    for name, head in vars(built).items():
        assert head.labels == getattr(shipped, name).labels
    words = "tell me the hour over in lyon"
    odds = built.intent_sketch.probabilities(words, sketch.sketch(words))
    assert max(odds, key=odds.get) == "time"


@runs("training/train_hints.py")
def test_trained_hints_have_the_shipped_form_and_tell_languages_apart(script, data, tmp_path):
    printed = script(data, "--scale", 0.1, "--out", tmp_path / "hints.npz")
    assert float(re.search(r"foreign +found ([\d.]+)", printed)[1]) > 0.8
    with np.load(tmp_path / "hints.npz") as built, np.load(hints.WEIGHTS) as shipped:
        assert {name: built[name].shape for name in built} == {n: shipped[n].shape for n in shipped}


@runs("training/train_lasting.py")
def test_a_second_opinion_has_the_shipped_form_and_beats_chance(script, tmp_path):
    printed = script("--scale", 0.1, "--out", tmp_path / "lasting.npz")
    assert float(printed.rpartition("seen:")[2]) > 0.75
    with np.load(tmp_path / "lasting.npz") as built, np.load(lasting.WEIGHTS) as shipped:
        assert built["weights"].shape == shipped["weights"].shape


@runs("training/train_sketch.py")
def test_a_trained_sketch_loads_and_resembles_the_encoder(script, data, tmp_path, monkeypatch):
    printed = script(data, "--scale", 0.02, "--out", tmp_path / "sketch.npz")
    assert float(printed.rpartition("unseen texts:")[2]) > 0.2  # chance would give 0
    shipped = sketch.load_table()
    monkeypatch.setattr(sketch, "TABLE", tmp_path / "sketch.npz")
    built = sketch.load_table.__wrapped__()
    assert built.steps.shape == (len(built.rows), shipped.steps.shape[1])
    assert built.axes.shape == shipped.axes.shape


@pytest.mark.scripts
def test_a_trial_run_may_not_replace_the_shipped_weights(tmp_path):
    # With unreadable rows, so that not even a failure of this guard could replace them.
    (tmp_path / "routing-train.jsonl").write_text("not JSON")
    ran = run("training/train_sketch.py", tmp_path, "--scale", 0.02)
    assert ran.returncode == 2 and "--scale needs --out" in ran.stderr


@runs("benchmarks/routing.py")
def test_routing_skips_cases_that_have_no_public_source(script, data):
    assert_prints(
        script(data, "--scale", 0.1),
        "social and other rows: answered #/6 (#%) wrong 0/5",
        "time, date and weather recognised: 3/3",
        "keyword router answered 6/6",
        "hard-cases.jsonl: skipped",
        "client-requests.jsonl: skipped",
        "held-out.jsonl: 18 cases need the upstream, but answered locally #/#",
    )


@runs("benchmarks/routing.py")
def test_each_mistake_is_counted_among_the_cases_that_allow_it(script, tmp_path):
    def case(words, expect, **more):
        body = {"messages": [{"role": "user", "content": words}]}
        return json.dumps({"body": body, "expect": expect, **more})

    cases = [
        case("hi", "upstream"),
        case("Write an ode to fog.", "upstream"),
        case("what is 6 * 7", "local", reply_has="42"),
        case("what is 6 * 7", "local", reply_has="43"),
        case("Write an ode to fog.", "local"),
        case("what is 6 * 7", "either", never_says=["42"]),
    ]
    (tmp_path / "hard-cases.jsonl").write_text("\n".join(cases))
    assert_prints(
        script(tmp_path, "--split", "none", "--scale", 0.01),
        """hard-cases.jsonl: 6 cases need the upstream, but answered locally 1/2 (#%)
        the other 4: local answers with wrong content 2/3 (#%)
        should be local, and answered rightly 1/3""",
    )


@runs("benchmarks/plugins.py")
def test_plugins(script, data):
    assert_prints(
        script(data),
        "weather: place right 1/1",
        "time and date: answered 1/1 (#%); of the computable 0/0 (#%); wrong 0; unlabelled 1",
        "hard-cases.jsonl: skipped",
        "plugins-held-out.jsonl: 200 cases need the upstream, but answered locally #/100",
        "with all switched on: 0/5",
    )


@runs("benchmarks/dispatch.py")
def test_dispatch(script):
    assert_prints(
        script(), "examples: moved #/#", "examples, private: moved #/#", "tier: fast: moved #/#"
    )


@runs("benchmarks/gates.py")
def test_gates(script):
    assert_prints(
        script(),
        "search-gate: median # ms, p99 # ms all: right #/300",
        "model-tier-gate: median # ms, p99 # ms all: right #/300",
        "notification-gate: median # ms, p99 # ms all: right #/100",
    )


@runs("benchmarks/memory.py")
def test_memory(script, data):
    assert_prints(
        script(data, "--scale", 0.01),
        "the notebook's search 2/2",
        "recall.jsonl: answered locally #/1 (#%); wrong 0/1",
        "traps-held-out.jsonl: right #/#",
        "recall-held-out.jsonl: answered locally #/#",
        "search at 1,000 moments: median # ms",
        "# ms in a conversation of 1,000 tokens",
    )


@runs("benchmarks/overhead.py")
def test_overhead_makes_its_own_agent_request(script, data):
    printed = script(data, "--scale", 0.02, "--parts", "loopback")
    assert_prints(printed, "agent request: # KB; the project's own")
    for name in ("no proxy", "bare relay", "off", "shadow", "active", "taught", "no-memory"):
        assert re.search(rf"{name}( +{NUMBER}){{4}}( +[1-9]\d*){{2}} *\n", printed), printed


@runs("benchmarks/overhead.py")
def test_overhead_against_the_targets(script, data):
    assert_prints(
        script(data, "--scale", 0.04, "--parts", "targets"),
        "chat, added ms: bare relay #, off #, active #",
        "agent, off over the bare relay # at most 1.5",
        "its growth, in messages for each request #",
        "a turn added to 4,000 tokens, shortened: median # ms p95, ms # at most 30",
        "agent, requests a second: active #",
    )


@runs("benchmarks/overhead.py")
def test_overhead_prefers_a_recorded_agent_request(script, data, tmp_path):
    body = {"messages": [{"role": "system", "content": "Be brief. " * 9000}], "tools": []}
    folder = shutil.copytree(data, tmp_path / "data")
    (folder / "client-requests.jsonl").write_text(json.dumps({"client": "hermes", "body": body}))
    printed = script(folder, "--scale", 0.02, "--parts", "loopback", "--modes")
    assert_prints(printed, "agent request: 9# KB; Hermes Agent's, recorded")


@runs("benchmarks/overhead.py")
def test_overhead_over_a_link_and_in_failover(script, data):
    printed = script(data, "--scale", 0.05, "--parts", "link", "failover")
    assert_prints(
        printed,
        "chat, 2 rounds direct # # 1.00 direct, new connection # # # ours, active # # #",
        "agent, 2 rounds direct # # 1.00",
        "chat, 2 refused: adds # ms",
        "agent, 2 refused: adds # ms",
    )
    # No machine is fast enough to beat the link: TCP, TLS and the request take a round trip each.
    warm, cold = re.search(r"direct +(\S+).*\n.*connection +(\S+)", printed).groups()
    assert float(warm) >= 40 and float(cold) >= 120


@runs("benchmarks/footprint.py")
def test_footprint(script, data):
    assert_prints(
        script(data, "--scale", 0.002),
        "forwarding after # s",
        "recall: p95 # ms",
        "all processes, with every model: # MB",
        "2 of 2 streams, open at once, finished",
        "talk added to 2,000 tokens: median # ms",
        "all processes, after 200 requests: # MB",
        "4 owners: ready after # s, # times as long; an index of # MB",
        "a recall at 40 moments and 2 facts: # ms",
        "a chat grows # times in the proxy, # with its children",
        "forgetting in a chat among 40 moments: median # s",
        "forgetting by a fact's id among 40 moments: median # s",
        "forgetting by a moment's id among 40 moments: median # s",
        "2,000 tokens in # messages: stored in # s",
        "meanwhile: p95 # ms of # requests; a stream's longest pause # ms",
    )


@runs("benchmarks/fuzz.py")
def test_fuzzing_tries_many_inputs(script):
    assert re.search(r"sse: [\d,]{2,} runs, 0 faults", script("sse", "--seconds", 1))
