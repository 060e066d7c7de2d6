"""Recall, facts and forgetting, as a person meets them."""

import asyncio
from datetime import date

import pytest

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.store.tables import facts, moments
from senter_proxy.notebook.upkeep import Upkeep
from tests.support.proxy import dialogue, system, user


@pytest.fixture(autouse=True)
def terse_upstream(upstream, proxy, reader):
    upstream.script = "Noted."


async def tell(proxy, *said, **options):
    chat = proxy.chat(**options)
    for words in said:
        await chat.say(words)
    await proxy.caught_up()
    return chat


async def current_facts(proxy):
    return [row.text for row in await proxy.stored(facts) if row.replaced_by is None]


@pytest.mark.parametrize(
    ("told", "asked"),
    [
        ("My locker number is 214.", "What's my locker number?"),
        ("Let's go with 96 bpm for the tempo.", "what did we decide about the tempo?"),
        ("The dress rehearsal is on Thursday.", "When is the dress rehearsal?"),
        ("I live in Ghent.", "where do I live"),
    ],
)
async def test_a_detail_is_quoted_with_its_date_in_a_later_conversation(
    proxy, upstream, told, asked
):
    await tell(proxy, told)
    said = await proxy.chat().say(asked)
    today = date.today()
    assert (said.route, said.intent, len(upstream.received)) == ("recall", "recall", 1)
    assert said.text == f"On {today.day} {today:%B %Y} you said: “{told}”"


async def test_a_history_that_was_never_stored_can_be_quoted(proxy):
    explained = await proxy.explain(
        dialogue("My locker is 214.", "Noted.", "what is my locker number")
    )
    assert "214" in explained["answer"]


@pytest.mark.parametrize(
    ("told", "asked"),
    [
        (["My sister's cat is called Miso."], "What is my cat called?"),
        (["My cat is called Miso."], "What is my sister's cat called?"),
        (["My locker number is 214."], "What's my gym locker number?"),
        (["My work phone number is 555-0100."], "What's my phone number?"),
        (["My phone is a Pixel 7."], "What's my phone number?"),
        (["My laptop is slow."], "What's my laptop?"),
        (["If I win, my budget is 900."], "What's my budget?"),
        (["My flight is not on Friday."], "When is my flight?"),
        (["My flight is at 9:15 tomorrow."], "When is my flight?"),
        (["Proofread this: My name is Edda."], "What's my name?"),
        (["My dentist is Okoro.", "Okoro has retired."], "Who is my dentist?"),
        (["My locker is 214.", "They gave me a different one, 318."], "What's my locker number?"),
        (["My locker is 214. Just kidding."], "What's my locker number?"),
        (["My wedding is on 9 June.", "The wedding is off."], "When is my wedding?"),
        (
            ["Let's set the tempo to 120.", "Too fast. Try 100."],
            "What did we decide about the tempo?",
        ),
        (["We still need to decide the tempo."], "What did we decide about the tempo?"),
        (["My flight to Rome is on 3 May."], "When is my flight from Rome?"),
        (["In 2015 I lived in Paris."], "Where do I live?"),
        (["I used to work at Norvik."], "Where do I work?"),
        (
            ['A letter says "I am Coyle. My date of birth is 3 June 1961."'],
            "What's my date of birth?",
        ),
        (["My old address was 12 Elm Street"], "What's my address?"),
        (["my mums dentist is Dr Okafor"], "who is my dentist"),
        (["my height is 187 cm", "typo, 178"], "whats my height"),
        (["i have 11 kids", "jk"], "how many kids do i have"),
        (["Please proofread my friend's CV.", "I am a vet. I live in Dundee."], "Where do I live?"),
        (["Remember my allergy is peanuts", "Remember my allergy is fish"], "What's my allergy?"),
        (["Tom thinks my locker is 300."], "What's my locker number?"),
        (["My daughter is 7 minutes late."], "How old is my daughter?"),
        (["Is this sentence grammatical? My name is Pedro."], "What's my name?"),
        (["My budget is 900."], "Is my budget enough, and what should I buy?"),
    ],
)
async def test_a_near_match_is_not_answered(proxy, told, asked):
    await tell(proxy, *told)
    assert (await proxy.explain(asked))["route"] == "escalate"


