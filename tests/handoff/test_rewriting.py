"""What the upstream receives in place of a history."""

import itertools
import random

import pytest

from senter_proxy.notebook.store.tables import decisions, escalations
from tests.support.billing import Billing, filler, long_history
from tests.support.proxy import assistant, dialogue, system, user
from tests.support.upstream import completion, handoffs_in, refusal, tool_call

ADVICE = "hey what's the best DaVinci workflow for syncing audio"
VIDEO = dialogue(
    *("I'm cutting a music video for my band", "Sounds fun."),
    *("We shot on three cameras", "That gives good coverage."),
    *("The song runs at 96 bpm", "A steady tempo."),
)
HERMES = """hermes_response:
  decision: Sync by waveform.
  steps: [Select all clips, Run auto sync]
  confidence: 0.9
"""
RENDERED = "Sync by waveform.\n\n- **Select** all clips\n- **Run** auto sync"
TOOL = {"type": "function", "function": {"name": "ls", "parameters": {}}}


@pytest.mark.parametrize("stream", [False, True])
async def test_advice_goes_as_a_handoff_and_comes_back_as_a_recorded_decision(
    proxy, upstream, stream
):
    upstream.script = HERMES
    said = await proxy.chat(*VIDEO).say(ADVICE, stream=stream)
    (handoff,) = upstream.last.handoffs
    assert (handoff["question"], handoff["expected_response"]["format"]) == (ADVICE, "yaml")
    assert all(message["content"] in str(handoff) for message in VIDEO)
    assert said.text == RENDERED
    assert [(row.what, row.result) for row in await proxy.stored(decisions)] == [
        (ADVICE, "Sync by waveform.")
    ]
    assert (await proxy.stored(escalations))[0].notebook_at_handoff_kb > 0
    recalled = await proxy.chat().say("What did we decide about syncing audio?")
    assert recalled.text.endswith("the recommendation was: “Sync by waveform.”")


async def test_only_the_messages_differ_upstream(proxy, upstream):
    extra = {"top_k": 3, "invented": {"deep": [1, None, {"x": "é"}]}, "temperature": 0.25}
    await proxy.send([*VIDEO, user(ADVICE)], **extra)
    assert upstream.last.handoffs
    assert upstream.last.body | {"messages": None} == {"model": "m", "messages": None} | extra


async def test_an_upstream_that_can_is_asked_to_constrain_the_decision(proxy, upstream):
    proxy.configure(upstream={"json_schema": True})
    upstream.script = (
        '{"decision": "Sync by waveform.", "steps": ["Select all clips", "Run auto sync"]}'
    )
    assert (await proxy.chat().say(ADVICE)).text == RENDERED
    assert upstream.last.body["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    ("before", "words", "fields"),
    [
        ([], ADVICE, {"tools": [TOOL]}),
        ([], ADVICE, {"response_format": {"type": "json_object"}}),
        ([], f"{ADVICE}, in one sentence", {}),
        ([system("Translate every message into French.")], ADVICE, {}),
        (VIDEO, "Why does the audio drift?", {}),
    ],
)
async def test_no_decision_is_asked_for_where_the_form_is_set(
    proxy, upstream, before, words, fields
):
    await proxy.send([*before, user(words)], **fields)
    assert upstream.last.body["messages"] == [*before, user(words)]


@pytest.mark.parametrize("stream", [False, True])
async def test_a_reply_that_only_echoes_the_handoff_is_replaced_by_the_originals(
    proxy, upstream, stream
):
    upstream.answers(
        lambda r: completion(r, r.body["messages"][-1]["content"] if r.handoffs else "Prose.")
    )
    assert (await proxy.chat().say(ADVICE, stream=stream)).text == "Prose."


