"""What goes with a forgotten item, and what stays."""

import asyncio

import pytest

from senter_proxy.notebook.maintenance import ageing
from senter_proxy.notebook.store.tables import (
    decisions,
    handoff_documents,
    ledgers,
    moments,
    sessions,
)
from tests.support.billing import long_history
from tests.support.command import invoke
from tests.support.proxy import dialogue, user
from tests.support.strict import FACTS, QUESTIONS, WORDS

pytestmark = pytest.mark.slow

STOCK = "Let me know if you would like more detail on any point."
APART = {"notebook": {"scope": "conversation"}}


def decided(what, step):
    return f"hermes_response:\n  decision: {what}\n  steps: [{step}]\n  confidence: 0.9"


async def test_forgetting_a_question_leaves_the_fact_that_answered_it(me, proxy):
    await me.tell("Remember that my locker number is 214")
    await me.tell("What's my locker number?")
    await me.forget("m", "What's my")
    assert await me.facts() == ["my locker number is 214"]
    assert "214" in (await proxy.chat().say("What's my locker number?")).text


@pytest.mark.parametrize("in_one_chat", [False, True])
async def test_a_fact_that_holds_all_of_anothers_words_stays(me, upstream, in_one_chat):
    other = "My colleague likes green tea in meetings"
    chat = await me.tell("Remember that I like tea")
    upstream.script = "You like tea. Your colleague likes green tea."
    await me.tell(f"Remember that {other}", "Plan the drinks", history=chat.messages * in_one_chat)
    await me.forget("f", "I like tea")
    texts = await me.texts()
    assert await me.facts() == [other]
    assert sum(other in each for each in texts) == 2 and "I like tea" not in str(texts)
    assert texts[-1].endswith("Your colleague likes green tea.")
    assert not (in_one_chat and "You like tea" in texts[-1])


async def test_of_two_facts_in_one_sentence_the_other_stays(me):
    await me.tell("I live in Ghent and I work as a nurse.")
    await me.forget("f", "Ghent")
    assert await me.facts() == ["I work as a nurse"]
    assert (await me.texts())[0] == "[forgotten] and I work as a nurse."


async def test_a_stock_sentence_stays_in_other_and_later_replies(me, upstream):
    upstream.script = STOCK
    await me.tell("Explain how tides work")
    kept = await me.tell("Explain how rainbows form")
    await me.forget("s", "tides")
    await kept.say("And halos?")
    await me.tell("Explain how frost forms", history=dialogue("Explain fog", STOCK))
    assert [each for each in await me.texts() if "know" in each or "[" in each] == [STOCK] * 4


async def test_a_decision_that_shares_a_step_stays_whole(me, upstream):
    for subject in ("hive", "kiln"):
        upstream.script = decided(f"Open the {subject} slowly", "Put on thick leather gloves first")
        await me.tell(f"What is the best way to open a {subject}?")
    before = (await me.rows(decisions))[1:], (await me.texts())[2:]
    await me.forget("s", "hive")
    assert (await me.rows(decisions), (await me.texts())[2:]) == before


@pytest.mark.parametrize("kind", "ms")
async def test_our_own_quotation_goes_too(me, proxy, kind):
    await proxy.load("reader")
    await me.tell("I take Prozac. Is coffee okay with it?")
    chat = await me.tell("What medicine do I take?")
    assert "Prozac" in chat.messages[-1]["content"]
    await me.forget(kind, "coffee")
    await chat.say("Write a limerick")
    await proxy.send([*chat.messages, user("Another")], {"X-Senter-Session": "moved"})
    await proxy.caught_up()
    assert proxy.files_holding("rozac") == []
    for listed in (await me.call("GET /requests?limit=4"))["requests"]:
        assert "Prozac" not in str(await me.call(f"GET /requests/{listed['id']}"))


async def test_a_list_of_facts_loses_only_that_line(me):
    await me.tell(f"Remember that {FACTS[0][1]}", "Remember that I live in Ghent")
    await me.tell("What do you know about me?")
    await me.forget("f", WORDS[0])
    assert (await me.texts())[-1].splitlines()[1:] == ["[forgotten]", "- I live in Ghent"]


