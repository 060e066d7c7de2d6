"""Coverage-guided fuzzing of one of the proxy's own parsers.

    uv run --with atheris python benchmarks/fuzz.py TARGET [--seconds 30]

A parser may refuse its input with its own error, and with no other. Each distinct fault is printed
once with its input, and the exit status is 1 if there was any.
"""

import argparse
import asyncio
import contextlib
import faulthandler
import json
import os
import random
import sys
import tempfile
import time
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["senter_proxy", "yaml"]):
    from harness import HERE, rows, settings

    from senter_proxy.answers.plugins.hosting.host import BUILT_IN
    from senter_proxy.failure import describe
    from senter_proxy.handoff import decision_reply
    from senter_proxy.handoff.decision_stream import DecisionStream
    from senter_proxy.plugin import Ask
    from senter_proxy.policy.documents import PolicyError, parse_document
    from senter_proxy.policy.loading import DEFAULTS, over_defaults
    from senter_proxy.policy.patterns import PatternTimeout
    from senter_proxy.policy.rulebook import Rulebook
    from senter_proxy.replay.readers import read_sessions
    from senter_proxy.routing.gates import notification, search, tier
    from senter_proxy.routing.gates.task import Task
    from senter_proxy.turn import Inbound, Reply, ToolCall
    from senter_proxy.wire import sse
    from senter_proxy.wire.chat.tool_filter import ToolFilter
    from senter_proxy.wire.coding import Unreadable, parse_object, serialise
    from senter_proxy.wire.formats import FORMATS, read_turn
    from senter_proxy.wire.recounting import Recounter
    from senter_proxy.wire.responses import response_ids
    from senter_proxy.wire.writer import counts, usage

SETTINGS = settings()
SLOW_S = 1.0  # of processor time, instrumented
HUNG_S = 15
ODD_VALUES = [None, True, 0, -1, 1.5, 1e999, 10**400, "", "x", "\ud83c", [], [[]], ["x"], {}]
ODD_WORDS = """0 00 -1 1e9 9999 99999999999999999999 1/0 0.0 .5 ² ٣ ½ ① İ ß 東京 ( ) [ ] { } " ' : -
    ? & * ! | > ``` <<: &a *a !!int !!bool !!set !!binary !!timestamp \\ \\U99999999 \\ud83c"""
SEEDS = json.loads((HERE / "cases/fuzz-seeds.json").read_text(encoding="utf-8"))


def turn(name, data):
    with contextlib.suppress(Unreadable):
        read = read_turn(Inbound(data, {}, 0.0, format=name), SETTINGS)
        texts = [read.words, read.instructions, *(each.as_record for each in read.messages)]
        "".join([*texts, read.model, read.user, *read.stops]).encode()
        return read


def reply(name, data):
    wire, streamed = FORMATS[name], not data.startswith(b"{")
    recounter = Recounter(wire, 7, streamed)
    recounter.feed(data), recounter.rest()
    with contextlib.suppress(Unreadable):
        read = wire.read_reply(data, streamed)
        # What the notebook and the accounts go on to do with it.
        texts = (read.as_message().as_record, read.id, read.model, read.finish_reason)
        "".join(each or "" for each in texts).encode()
        float(sum(counts(read)))
    with contextlib.suppress(Unreadable):
        list(
            map(ToolFilter({"f"}).passing, sse.EventReader().frames(data) if name == "chat" else ())
        )


def ids(data):
    """The input is tried as a request, as an id, and as what an id holds."""
    with contextlib.suppress(response_ids.UnknownId):
        response_ids.unpacked(response_ids.RESPONSE + data.decode(errors="replace"))
    with contextlib.suppress(Unreadable, response_ids.UnknownId):
        value = parse_object(data)
        response_ids.repaired(value)
        packed = response_ids._packed(value)
        response_ids.repaired({"previous_response_id": response_ids.RESPONSE + packed})
        response_ids.repaired({"input": [{"id": response_ids.ITEM + packed}]})


def events(data):
    reader, seen, read = sse.EventReader(), bytearray(), []
    for start in range(0, len(data), size := 1 + len(data) % 7):
        seen += data[start : start + size]
        read += reader.feed(data[start : start + size])
        sse.ends_with(seen, ("[DONE]",))
    assert read == sse.EventReader().feed(data)


def decision(data):
    for cut_off in (False, True):
        if shown := decision_reply.readable(data.decode(errors="replace"), cut_off):
            assert b"hermes_response" not in shown.text.encode().rpartition(b"</think>")[2]
    stream, text = DecisionStream(), data.decode(errors="replace")
    for start in range(0, len(text), 9):
        stream.advance(text[start : start + 9]).encode()


def document(data):
    with contextlib.suppress(PolicyError):
        read = parse_document("file", data.decode(errors="replace"))
        if read.data.keys() & Rulebook.model_fields.keys():
            read.validate(Rulebook, read.data)
        else:
            over_defaults(read)


def sessions(data):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(data)
        for request in read_sessions(Path(file.name)).requests:
            (request.session + request.owner).encode()
            float(sum(counts(Reply("", usage=request.usage))))


async def _home_town():
    return "Leeds"