@pytest.mark.parametrize("original_status", [200, 400])
async def test_a_refused_rewrite_is_followed_by_the_original_once(proxy, upstream, original_status):
    upstream.answers(
        lambda r: refusal("no") if r.handoffs or original_status == 400 else completion(r, "Yes.")
    )
    reply = await proxy.send([*VIDEO, user(ADVICE)])
    assert reply.status == original_status
    assert [bool(each.handoffs) for each in upstream.received] == [True, False]


@pytest.mark.parametrize("turns", [0, 1, 3, 40])
async def test_one_system_message_stays_first_and_roles_alternate(proxy, upstream, turns):
    proxy.configure(handoff={"when": "always"})
    await proxy.send([system("Be brief."), *long_history(turns), user("Why is that so?")])
    roles = [message["role"] for message in upstream.last.body["messages"]]
    assert upstream.last.handoffs
    assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]


async def test_at_every_budget_it_fits_and_tool_calls_stay_with_their_results(proxy):
    def loop(n):
        calls = [tool_call(f"{n}{side}", "ls") for side in "ab"]
        results = [{"role": "tool", "tool_call_id": c["id"], "content": filler(n)} for c in calls]
        return [
            user(f"Look at part {n}"),
            assistant(None, tool_calls=calls, reasoning_content=f"r{n}"),
            *results,
        ]

    messages = [
        each for n in range(8) for each in (*loop(n), assistant(f"Part {n} is fine."))
    ] + loop(8)
    for budget in (1, 60, 100, 150, 300, 1000, 4000):
        proxy.configure(handoff={"when": "always", "max_tokens": budget})
        sent = (await proxy.explain(messages, tools=[TOOL]))["upstream_request"]["messages"]
        called = [call["id"] for message in sent for call in message.get("tool_calls", ())]
        assert called == [message["tool_call_id"] for message in sent if message["role"] == "tool"]
        assert (sent[-9:-4], sent[-3:]) == (messages[-9:-4], messages[-3:])
        documents = (m["content"] for m in sent if (m["content"] or "").startswith("# A record"))
        assert sum(map(proxy.services.models.tokens.count, documents)) <= budget
    assert len(sent) < len(messages)


async def test_attachments_marks_and_injected_files_are_never_cut(proxy, upstream):
    proxy.configure(handoff={"when": "always"})
    injected = dialogue("I have *added these files to the chat* a.py", "Ok.")
    parts = [
        {"type": "text", "text": "Why is it blurred?", "cache_control": {"type": "ephemeral"}},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
    ]
    await proxy.send([*injected, *long_history(40), user(parts), system("Mind the format.")])
    sent = upstream.last.body["messages"]
    assert (sent[:2], sent[-2]["content"][-2:], sent[-1]) == (
        injected,
        parts,
        system("Mind the format."),
    )
    assert len(sent) < 20


async def test_instructions_and_the_work_in_hand_survive_word_for_word(proxy, upstream):
    rule, code = "Never use the passive voice.", "```python\ndef f():\n\treturn  1\n```"
    draft = "Dear council,\n\n" + filler(99)
    opening = dialogue(
        "I run a small choir",
        "Nice.",
        rule,
        "Understood.",
        "Write a letter",
        draft,
        "And code it",
        code,
    )
    await proxy.send([*opening, *long_history(250), user("Lovely weather here.")])
    (frozen,) = upstream.last.handoffs
    kept = [moment["text"] for moment in frozen["relevant_moments"]]
    assert {f"user: {rule}", f"assistant: {draft}", f"assistant: {code}"} <= set(kept)


async def test_older_turns_are_retrieved_only_when_the_turn_needs_them(proxy, upstream):
    proxy.configure(handoff={"when": "always", "max_tokens": 2000})
    history = [
        *long_history(30),
        *dialogue("The caretaker holds the gate key.", "Good."),
        *long_history(30, 30),
    ]
    await proxy.send([*history, user("Lovely weather here.")])
    assert "caretaker" not in str(upstream.last.handoffs[-1])
    await proxy.send([*history, user("Find out why the gate is locked")])
    assert "The caretaker holds the gate key." in str(upstream.last.handoffs[-1])