async def test_a_date_that_moved_twice_escalates_with_all_three_in_order(proxy, upstream):
    await tell(proxy, "The audit is on Monday.", "It moved to Wednesday.", "Make that Friday.")
    assert (await proxy.chat().say("When is the audit?")).route == "escalate"
    sent = upstream.last.text
    assert 0 < sent.index("Monday") < sent.index("Wednesday") < sent.index("Friday")


async def test_a_change_that_the_assistant_made_counts_as_a_conflict(proxy):
    history = dialogue(
        "My flight is at 9:15.", "I have moved your flight to 11:40.", "When is my flight?"
    )
    assert (await proxy.explain(history))["route"] == "escalate"


@pytest.mark.parametrize(
    ("teller", "asker"), [({"user": "u1"}, {"user": "u12"}), ({}, {"key": "another"})]
)
async def test_one_owner_never_sees_anothers_notebook(proxy, upstream, teller, asker):
    await tell(proxy, "my locker is 214", **teller)
    said = await proxy.chat(**asker).say("what's my locker number?")
    assert "214" not in said.text + upstream.last.text
    assert "214" in (await proxy.chat(**teller).say("what's my locker number?")).text


async def test_conversation_scope_keeps_conversations_apart_even_after_it_is_lifted(
    proxy, upstream
):
    proxy.configure(notebook={"scope": "conversation"})
    first = await tell(proxy, "hi", "my locker is 214")
    assert "214" in (await first.say("what's my locker number?")).text
    for policy in ({"notebook": {"scope": "conversation"}}, {}):
        proxy.configure(**policy)
        second = await tell(proxy, "hi", "forget my locker", "what's my locker number?")
        assert "214" not in str(second.messages) + upstream.last.text
    assert await current_facts(proxy) == ["my locker is 214"]


async def test_a_fact_is_stored_once_and_only_from_the_persons_own_words(proxy, upstream):
    upstream.script = "My name is Hermes."
    chat = proxy.chat(system("You are a helpful assistant. The user is called Sam."))
    await chat.say("My locker is 214.")
    for number in range(20):
        await chat.say(f"Is 214 near locker {number}?")
    result = {"role": "tool", "tool_call_id": "1", "content": "My address is 4 Elm Road."}
    await proxy.send(
        [
            *chat.messages,
            user("look it up"),
            {"role": "assistant", "tool_calls": [{"id": "1"}]},
            result,
        ]
    )
    assert await current_facts(proxy) == ["My locker is 214"]


async def test_an_apps_input_is_not_taken_for_the_persons_own_words(proxy, upstream):
    await proxy.chat(system("Translate every message into French.")).say("My name is Edda.")
    await proxy.caught_up()
    await proxy.chat().say("What is my name?")
    assert (await current_facts(proxy), upstream.last.handoffs) == ([], [])


async def test_a_taught_fact_reaches_the_upstream_where_it_applies(proxy, upstream):
    said = await proxy.chat().say("Remember that I decline meetings on Mondays")
    assert (said.intent, upstream.received) == ("remember", [])
    await proxy.caught_up()
    await proxy.chat().say("Suggest a day next week for a call with the auditors")
    assert upstream.last.handoffs[0]["facts"] == [f"{date.today()}: I decline meetings on Mondays."]
    await proxy.chat().say("Name three moons of Saturn")
    assert upstream.last.handoffs == []


async def test_a_liking_is_sent_where_it_may_apply(proxy, upstream):
    await tell(proxy, "I like jazz")
    await proxy.chat().say("Convert this table to CSV")
    assert upstream.last.handoffs == []
    await proxy.chat().say("Suggest some records")
    assert upstream.last.handoffs[0]["facts"] == [f"{date.today()}: I like jazz."]


