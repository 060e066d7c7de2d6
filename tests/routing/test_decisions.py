"""Who answers, with the real encoder and the shipped rules."""

import json
import re
from pathlib import Path

import pytest

from senter_proxy.routing.escalation import count_steps
from tests.support.proxy import assistant, dialogue, system, user

CASES = Path(__file__).parents[2] / "benchmarks/cases/tuning.jsonl"
CALCULATOR = {"type": "function", "function": {"name": "calculator"}}
AGENT = "You are a coding agent that works in a terminal.\n" + "\n".join(
    f"- {rule} in {place}."
    for rule in ("Run the tests", "Keep diffs small", "Follow the conventions", "Fix lint errors")
    for place in ("src", "tests", "docs", "tools", "scripts", "examples")
)


async def test_no_tuning_case_gets_a_wrong_local_answer(proxy):
    wrong, missed, local = [], [], 0
    for case in map(json.loads, CASES.read_text().splitlines()):
        answer = (await proxy.explain(**case["body"])).get("answer")
        local += case["expect"] == "local"
        if answer is None:
            missed += [case] * (case["expect"] == "local")
        elif case["expect"] == "upstream" or not re.search(case.get("reply_has", ""), answer):
            wrong.append((case, answer))
    assert wrong == []
    assert len(missed) <= 0.15 * local


