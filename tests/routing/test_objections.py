"""An objection must fit the turn: what an offer, a client's prompt or an instruction forbids."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.proxy import dialogue, system, user

SUM = "what's 15% of 84"
OFFER = "Boil them for 20 minutes.\n\nWould you like a recipe that uses them?"
HOME = (
    "You are a voice assistant for Home Assistant.\n"
    "Answer questions about the world truthfully.\n"
    "Answer in plain text. Keep it simple and to the point.\n"
    "Current time is {0:%H:%M:%S}. Today's date is {0:%Y-%m-%d}.\n"
    "- names: Porch light\n  domain: light"
)


def tools(*names):
    return [{"type": "function", "function": {"name": name}} for name in names]


@pytest.mark.parametrize(
    ("reply", "words", "reason"),
    [
        (OFFER, SUM, None),
        (OFFER, "what time is it in Tokyo", None),
        (OFFER, "days until christmas", None),
        (OFFER, "goodbye", None),
        (OFFER, "thanks", "pending-question"),
        ("Boil them for 20 minutes. Let me know if you'd like a recipe.", "thanks", None),
        ("Shall I add them to your list?", "5 miles in km", None),
        ("How many are you cooking for?", SUM, None),
        ("How many are you cooking for?", "2 + 2", "pending-question"),
        ("For how many people, and when?", "2 weeks from tomorrow?", "pending-question"),
        ("What music do you like?", "165 lbs to kg", None),
        ("Sure. What would you like me to translate?", SUM, "pending-question"),
        ("Send me the sentence and I'll check its grammar.", "what time is it", "pending-question"),
    ],
)
async def test_a_question_of_its_own_is_no_answer_to_an_offer(proxy, reply, words, reason):
    explained = await proxy.explain(dialogue("Help me with something", reply, words))
    assert (None if "answer" in explained else explained["reason"]) == reason


@pytest.mark.parametrize(
    "messages",
    [
        [system("You are a maths tutor. Never give the answer; guide the pupil with hints.")],
        [system("You are Captain Flint, a pirate. Speak as he would.")],
        dialogue("Put whatever I type next into Italian", "Understood."),
        dialogue("Quiz me: I give the sum, you make up a wrong answer", "Ready."),
    ],
)
async def test_tutors_roles_translators_and_quizzes_keep_their_turns(proxy, messages):
    assert (await proxy.explain([*messages, user(SUM)]))["route"] == "escalate"


@pytest.mark.parametrize(
    "said",
    [
        ("I need rhymes. One word at a time.", "Fire away.", "moon", "June, spoon, tune", "bye"),
        ("Define a*b as a+2b.", "Okay, so 1*1 is 3.", "what's 4*5"),
        ("The log shows timestamp 1700000000.", "That's Unix seconds.", "what's the date"),
        ("Your command wiped my thesis", "I'm sorry. That can't be undone.", "wow, thanks a lot"),
        ("The gas alarm is beeping and I'm sleepy", "Get outside at once.", "ok good night"),
    ],
)
async def test_an_exchange_can_change_what_follows_with_no_instruction(proxy, said):
    assert "answer" in await proxy.explain(said[-1])
    assert "answer" not in await proxy.explain(dialogue(*said))


async def test_an_agents_round_trips_are_no_rounding(proxy):
    prompt = system("You are a helpful assistant. Batch tool calls to save a round-trip.")
    assert "12.6" in (await proxy.explain([prompt, user(SUM)]))["answer"]


async def test_an_instruction_binds_many_turns_later_and_not_once_it_is_edited_away(proxy):
    filler = [(f"Name a river in region {number}.", "The Amber.") for number in range(20)]
    for opening, reason in (
        ("Translate all my next messages into Dutch.", "instructed"),
        ("Name a lake.", "pattern"),
    ):
        said = [opening, "Done."]
        for exchange in filler:
            said += exchange
            assert (await proxy.explain(dialogue(*said, "thanks")))["reason"] == reason


async def test_ordinary_conversation_instructs_nothing(proxy):
    said = [
        "I had the oddest dream, and I was a baker on a submarine.",
        "Whatever comes of it, I'm glad that we tried.",
        "Tell that joke about the owl again.",
        "Write my cover letter from what I told you.",
        "We have a week, no money and one ladder.",
    ]
    turns = [each for words in said for each in (words, "That makes sense.")]
    assert "12.6" in (await proxy.explain(dialogue(*turns, SUM)))["answer"]


async def test_home_assistant_is_told_its_own_time_and_keeps_its_devices(proxy):
    async def asked(words, *offered):
        return await proxy.explain(
            [system(HOME.format(theirs)), user(words)], tools=tools(*offered)
        )

    theirs = datetime.now(UTC) + timedelta(hours=5, minutes=45)
    stock = ("HassTurnOn", "GetLiveContext", "GetDateTime")
    assert "12.6" in (await asked(SUM, *stock))["answer"]
    told = (await asked("what time is it", *stock))["answer"]
    assert any(f"{theirs + timedelta(minutes=late):%H:%M}" in told for late in (0, 1, 2)), told
    assert "answer" not in await asked("turn on the porch light", *stock)
    assert (await asked("what time is it", "get_current_time"))["reason"] == "client-has-tool"


async def test_a_prompts_date_objects_only_if_ours_would_contradict_it(proxy):
    proxy.configure(locale={"time_zone": "UTC"})
    for days, reason in ((0, "pattern"), (-400, "depends-on-context")):
        stated = system(f"Today is {datetime.now(UTC) + timedelta(days):%Y-%m-%d}.")
        assert (await proxy.explain([stated, user("what is the date")]))["reason"] == reason
