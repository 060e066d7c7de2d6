""" "Remember" and "forget" in a chat: in turn, across a crash, and with a truthful reply."""

import asyncio
import contextlib

import pytest

from senter_proxy.failure import Unavailable
from senter_proxy.notebook import orders
from senter_proxy.notebook.store import tables
from tests.support.billing import long_history
from tests.support.notebooks import Owner
from tests.support.proxy import RunningProxy, dialogue, user
from tests.support.servers import new_notebook

LOCKER = "Remember that my locker number is 7214"


@contextlib.contextmanager
def waiting_to_be_written(monkeypatch, proxy):
    """This owner's exchanges are taken to be behind, as after a huge history."""
    released, given = asyncio.Event(), proxy.services.notebook.upkeep.queue.drained

    async def drained(owner_key=None):
        if owner_key:
            await released.wait()
        return await given(owner_key)

    with monkeypatch.context() as patch:
        patch.setattr(proxy.services.notebook.upkeep.queue, "drained", drained)
        patch.setattr(proxy.services.notebook.orders, "_in_turn", drained)
        patch.setattr(orders, "PATIENCE_S", 0.05)
        yield released


async def test_the_reply_says_what_went(me, proxy):
    await me.tell("Remember that my locker number is 9", LOCKER)
    said = await proxy.chat().say("Please remove my locker number from your memory")
    assert said.text == (
        "Forgotten: “my locker number is 7214”. I erased 1 earlier version and 4 passages with it."
    )
    await me.written()
    assert proxy.files_holding("is 7214") == []


@pytest.mark.slow
async def test_another_owners_huge_history_does_not_hold_it_up(me, proxy):
    await me.tell(LOCKER)
    await proxy.send([*long_history(250), user("Go on")], {"Authorization": f"Bearer {proxy.key}2"})
    assert (await proxy.chat().say("Forget my locker")).text.startswith("Forgotten")
    assert await me.facts() == []


async def test_it_comes_after_what_the_owner_said_before(me, proxy):
    await proxy.send([*long_history(150), user("My locker number is 7214.")])
    assert "forgotten" in (await proxy.chat().say("Forget my locker")).text.lower()
    assert await me.facts() == [] and "7214" not in str(await me.texts())


async def test_while_it_waits_the_person_is_told_and_later_facts_are_spared(
    me, proxy, upstream, monkeypatch
):
    await me.tell(LOCKER)
    with waiting_to_be_written(monkeypatch, proxy) as released:
        assert "Nothing is forgotten yet" in (await proxy.chat().say("Forget my locker")).text
        assert (await proxy.chat().say("Forget about the tests")).route == "escalate"
        await proxy.chat().say("My locker number is 9046.")
        await proxy.services.notebook.upkeep.queue.drained()
        released.set()
    assert await me.facts() == ["My locker number is 9046"]
    assert "7214" not in str([await me.texts(), await me.rows(tables.facts), upstream.received])


@pytest.mark.parametrize("scope", ["owner", "conversation"])
@pytest.mark.slow
async def test_orders_outlive_a_crash(upstream, tmp_path, monkeypatch, scope):
    proxy = RunningProxy(tmp_path, upstream.url, new_notebook() | {"scope": scope})
    me, upstream.script = Owner(proxy), "Noted."
    async with proxy.running():
        messages = (await me.tell("Plan my week", LOCKER)).messages
        chat = proxy.chat(*messages)
        with waiting_to_be_written(monkeypatch, proxy), monkeypatch.context() as crash:
            crash.setattr(proxy.services.notebook, "note", lambda *_, **__: None)
            await chat.say("Forget my locker")
            assert (
                "I'll remember" in (await chat.say("Remember that my dog is called Biscuit")).text
            )
            await proxy.server.chat.finish_shadowing()
            for running in proxy.services.notebook.orders._running.values():
                running.task.cancel()
    async with proxy.running():
        assert await me.facts() == ["my dog is called Biscuit"]
        assert (
            "Biscuit" in (await proxy.chat(*chat.messages).say("What do you know about me?")).text
        )
        await me.written()
        assert proxy.files_holding("is 7214") == []


async def test_a_failing_store_is_told_and_nothing_goes_upstream(me, proxy, upstream, monkeypatch):
    def refuse(*_):
        raise Unavailable("the disk is full")

    await me.tell(LOCKER)
    monkeypatch.setattr(orders, "_place", refuse)
    for history in ((), dialogue("I need help", "Which one is it?")):
        assert "cannot be written" in (await proxy.chat(*history).say("Forget my locker")).text
    assert (len(await me.facts()), upstream.received) == (1, [])