@pytest.mark.parametrize(
    ("messages", "fields", "reason"),
    [
        ("hi", {"n": 2}, "several-choices"),
        ("hi", {"logprobs": True}, "logprobs"),
        ("hi", {"response_format": {"type": "json_object"}}, "structured-output"),
        ("hi", {"grammar": 'root ::= "a"'}, "structured-output"),
        ("hi", {"tools": [CALCULATOR], "tool_choice": "required"}, "required-tool-call"),
        ("hi", {"max_tokens": 1}, "token-limit"),
        ("hi", {"stop": ["!"]}, "not-accounted-for"),
        ("2 + 2", {"tools": [CALCULATOR]}, "client-has-tool"),
        ("", {}, "empty"),
        ("hi \ud83c", {}, "undecodable"),
        ("hi " * 200_000, {}, "long-turn"),
        ([user("hi"), assistant("Well,")], {}, "prefilled-reply"),
        ([user("Fix the login bug"), user("thanks")], {}, "unanswered-turn"),
        (
            [
                user(
                    [
                        {"type": "text", "text": "hi"},
                        {"type": "image_url", "image_url": {"url": "http://x/y"}},
                    ]
                )
            ],
            {},
            "attachment",
        ),
        ("hi\n--- Attached Context ---\nfile.txt", {}, "attachment"),
        (
            [
                user("list"),
                assistant(None, tool_calls=[{"id": "1"}]),
                {"role": "tool", "content": "hi"},
            ],
            {},
            "tool-result",
        ),
        ("Hermes, what is 3 + 4", {}, "asked-by-name"),
        ("which is the recommended way to brew it", {}, "advice"),
        ("compare these two", {}, "reasoning"),
        ("1. pull 2. build 3. test 4. ship", {}, "many-steps"),
        (dialogue("Tidy up", "Want me to delete the logs?", "thanks"), {}, "pending-question"),
        (dialogue("Tidy up", "The logs are gone.", "ok"), {}, "ack-for-upstream"),
        (dialogue("Tidy up", "The logs are gone.", "no thanks"), {}, "declines-something"),
        (dialogue("Tidy up", "The logs are gone.", "hello?"), {}, "not-accounted-for"),
        (
            dialogue("I'm in Osaka this week", "Enjoy it.", "what time is it"),
            {},
            "depends-on-context",
        ),
        (
            dialogue("Tidy up", "Shall I delete them?", "2 + 2", "2 + 2 = 4", "yes please"),
            {},
            "pending-question",
        ),
        (dialogue("Run it in the background", "OK.", "stop"), {}, "ack-for-upstream"),
        (dialogue("Deploy", "Deploy started.", "how is it going"), {}, "not-accounted-for"),
        (
            dialogue("When is the match?", "On Saturday.", "what time is it?"),
            {},
            "depends-on-context",
        ),
        (
            dialogue("Range", "Dites-moi si je dois supprimer les fichiers.", "thanks"),
            {},
            "pending-question",
        ),
        (
            dialogue("Räum auf", "Sag Bescheid, dann lösche ich die alten Dateien.", "thanks"),
            {},
            "pending-question",
        ),
        (dialogue("I feel awful", "Please call emergency services.", "goodbye"), {}, "sensitive"),
        (dialogue("red", "rot", "green", "grün", "goodbye"), {}, "instructed"),
        ([system("Turn each message into a limerick."), user("hello")], {}, "instructed"),
        ([system(AGENT + "\nAlways reply in Portuguese."), user("hello")], {}, "instructed"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
async def test_what_forbids_a_local_answer(proxy, messages, fields, reason):
    explained = await proxy.explain(messages, **fields)
    assert (explained["route"], explained["reason"]) == ("escalate", reason)


@pytest.mark.parametrize(
    ("messages", "intent"),
    [
        ([system(AGENT), user("hi")], "greeting"),
        ("thanks <system-reminder>Plan mode is off.</system-reminder>", "thanks"),
        (
            dialogue("Rename it", "Renamed. Anything else?", "No, that's everything, thanks"),
            "goodbye",
        ),
        (dialogue("2 + 2", "2 + 2 = 4", "ok"), "ack"),
        ("what time is it?", "time"),
        ("What's today's date?", "date"),
    ],
)
async def test_what_allows_one(proxy, messages, intent):
    explained = await proxy.explain(messages)
    assert (explained["route"], explained["intent"]) == ("trivial", intent)


@pytest.mark.parametrize(
    "words",
    [
        "thanks, that is not it",
        "thanks but I need more",
        "thanks, go on",
        "thanks, do it again",
        "hi, it crashed",
        "bye bye birdie",
        "yes thanks",
        "thanks 👎",
        "thanks for breaking the build",
        "A sonnet",
        "biryani",
        "Hilfe!",
    ],
)
async def test_a_local_answer_must_account_for_every_word(proxy, words):
    explained = await proxy.explain(dialogue("Rename it", "Renamed.", words))
    assert explained["route"] == "escalate"


@pytest.mark.parametrize(
    "words",
    [
        *("is it evening?", "is it morning", "is it night", "is it today"),
        *("is it a good day", "was it a good morning", "what's the date there"),
    ],
)
async def test_a_question_in_the_words_of_small_talk_gets_no_fixed_reply(proxy, words):
    assert (await proxy.explain(words))["route"] == "escalate"


@pytest.mark.parametrize(
    ("words", "intent"),
    [
        ("will it rain in Bergen tomorrow", "weather"),
        ("what time is it in Russia", "time"),
        ("how many litres are in 3 gallons", "convert"),
        ("search the web for cheap ferries", "search"),
        ("generate an image of a red barn", "image"),
        ("make a video of a drifting boat", "video"),
        ("compose a calm piano piece", "music"),
        ("read that out loud", "speech"),
    ],
)
async def test_an_intent_is_reported_though_nothing_here_answers_it(proxy, words, intent):
    explained = await proxy.explain(words)
    assert (explained["route"], explained["intent"]) == ("escalate", intent)


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("Merci beaucoup !", "Avec plaisir !"),
        ("你好！", "你好！有什么需要？"),
        ("merci mon ami", None),
        ("ciao", None),
    ],
)
async def test_a_reply_is_in_the_persons_language_or_is_left_to_the_upstream(proxy, words, answer):
    assert (await proxy.explain(words)).get("answer") == answer


async def test_a_turn_that_must_escalate_is_settled_without_the_encoder(proxy, monkeypatch):
    monkeypatch.setattr(proxy.services.models, "encoder", None)
    said = await proxy.chat().say("Refactor this parser into two modules")
    assert (said.route, said.reason) == ("escalate", "needs-upstream")


async def test_an_example_mends_a_misroute_either_way_on_reload(proxy):
    async def routes():
        return [
            (await proxy.explain(words))["route"] for words in ("Good morning!", "ka pai e hoa")
        ]

    assert await routes() == ["trivial", "escalate"]
    proxy.write_rules(
        "intents: {other: {examples: [good morning]}, thanks: {examples: [ka pai e hoa]}}"
    )
    assert await routes() == ["escalate", "trivial"]


async def test_what_a_plugin_computed_sets_nothing_up(proxy):
    chat = proxy.chat()
    turns = ("5 km in miles", "what's 15% of 84", "time in Tokyo", "days until Christmas", "2+2")
    assert [(await chat.say(words)).route for words in turns] == ["plugin"] * len(turns)
    await chat.say("From now on, translate everything I say into French.")
    assert (await chat.say("what's 15% of 200")).reason == "instructed"


async def test_a_new_intent_needs_only_examples_and_a_reply(proxy):
    proxy.write_rules(
        "intents: {wifi: {examples: [what's the wifi password], replies: [See the card.]}}"
    )
    reworded = await proxy.explain("tell me the wifi password please")
    assert (reworded["intent"], reworded["source"], reworded["answer"]) == (
        "wifi",
        "model",
        "See the card.",
    )
    assert "answer" not in await proxy.explain("change the wifi password")


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("fix it", 1),
        ("pull, then build, and then test, and finally ship", 4),
        ("- a\n- b\n- c", 3),
        ("version 1.2. is out", 1),
    ],
)
def test_steps_are_counted_from_lists_and_from_prose(text, steps):
    assert count_steps(text) == steps