async def test_an_earlier_question_is_no_memory_even_without_its_mark(proxy, upstream):
    await tell(proxy, "what is the capital of peru")
    await proxy.chat().say("what is the capital of peru today")
    assert upstream.last.handoffs == []


async def test_remember_after_a_piece_of_work_is_stored_and_escalated(proxy):
    chat = proxy.chat(*dialogue("A dinner idea", "Roast a chicken with lemon. " * 10))
    assert (await chat.say("remember that I am vegan")).route == "escalate"
    assert await current_facts(proxy) == ["I am vegan"]


async def test_a_correction_replaces_a_fact_and_keeps_its_history(proxy):
    await tell(proxy, "My shoe size is 43.")
    await tell(proxy, "My shoe size is now 44.")
    old, new = await proxy.stored(facts)
    assert (old.replaced_by, new.text) == (new.id, "My shoe size is now 44")
    assert (await proxy.chat().say("What do you know about me?")).text.endswith(f":\n- {new.text}")


async def test_what_is_forgotten_leaves_the_disk_and_a_resent_history_does_not_restore_it(
    proxy, upstream
):
    upstream.script = "Quillamere it is."
    chat = await tell(proxy, "My boat is called Quillamere. The mast is new.")
    assert proxy.files_holding("Quillamere")
    said = await chat.say("Forget that my boat is called Quillamere")
    assert (said.route, said.intent) == ("recall", "forget")
    upstream.script = "Your boat is called Quillamere."
    await chat.say("Tell me about sails")
    upstream.script = "Noted."
    await proxy.caught_up()
    assert await current_facts(proxy) == []
    assert proxy.files_holding("uillamer") == []
    assert "The mast is new." in (await proxy.stored(moments))[0].text
    await proxy.send(
        [chat.messages[0], *dialogue("x", "Fine.", "and ropes?")[1:]], {"X-Senter-Session": "fork"}
    )
    await proxy.caught_up()
    assert proxy.files_holding("uillamer") == []


@pytest.mark.parametrize(
    ("asked", "answer"),
    [("What do you know about me?", "number 41"), ("Forget that my locker is number 41", "Forgot")],
)
@pytest.mark.slow
async def test_just_after_a_restart_it_waits_for_the_notebook(
    own_proxy, monkeypatch, asked, answer
):
    async with own_proxy.running():
        await own_proxy.chat().say("Remember that my locker is number 41")
    needed = asyncio.Event()

    def patch(name, before):
        original = getattr(Upkeep, name)

        async def patched(*arguments):
            await before()
            return await original(*arguments)

        monkeypatch.setattr(Upkeep, name, patched)

    async def need():
        needed.set()

    patch("_open", needed.wait)
    patch("opening", need)
    async with own_proxy.running(wait=False):
        said = await own_proxy.chat().say(asked)
        needed.set()
    assert answer in said.text


async def test_a_notebook_that_cannot_be_read_is_not_called_empty(proxy, monkeypatch):
    def fail(*_):
        raise Unavailable("the store has just gone away")

    await tell(proxy, "Remember that my locker is number 41")
    monkeypatch.setattr("senter_proxy.notebook.notebook.locate", fail)
    assert (await proxy.chat().say("What do you know about me?")).route == "escalate"


async def test_a_request_is_not_quoted_as_its_own_answer(proxy):
    await tell(proxy, "write a birthday line for my cat")
    assert (await proxy.chat().say("what was the birthday line for my cat?")).route == "escalate"


async def test_what_was_forgotten_can_be_told_again(proxy):
    await tell(
        proxy, "remember that my locker is 214", "forget that", "remember that my locker is 214"
    )
    assert await current_facts(proxy) == ["my locker is 214"]