async def test_a_short_deadline_does_not_leave_it_to_the_upstream(me, proxy):
    await me.tell(LOCKER)
    proxy.configure(senter={"timeout_ms": 1})
    assert (await proxy.chat().say("Forget my locker")).text.startswith("Forgotten")


@pytest.mark.parametrize(
    "words",
    ["Forget my locker number.", "Forget my locker number. Then write a rhyme about my locker."],
)
async def test_a_request_to_forget_does_not_bring_the_fact_upstream(me, proxy, upstream, words):
    await me.tell(LOCKER)
    said = await proxy.chat(*dialogue("I need help", "Which one is it?")).say(words)
    assert said.route == "escalate" and "7214" not in upstream.last.text


async def test_nor_does_an_earlier_note_of_its_conversation(me, upstream):
    await me.tell(LOCKER)
    upstream.script = "Here is one. Shall I go on?"
    chat = await me.tell("Write a rhyme about my locker number")
    assert "7214" in upstream.last.text
    assert (await chat.say("Forget my locker")).route == "escalate"
    assert "7214" not in upstream.last.text and await me.facts() == []


@pytest.mark.parametrize("words", ["Forget that I live in Ghent", "Forget where I live"])
async def test_nothing_is_erased_on_a_guess(me, proxy, words):
    await me.tell("Remember that my old mother lives in Ghent")
    assert not (await proxy.chat().say(words)).text.startswith("Forgotten")
    assert len(await me.facts()) == 1


async def test_a_fact_that_says_more_than_was_named_is_only_set_aside(me, proxy):
    both = "my flight is on Monday and my hotel is the Hilton"
    await me.tell(f"Remember that {both}")
    said = await proxy.chat().say("Forget my flight")
    assert said.text.startswith("Nothing is forgotten yet") and both in said.text
    assert [(row.text, row.review) for row in await me.rows(tables.facts)] == [(both, "rejected")]


async def test_a_statement_that_is_no_fact_is_found_by_its_subject(me, proxy):
    await me.tell("Yesterday the landlord doubled my rent without warning. Draft a letter.")
    offered = (await proxy.chat().say("Forget my rent")).text
    assert offered.endswith("- Yesterday the landlord doubled my rent without warning")
    assert "doubled" in (await proxy.chat().say("Forget what I said about the landlord")).text
    await me.written()
    assert proxy.files_holding("doubled") == [] and "Draft a letter." in (await me.texts())[0]


@pytest.mark.parametrize(
    ("facts", "words", "gone"),
    [
        (["my sister's address is 12 Elm Street"], "Forget my address", None),
        (["my code review checklist is in Notion"], "Forget the code", None),
        (
            ["my address is 4 Oak Lane", "my sister's address is 12 Elm Street"],
            "Forget my address",
            0,
        ),
        (
            ["Anna owes Bob 50 euros", "Bob owes Anna 50 euros"],
            "Forget that Bob owes Anna 50 euros",
            1,
        ),
        (["Anna owes Bob 50 euros"], "Forget that Bob owes Anna 50 euros", None),
        (["my dog's name is Biscuit"], "Forget my dog", 0),
        (["my gym locker number is 12"], "Forget my locker, I don't use it anymore", 0),
        (["I live in Ghent"], "Forget where I live", 0),
        (["I have a peanut allergy"], "Forget my peanut allergy", 0),
    ],
)
async def test_only_the_fact_that_is_plainly_named_goes(me, facts, words, gone):
    await me.tell(*(f"Remember that {each}" for each in facts))
    await me.tell(words)
    assert await me.facts() == [each for at, each in enumerate(facts) if at != gone]


async def test_a_correction_in_the_form_of_a_wish_erases_nothing(me):
    await me.tell("Remember that my locker number is 12")
    await me.tell("Actually, forget my locker number, it's 14 or so")
    assert "my locker number is 12" in [row.text for row in await me.rows(tables.facts)]


async def test_asking_twice_does_not_store_it_again(me, proxy):
    for words in (LOCKER, *["Forget that my locker number is 7214"] * 2):
        await me.tell(words)
    assert "7214" not in str(await me.texts())
    assert (await proxy.chat().say("What's my locker number?")).route == "escalate"


@pytest.mark.parametrize(
    "words", ["Please erase my locker number.", "I'd like you to forget my locker"]
)
async def test_another_wording_gains_no_note_of_it(me, upstream, words):
    await me.tell(LOCKER)
    await me.tell(words, history=dialogue("I need help", "Which one is it?"))
    assert "7214" not in upstream.last.text


async def test_a_fact_that_is_taught_again_is_stored_once(me):
    for words in (LOCKER, "Forget my locker", LOCKER):
        await me.tell(words)
    assert sum("7214" in each for each in await me.texts()) == 2