async def test_a_reply_that_repeats_a_note_loses_that_sentence(me, proxy, upstream):
    await me.tell("Remember that my parrot is called Zanzibar")
    upstream.script = "Zanzibar would enjoy mango. Serve it cold."
    chat = await me.tell("Suggest a birthday treat for my parrot")
    assert "Zanzibar" in upstream.last.text
    await me.tell("Forget my parrot")
    await chat.say("And another")
    assert (await me.texts()).count("[forgotten] Serve it cold.") == 2
    assert proxy.files_holding("anzibar") == []


async def test_a_conversation_that_was_told_other_things_keeps_its_notes(me, upstream):
    await me.tell(*(f"Remember that {fact}" for _, fact, _ in FACTS[:2]))
    chat = await me.tell(QUESTIONS[0])
    before = upstream.last.body["messages"], await me.rows(handoff_documents)
    assert WORDS[0] in str(before[0]) and WORDS[1] not in str(before[0])
    await me.tell("Forget my locker")
    assert any(WORDS[0] in row.ledger for row in await me.rows(ledgers))
    assert await me.rows(handoff_documents) == before[1] != []
    await chat.say("Carry on then")
    assert upstream.last.body["messages"][:1] == before[0]


async def test_branches_are_listed_and_forgotten_as_one_conversation(me, proxy, upstream):
    for reply in ("Try Thessaly.", "Try Pomerania."):
        upstream.script = reply
        await me.tell("Name another", history=dialogue("Name a region to walk in", "Umbria."))
    (listed,) = (await me.call("GET sessions"))["items"]
    assert (len(await me.rows(sessions)), listed["moments"]) == (2, 5)
    await me.forget("s", "Pomerania")
    assert set(await me.texts()) == {""} and (await me.call("GET sessions"))["items"] == []
    assert proxy.files_holding("hessal") == proxy.files_holding("omerani") == []


async def test_a_conversation_that_is_kept_apart_changes_no_other(me, proxy, upstream):
    proxy.configure(**APART, handoff={"when": "always"})
    upstream.script = "Your locker is 214."
    first, second = [
        await me.tell(f"Plan my {day}", "My locker is 214.") for day in ("Monday", "Friday")
    ]
    others = [
        (await me.rows(table))[-1] for table in (moments, sessions, ledgers, handoff_documents)
    ]
    assert (await first.say("Forget my locker")).text.startswith("Forgotten")
    for table, row in zip((moments, sessions, ledgers, handoff_documents), others, strict=True):
        assert row in await me.rows(table)
    await second.say("Draft a label for it")
    assert (await me.facts(), (await me.texts())[-1]) == (["My locker is 214"], upstream.script)


async def test_a_fact_stays_while_another_message_states_it(me):
    await me.tell("I live in Ghent. Name a bakery.")
    await me.tell("I live in Ghent. Name a museum.")
    await me.forget("s", "bakery")
    assert await me.facts() == ["I live in Ghent"]
    await me.forget("s", "museum")
    assert await me.facts() == []


async def test_forgetting_a_correction_leaves_what_it_had_replaced(me):
    await me.tell("I live in Ghent.")
    await me.tell("Actually, I live in Leuven.")
    await me.forget("m", "Leuven")
    assert await me.facts() == ["I live in Ghent"]


async def test_what_was_forgotten_can_open_a_conversation_again(me):
    await me.tell("I live in Ghent, near the docks.", "Plan a walk")
    await me.forget("s", "Ghent")
    await me.tell("I live in Ghent, near the docks.")
    assert "Ghent" in str(await me.facts())


async def test_a_summary_loses_only_the_lines_that_came_from_it(me, proxy):
    await me.tell(
        "We agreed to paint the boathouse vermilion.", "We agreed to sell the canoe in May."
    )

    def fold(db):
        own = moments.c.owner_id == owner_id
        db.execute(moments.update().where(own).values(time=moments.c.time - 40 * ageing.DAY))

    owner_id, store = (await me.rows(moments))[0].owner_id, proxy.services.notebook.store
    await store.write(fold)
    await invoke("notebook", "compact", "--home", proxy.home.path)
    await me.forget("m", "vermilion")
    assert (await me.texts())[-1].splitlines()[1:] == ["user: We agreed to sell the canoe in May."]
    (session,) = await me.rows(sessions)
    assert "canoe" in session.task and "canoe" in session.summary
    assert proxy.files_holding("ermilion") == []