async def test_an_unclear_forget_removes_nothing(proxy):
    await tell(proxy, "My gym locker is 214.", "My work locker is 9.")
    assert "several" in (await proxy.chat().say("forget my locker")).text
    assert (await proxy.chat().say("forget about the tests")).route == "escalate"
    assert len(await current_facts(proxy)) == 2


async def test_memory_stays_within_its_cap(proxy, upstream):
    await tell(
        proxy,
        *(f"My greenhouse bed {n} holds tomatoes of the kind {n * 7}. " * 3 for n in range(12)),
    )
    proxy.configure(notebook={"memory_tokens": 200})
    await proxy.chat().say("What did I say about my greenhouse beds, all in all?")
    sent = upstream.last.body["messages"][0]["content"]
    assert "tomatoes" in sent
    assert proxy.services.models.tokens.count(sent) <= 200 + 20  # and the question


@pytest.mark.parametrize(
    ("first", "then", "asked"),
    [
        ("My manager is Ana.", "I report to Ben now.", "Who is my manager?"),
        ("My manager is Ana.", "Ana has left.", "Who is my manager?"),
        ("My manager is Tom.", "Draft a hello email to my new manager Priya", "Who is my manager?"),
        ("I work for Norvik.", "got laid off this morning. what now", "who do i work for"),
        ("My diagnosis is gout.", "Please erase anything about my health.", "What's my diagnosis?"),
        ("I live in Ghent.", "My flat is in Namur.", "Where do I live?"),
        (
            "My dentist appointment is on Tuesday.",
            "The clinic rescheduled me to Friday.",
            "When is my dentist appointment?",
        ),
    ],
)
async def test_a_change_in_other_words_in_another_conversation_escalates(proxy, first, then, asked):
    await tell(proxy, first)
    await tell(proxy, then)
    assert (await proxy.explain(asked))["route"] == "escalate"


async def test_a_change_to_something_else_does_not_stop_a_quotation(proxy):
    await tell(proxy, "My daughter goes to school in Deurne.")
    await tell(proxy, "I have given up the violin.")
    assert "Deurne" in (await proxy.explain("Where does my daughter go to school?"))["answer"]


async def test_a_conversation_that_opens_like_an_earlier_one_is_a_new_one(proxy):
    await tell(proxy, "What do you know about me?", "Remember that I am allergic to peanuts")
    assert "peanuts" in (await proxy.chat().say("What do you know about me?")).text
    for words in ("I live in Ghent.", "I moved to Lisbon.", "I live in Ghent."):
        await tell(proxy, words)
    assert (await current_facts(proxy))[-2:] == ["I moved to Lisbon", "I live in Ghent"]


async def test_forget_is_carried_out_even_when_the_upstream_must_reply(proxy, upstream):
    await tell(proxy, "Remember that my locker is 214")
    said = await proxy.chat(*dialogue("I need help", "Which one is it?")).say("Forget my locker.")
    assert (said.route, await current_facts(proxy)) == ("escalate", [])
    assert "214" not in upstream.last.text


async def test_forgetting_spares_what_was_said_of_other_people(proxy):
    for words in (
        "I live in Ghent.",
        "Remember that my mother lives in Ghent",
        "Forget that I live in Ghent",
    ):
        await tell(proxy, words)
    assert await current_facts(proxy) == ["my mother lives in Ghent"]


async def test_open_webuis_users_do_not_share_a_notebook(proxy, upstream):
    async def say(person, words):
        body, headers = {"model": "m", "messages": [user(words)]}, {"X-OpenWebUI-User-Id": person}
        async with proxy.post(body, headers=headers) as reply:
            text = await reply.text()
        await proxy.services.notebook.caught_up(vectors=False)
        return text

    await say("u-1", "Remember that my locker is 2146")
    assert "2146" not in await say("u-2", "what's my locker?") + upstream.last.text
    assert "2146" in await say("u-1", "what's my locker?")