PLUGINS = [each(getattr(SETTINGS.policy.plugins, each.intent)) for each in BUILT_IN]
LOOP = asyncio.new_event_loop()


def plugins(data):
    """A job is never run, so no service is called."""
    words, now = data.decode(errors="replace"), datetime(2026, 1, 31, 23, 30, tzinfo=UTC)
    for plugin in PLUGINS:
        plugin.recognises(words)
        LOOP.run_until_complete(plugin.read(Ask(words, now, "", words, False, None, _home_town)))


def gates(data):
    text, rules = data.decode(errors="replace"), SETTINGS.rules.gates
    with contextlib.suppress(PatternTimeout):
        verdicts = [
            search.judge(Task.of(text), rules),
            tier.judge(Task.of(text), rules, False),
            notification.judge(text, notification.NotificationHints()),
        ]
        json.dumps([each.as_dict() for each in verdicts], allow_nan=False)


def replies(name):
    calls = (ToolCall("1", "f", "{}"), ToolCall("2", "g", "{}"))
    said = Reply("Hello.", tool_calls=calls, usage=usage(9, 2, 1))
    asked = (turn(name, serialise(SEEDS[name] | {"stream": each})) for each in (False, True))
    return [FORMATS[name].writer(each).whole(said) for each in asked]


def texts(path, key):
    return [row[key].encode()[:400] for row in rows(path)[:300]]


def as_json(*values):
    return list(map(serialise, values))


TARGETS = {
    **{f"{n}-turn": (partial(turn, n), as_json(SEEDS[n])) for n in FORMATS},
    **{f"{n}-reply": (partial(reply, n), replies(n)) for n in FORMATS},
    "ids": (ids, as_json(SEEDS["responses"], SEEDS["id"])),
    "sse": (events, [*replies("chat"), b": x\r\ndata: a\r\ndata:b\r\r"]),
    "decision": (decision, [each.encode() for each in SEEDS["decisions"]]),
    "document": (
        document,
        [
            section[:700]
            for path in (DEFAULTS / "policies.yaml", *sorted(DEFAULTS.glob("rules/*/*.yaml")))
            for section in path.read_bytes().split(b"\n\n")
        ],
    ),
    "sessions": (sessions, as_json(*SEEDS["sessions"])),
    "plugins": (plugins, [each.encode() for each in SEEDS["asks"]]),
    "gates": (gates, texts(HERE.parent / "training/gates/tasks.jsonl", "task")),
}


def with_one_value_changed(value, chance):
    if not (value and isinstance(value, dict | list)) or chance.random() < 0.15:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del value[key]
    else:
        value[key] = with_one_value_changed(value[key], chance)
    return value


def mutated(words, data, longest, seed):
    """Changed bytes alone seldom stay JSON, or get past a regular expression."""
    chance = random.Random(seed)
    if chance.random() < 0.3:
        return atheris.Mutate(data, longest)
    lines = data.split(b"\n")
    at = chance.choice([n for n, line in enumerate(lines) if line and line[:6] != b"event:"] or [0])
    head, brace, rest = lines[at].partition(b"{")
    try:
        lines[at] = head + serialise(with_one_value_changed(json.loads(brace + rest), chance))
    except (ValueError, RecursionError):
        parts = lines[at].split(b" ")
        start = chance.randrange(len(parts))
        new = chance.choice(chance.choice(words))
        parts[start : start + chance.randrange(2)] = [new] * chance.choice([0, 1, 1, 1, 1, 40])
        lines[at] = b" ".join(parts)
    return b"\n".join(lines)[:longest]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=30)
    arguments = parser.parse_args()
    target, seeds = TARGETS[arguments.target]
    for seed in seeds:  # loads whatever is loaded on first use
        target(seed)
    faults, runs, end = set(), 0, time.monotonic() + arguments.seconds
    corpus = tempfile.TemporaryDirectory()
    latest = Path(corpus.name, "latest")
    print(f"If it hangs, the input is in {latest}", file=sys.stderr)

    def run(data):
        nonlocal runs
        runs, started, fault = runs + 1, time.process_time(), None
        latest.write_bytes(data)
        # From a thread of its own, since a regular expression that hangs heeds no signal.
        faulthandler.dump_traceback_later(HUNG_S, exit=True)
        try:
            target(data)
        except Exception as error:
            fault = describe(error)
        fault = fault or ("slow" if time.process_time() - started > SLOW_S else None)
        if fault and fault not in faults:
            faults.add(fault)
            print(f"{fault}: {data!r}", flush=True)
        if time.monotonic() > end:
            print(f"{arguments.target}: {runs:,} runs, {len(faults)} faults", flush=True)
            corpus.cleanup()
            os._exit(bool(faults))  # libFuzzer never returns, and takes an exit for a crash

    for number, seed in enumerate(seeds):
        Path(corpus.name, str(number)).write_bytes(seed)
    words = [ODD_WORDS.encode().split(), b" ".join(seeds).split()]
    options = ["-seed=1", "-max_len=5000", "-reload=0", "-verbosity=0", corpus.name]
    atheris.Setup([sys.argv[0], *options], run, custom_mutator=partial(mutated, words))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