async def test_a_question_about_everything_gets_the_whole_history(proxy, upstream):
    messages = [*long_history(250), user("Summarise our conversation so far")]
    await proxy.send(messages)
    assert upstream.last.body["messages"] == messages


async def test_a_history_that_would_not_fit_is_shortened_and_the_window_is_learned(proxy, upstream):
    def small_window(received):
        if len(received.raw) > 8000:
            return refusal("This model's maximum context length is 2000 tokens.")
        return completion(received, "Fits.")

    upstream.answers(small_window)
    chat = proxy.chat(*long_history(30), model="small")
    assert [(await chat.say(words)).text for words in ("Carry on then", "And further")] == [
        "Fits."
    ] * 2
    assert len(upstream.received) == 3


async def test_an_agents_memory_stays_in_place_through_and_after_its_tool_loop(proxy, upstream):
    await proxy.chat().say("remember that I keep the release scripts in the tools folder")
    messages = [user("Run the release scripts")]
    result = {"role": "tool", "tool_call_id": "1", "content": "ok"}
    for more in (
        [],
        [assistant(None, tool_calls=[tool_call("1", "ls")]), result],
        dialogue("x", "Ran.", "Now tag it")[1:],
    ):
        messages += more
        await proxy.send(messages, tools=[TOOL])
    firsts = [each.body["messages"][0] for each in upstream.received]
    assert "tools folder" in firsts[0]["content"]
    assert firsts == firsts[:1] * 3


@pytest.mark.parametrize(
    ("turns", "length", "asks_back"), [(30, 12, 0), (30, 3, 0), (30, 12, 3), (70, 3, 9)]
)
@pytest.mark.slow
async def test_the_bill_is_no_higher_than_with_no_proxy(proxy, upstream, turns, length, asks_back):
    ours, theirs, chat = Billing(), Billing(), proxy.chat()
    chance = random.Random(turns)
    upstream.answers(lambda received: completion(received, filler(chance.random(), length)))
    for turn in range(1, turns + 1):
        back = asks_back and turn % asks_back == 0
        await chat.say(
            "Go back to what we said earlier and revise it" if back else filler(turn, length)
        )
        ours.add(upstream.last.body)
        theirs.add({"messages": chat.messages[:-1]})
    assert ours.total <= theirs.total


@pytest.mark.slow
# Until the vocabulary has loaded, counts run high, and only a longer run's savings cover that.
@pytest.mark.parametrize(("turns", "waits"), [((3, 3), True), ((9, 2), False)])
async def test_a_checkpoint_is_byte_stable_across_turns_and_a_restart(
    own_proxy, upstream, turns, waits
):
    messages, ours, theirs = long_history(150), Billing(), Billing()
    for run in range(2):
        async with own_proxy.running(wait=waits or run == 0) as proxy:
            for turn in range(turns[run]):
                messages += [user(f"What a lovely day, I ran {run + 1}{turn} laps!")]
                await proxy.send(messages)
                ours.add(upstream.last.body)
                theirs.add({"messages": messages})
                messages += [assistant(upstream.DEFAULT)]
    sent = [each.body["messages"] for each in upstream.received]
    assert handoffs_in(upstream.received[0].body)
    assert all(later[: len(earlier)] == earlier for earlier, later in itertools.pairwise(sent))
    assert ours.total < theirs.total / 3


@pytest.mark.slow
async def test_a_conversation_that_the_notebook_knows_is_cut_as_it_grows(proxy, upstream):
    proxy.configure(prices={"default": {"input": 3, "cached_input": 3, "output": 15}})
    messages = [*long_history(5), user("Lovely weather here.")]
    await proxy.send(messages)
    await proxy.services.notebook.caught_up(vectors=False)
    await proxy.send([*messages, assistant(upstream.DEFAULT), *long_history(60, 5), messages[-1]])
    assert [bool(each.handoffs) for each in upstream.received] == [False, True]