async def test_a_dry_run_shows_the_items_and_erases_nothing(me, proxy, upstream):
    upstream.script = "Marigold is a fine name. Goats need company."
    await me.tell("The goat was named Marigold by the children. What does she eat?")
    before, owner = await me.texts(), (await me.rows(moments))[0].owner_id
    shown = await me.call("POST forget", {"what": "marigold", "dry_run": True})
    assert [(each["text"], each["whole"]) for each in shown["items"]] == [
        ("The goat was named Marigold by the children", True),
        ("The goat was named Marigold by the children.", False),
        ("Marigold is a fine name.", False),
    ]
    command = ("notebook", "forget", "marigold", "--owner", owner, "--home", proxy.home.path)
    assert "part of a message: Marigold is a" in (await invoke(*command, "--dry-run")).out
    assert await me.texts() == before
    assert "Marigold is a" in (await invoke(*command)).err
    assert await me.texts() == ["[forgotten] What does she eat?", "[forgotten] Goats need company."]


async def test_a_long_conversation_goes_in_slices(me, proxy):
    said = [f"Entry Q{n}x of the harbour log." for n in range(250)]
    await me.tell("Close the log", history=dialogue(*said))
    assert (await me.forget("s", "harbour"))["more"] == 52
    assert set(await me.texts()) == {""} and proxy.files_holding("harbour log") == []


@pytest.mark.parametrize(
    ("said", "reply", "words"),
    [
        ("My wife is Maria.", "I think Maria might like a scarf.", "Forget my wife"),
        ("My salary is 83000 euros.", "So 83,000 comes in.", "Forget my salary"),
        ("My phone is 0471 22 33 44.", "Dial +32 471223344.", "Forget my phone"),
        (
            "my cat is called pumpernickel.",
            "Dear Pumpernickel!",
            "Forget that my cat is called pumpernickel",
        ),
        (
            "My dentist is Dr. Vlaeminck.",
            "Dear Dr. Vlaeminck.",
            "Forget what I said about my dentist",
        ),
        ("I'm pregnant.", "As you are pregnant, rest.", "Forget that I am pregnant"),
        (
            "I have diabetes.",
            "Since you have diabetes, try salmon.",
            "Forget what I said about diabetes",
        ),
    ],
)
async def test_a_reply_may_spell_it_otherwise(me, upstream, said, reply, words):
    upstream.script = f"{reply} Good luck."
    await me.tell(f"{said} Plan the week.")
    await me.tell(words)
    assert (await me.texts())[:2] == ["[forgotten] Plan the week.", "[forgotten] Good luck."]


async def test_words_are_found_in_a_script_without_spaces(me):
    await me.tell("我住在成都。我喜欢喝茶。")
    await me.call("POST forget", {"what": "成都"})
    assert (await me.texts())[0] == "[forgotten]我喜欢喝茶。"


async def test_a_new_checkpoint_quotes_only_what_is_left(me, proxy, upstream):
    proxy.configure(upstream={"context_tokens": 2000})
    opening = dialogue("My landlord is Fitzwilliam. My rent is 1375 euros.", "Noted.")
    chat = await me.tell("Carry on", history=[*opening, *long_history(30)])
    assert "Fitzwilliam" in upstream.last.text
    await me.tell("Forget my landlord")
    await chat.say("What did I say about the rent and the landlord? Explain it")
    assert "Fitzwilliam" not in upstream.last.text and "1375" in upstream.last.text


async def test_the_same_history_in_a_conversation_that_is_kept_apart_is_stored_whole(me, proxy):
    proxy.configure(**APART)
    said = dialogue("My locker is 214.", "Noted.")
    for name, words in (("a", "Plan it"), ("a", "Forget my locker"), ("b", "Plan it")):
        await proxy.send([*said, user(words)], {"X-Senter-Session": name})
    assert (await me.texts()).count("My locker is 214.") == 1


async def test_others_are_stored_while_a_long_conversation_is_forgotten(me, proxy):
    await me.tell("Close the log", history=dialogue(*(f"Log entry Q{n}x." for n in range(2000))))
    forgetting, other, meanwhile = asyncio.create_task(me.forget("s", "Log")), f"{proxy.key}2", []
    while not forgetting.done():
        await proxy.chat(key=other).say(f"Name bird number {len(meanwhile)}")
        meanwhile.append(sum(map(bool, await me.texts())))
    await forgetting
    assert any(0 < left < 2000 for left in meanwhile) and set(await me.texts()) == {""}
    assert len(await proxy.stored(moments, other)) == 2 * len(meanwhile)
    assert "notebook" not in (await proxy.health())["problems"]
