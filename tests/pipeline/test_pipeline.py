"""Modes, failing open, and what each request leaves behind."""

import json
import os
import signal

import psutil
import pytest

from senter_proxy.notebook.store.tables import moments
from senter_proxy.routing import cascade
from tests.support.proxy import assistant, dialogue, eventually, system, user
from tests.support.upstream import completion, refusal

ODDLY_SPACED = b'{ "messages" :[ {"role":"user","content":"%s"} ],\n"model":"m" }'
NEEDS_THE_ENCODER = "many thanks for all of your kind help"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("words", "route", "answer"),
    [
        ("hi", "trivial", "Hello!"),
        ("what is 17.5% of 240", "plugin", "= 42"),
        ("bye", "trivial", "care"),
    ],
)
async def test_simple_turns_are_answered_with_no_upstream_call(
    proxy, upstream, words, route, answer, stream
):
    said = await proxy.chat().say(words, stream=stream)
    assert (said.route, upstream.received) == (route, [])
    assert answer in said.text


@pytest.mark.parametrize("asked", [False, True])
async def test_a_streamed_answer_has_a_usage_chunk_only_when_asked(proxy, asked):
    options = {"stream_options": {"include_usage": True}} if asked else {}
    create = proxy.sdk().chat.completions.create
    stream = await create(model="m", messages=[user("good morning")], stream=True, **options)
    chunks = [each async for each in stream]
    assert [each.usage.prompt_tokens > 0 for each in chunks if each.usage] == [True] * asked
    assert [each.choices[0].finish_reason for each in chunks if each.choices] == [None, "stop"]


async def test_yes_after_a_proposal_goes_upstream_with_the_proposal(proxy, upstream):
    proposal = "Shall I rewrite it?\n\n  1. Batch the queries\n  2. Add an index"
    for when in ("auto", "always"):
        proxy.configure(handoff={"when": when})
        said = await proxy.chat(*dialogue("Billing is slow", proposal)).say("yes")
        assert said.route == "escalate"
        assert assistant(proposal) in upstream.last.body["messages"]


@pytest.mark.parametrize(
    "policy",
    [
        {"mode": "off"},
        {"mode": "shadow"},
        {"acknowledged": False},
        {"mode": "canary", "canary": {"share": 0}},
    ],
)
@pytest.mark.parametrize("words", [b"hi", b"what's the best way to sync audio"])
async def test_when_not_acting_the_upstream_gets_the_clients_bytes(proxy, upstream, policy, words):
    proxy.configure(upstream={"model": "other"}, **policy)
    async with proxy.post(ODDLY_SPACED % words) as reply:
        assert reply.headers["X-Senter-Route"] == "pass"
    assert upstream.last.raw == ODDLY_SPACED % words
    assert await proxy.stored(moments) == []


async def test_shadow_logs_what_it_would_have_done(proxy, logs):
    proxy.configure(mode="shadow")
    await proxy.send([user("hi")])
    (record,) = await eventually(lambda: [each for each in logs if each["event"] == "request"])
    assert (record["reason"], record["shadow"]["route"]) == ("shadow-mode", "trivial")
    assert (await proxy.explain("hi"))["shadow"]["route"] == "trivial"


async def test_an_unacknowledged_mode_runs_as_shadow_and_says_so(proxy, logs):
    proxy.configure(acknowledged=False)
    health = await proxy.health()
    assert (health["mode"], health["configured_mode"]) == ("shadow", "active")
    assert any("not acknowledged" in each["event"] for each in logs)


async def test_canary_acts_on_rules_but_not_on_the_model(proxy):
    assert (await proxy.explain(NEEDS_THE_ENCODER))["route"] == "trivial"
    proxy.configure(mode="canary", canary={"share": 1})
    assert (await proxy.explain("hi"))["route"] == "trivial"
    assert (await proxy.explain(NEEDS_THE_ENCODER))["reason"] == "canary-rules-only"


async def test_canarys_share_is_by_conversation_and_stable(proxy):
    proxy.configure(mode="canary", canary={"share": 0.5})

    async def acts(messages, number):
        explained = await proxy.explain(messages, {"X-Senter-Session": str(number)})
        return explained["reason"] != "outside-canary"

    first = [await acts("hi", number) for number in range(40)]
    assert first == [await acts(dialogue("hi", "Hello!", "bye"), number) for number in range(40)]
    assert set(first) == {True, False}


@pytest.mark.fails_locally
async def test_a_stage_that_raises_sends_the_original_and_logs_no_text(
    proxy, upstream, logs, monkeypatch
):
    async def broken(turn, *_):
        raise KeyError(turn.words)

    monkeypatch.setattr(cascade, "propose", broken)
    async with proxy.post(ODDLY_SPACED % b"hello") as reply:
        assert (reply.status, reply.headers["X-Senter-Reason"]) == (200, "local-failure")
    assert upstream.last.raw == ODDLY_SPACED % b"hello"
    assert "KeyError" in str(logs) and "hello" not in str(logs)


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
async def test_requests_succeed_while_the_encoder_is_dead_or_stalled(proxy, upstream, blow):
    encoder = proxy.services.models.encoder
    starts, words = (
        encoder.starts,
        f"{NEEDS_THE_ENCODER} {'so' if blow == signal.SIGKILL else 'indeed'}",
    )
    proxy.configure(senter={"timeout_ms": 300})
    assert encoder.pid in [child.pid for child in psutil.Process().children()]
    os.kill(encoder.pid, blow)
    said = await proxy.chat().say(words)
    assert (said.route, upstream.last.body["messages"]) == ("escalate", [user(words)])
    proxy.configure()
    assert (await proxy.chat().say("hi")).route == "trivial"
    await eventually(lambda: encoder.starts > starts and encoder.ready)
    assert (await proxy.chat().say(words)).route == "trivial"


async def test_each_request_has_one_record_that_agrees_with_headers_and_explain(proxy, logs):
    words = "Explain the zugzwang in my game"
    explained = await proxy.explain(words)
    said = await proxy.chat().say(words)
    (record,) = [each for each in logs if each["event"] == "request"]
    for name in ("route", "intent", "reason"):
        assert record[name] == explained[name] == getattr(said, name)
    written = json.dumps(logs) + proxy.home.decision_log.read_text()
    assert "zugzwang" not in written and proxy.key not in written


async def test_explain_changes_nothing_and_shows_what_would_be_sent(proxy, upstream):
    assert "remember" in (await proxy.explain("remember that my locker is 214"))["answer"]
    explained = await proxy.explain("what's the best way to sync audio")
    assert (upstream.received, await proxy.stored(moments)) == ([], [])
    await proxy.send([user("what's the best way to sync audio")])
    assert upstream.last.body == explained["upstream_request"]


async def test_editing_a_rule_changes_the_next_requests_route(proxy):
    assert (await proxy.chat().say("hello")).route == "trivial"
    proxy.configure(escalation={"rules": [{"name": "no héllo\r\nX: y", "match": "hello"}]})
    said = await proxy.chat().say("hello")
    assert (said.route, said.reason) == ("escalate", "no h%C3%A9llo%0D%0AX: y")


async def test_a_bad_edit_keeps_the_last_good_policy(proxy):
    proxy.configure(mode="off")
    await proxy.health()
    proxy.home.policies.write_text("mode: active\nhandof: {when: never}\n")
    health = await proxy.health()
    assert health["mode"] == "off"
    assert "policies.yaml:2: handof" in health["problems"]["policy"]


async def test_a_runaway_pattern_cannot_stall_the_relay(proxy, upstream):
    proxy.configure(escalation={"rules": [{"name": "bad", "match": "^(a|aa|a?a)+$"}]})
    said = await proxy.chat().say("a" * 200 + "!")
    assert (said.reason, said.text) == ("pattern-timeout", upstream.DEFAULT)


@pytest.mark.parametrize(
    "text",
    ["half a pair \ud83c here", "what does <|endoftext|> mean", "nul \0 byte", " " * 10**6 + "x y"],
    ids=range(4),
)
async def test_awkward_text_survives_hashing_yaml_counting_and_storage(proxy, upstream, logs, text):
    proxy.configure(handoff={"when": "always"})
    reply = await proxy.send(dialogue(text, text, "and then", "it ended", text))
    assert (reply.status, len(await proxy.stored(moments))) == (200, 6)
    assert upstream.last.handoffs
    assert {each["log_level"] for each in logs} == {"info"}


async def test_a_title_request_is_passed_and_not_stored(proxy, upstream):
    messages = [system("Write a short title for this conversation."), user("hi")]
    reply = await proxy.send(messages)
    assert (reply.headers["X-Senter-Route"], upstream.last.body["messages"]) == ("pass", messages)
    assert await proxy.stored(moments) == []


@pytest.mark.parametrize("mode", ["active", "off"])
async def test_an_upstream_that_requires_reasoning_accepts_our_earlier_answer(
    proxy, upstream, mode
):
    def strict(received):
        turns = [each for each in received.body["messages"] if each["role"] == "assistant"]
        if not all(each.get("reasoning_content") for each in turns):
            return refusal("reasoning_content must be passed back")
        return completion(received, "Went on.")

    upstream.answers(strict)
    chat = proxy.chat(model=f"thinker-{mode}")
    await chat.say("hi")
    proxy.configure(mode=mode)
    assert (await chat.say("Tell me about tides")).text == "Went on."
    assert (await chat.say("And about currents")).text == "Went on."
    assert len(upstream.received) == 3  # the refusal is learned from, and not met again
    await proxy.send(chat.messages[:3], model=f"thinker-{mode}", user="another")
    assert upstream.received[3].body["messages"] == chat.messages[:3]
