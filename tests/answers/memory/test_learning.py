"""Which of a person's words become facts, and when they reach the upstream."""

from datetime import date

import pytest

from senter_proxy.notebook.store.tables import facts
from tests.support.proxy import dialogue, user


async def told_with(proxy, upstream, words, **options):
    await proxy.chat(**options).say(words)
    return upstream.last.text


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("I'm allergic to sesame, what can I cook?", ["I'm allergic to sesame"]),
        ("im a welder", ["im a welder"]),
        ("on levothyroxine btw. is grapefruit ok", ["on levothyroxine btw"]),
        ("My sister Runa lives nearby.", ["My sister Runa lives nearby"]),
        ("I'm vegan and my gate code is 5120", ["I'm vegan", "my gate code is 5120"]),
        ("My build is broken. My error is 404.", []),
        ("my bus is half an hour late, can i get a refund", []),
        ("Is my locker 214?", []),
        ("Suppose I live in Oslo and my rent is 900. Can I save?", []),
        ("Fix this letter: I live in Oslo.", []),
        ("from my cousin:\nI work at Nordbahn now. My wife is Ilse.\n\nwhat do i reply", []),
        ("I love it!", []),
    ],
)
async def test_only_the_persons_own_lasting_words_are_learned(me, words, found):
    await me.tell(words)
    assert await me.facts() == found


async def test_a_new_figure_in_the_same_form_replaces_the_old(me):
    await me.tell("My locker is 214.")
    await me.tell("My locker is now 9.")
    assert await me.facts() == ["My locker is now 9"]


async def test_a_short_answer_travels_with_its_question(me, proxy, upstream):
    await me.tell("shellfish", history=dialogue("plan a menu", "Do you have any allergies?"))
    sent = await told_with(proxy, upstream, "a paella recipe please")
    assert "asked “Do you have any allergies?”: shellfish" in sent


async def test_the_profile_goes_once_dated_whatever_the_subject(me, proxy, upstream):
    await me.tell("I'm six months pregnant")
    await me.tell("I collect stamps")
    chat = await me.tell("Which sushi should I order?", "Name a moon of Saturn")
    assert [each["facts"] for each in upstream.last.handoffs] == [
        [f"{date.today()}: I'm six months pregnant."]
    ]
    assert upstream.last.body["messages"][0] == upstream.received[-2].body["messages"][0]
    assert chat.messages[0] == user("Which sushi should I order?")


async def test_the_profile_keeps_to_its_tokens_in_every_turn(me, proxy, upstream):
    for food in ("walnuts", "celery", "mustard", "lupin", "kiwi", "sesame"):
        await me.tell(f"I'm allergic to {food}")
    proxy.configure(notebook={"profile_tokens": 45})
    await me.tell("Name a moon of Saturn", "Name a moon of Mars")
    assert upstream.last.text.count("allergic") == 2
    proxy.configure(notebook={"profile_tokens": 0})
    assert "allergic" not in await told_with(proxy, upstream, "Name a moon of Neptune")


@pytest.mark.usefixtures("reader")
@pytest.mark.parametrize(
    ("first", "then", "asked"),
    [
        ("I live in Ghent.", "we moved, the new flat is in Lille", "where do I live?"),
        ("I work at Norvik.", "got laid off on monday", "where do I work?"),
        ("We have a cat called Tofu.", "Tofu died this morning", "which litter suits my cat"),
        ("My browser is Firefox.", "switched to vivaldi for good", "which browser do I use"),
        ("I drive a Volvo V60.", "sold the volvo last week", "which tyres fit my car"),
    ],
)
async def test_a_change_stands_beside_what_it_changes(me, proxy, upstream, first, then, asked):
    await me.tell(first)
    await me.tell(then)
    assert (await proxy.chat().say(asked)).route == "escalate"
    assert 0 < upstream.last.text.index(first) < upstream.last.text.index(then)


async def test_a_secret_goes_only_to_a_message_that_names_it(me, proxy, upstream):
    upstream.script = "The shed code is 7731, then."
    await me.tell("the shed padlock code is 7731")
    upstream.script = "Noted."
    for words in (
        "how do I oil a padlock",
        "What did I say about gardening, all in all?",
        "what's my zip code?",
        "Review this code that draws a shed and its padlock",
    ):
        assert "7731" not in await told_with(proxy, upstream, words)
    assert "7731" not in (await proxy.chat().say("What do you know about me?")).text
    assert "7731" in await told_with(proxy, upstream, "text my brother the shed padlock code")


async def test_an_edited_facts_old_wording_is_left_out(me, proxy, upstream):
    await me.tell("My dentist is Dr Okoro. The waiting room is cold today.")
    fact = (await me.rows(facts))[0]
    await me.call(f"PUT facts/{fact.id}", {"text": "My dentist is Dr Lindqvist"})
    sent = await told_with(
        proxy, upstream, "What did I say about my dentist? Draft a card for them."
    )
    assert ("Lindqvist" in sent, "Okoro" in sent) == (True, False)


async def test_without_learning_only_what_is_taught_is_kept(me, proxy):
    proxy.configure(notebook={"learn": False})
    await me.tell("I live in Ghent.")
    await me.tell("pls note down that im coeliac")
    assert await me.facts() == ["im coeliac"]


@pytest.mark.usefixtures("reader")
async def test_a_named_speaker_is_not_quoted_what_was_said_under_no_name(me, proxy):
    await me.tell("My name is Dana.")
    asked = [user("what's my name?") | {"name": "Bo"}]
    assert (await proxy.explain(asked))["route"] == "escalate"


async def test_speakers_in_a_group_are_kept_apart(me, proxy, upstream):
    def said(name, words):
        return [user(words) | {"name": name}]

    await proxy.send(said("Ada", "I live in Ghent and I'm allergic to penicillin."))
    await me.written()
    assert (await proxy.send(said("Bo", "where do I live?"))).headers[
        "x-senter-route"
    ] == "escalate"
    assert "Ghent" not in upstream.last.text
    assert "Ghent" in (await proxy.explain(said("Ada", "where do I live?")))["answer"]
    await proxy.send(said("Ada", "Name a moon of Saturn"))
    assert f"{date.today()}, Ada: I live in Ghent" in upstream.last.text


async def test_a_checkpoint_keeps_the_conversations_own_profile(me, proxy, upstream):
    upstream.script = "Many temples open early, and most trains run on time. " * 30
    chat = await me.tell("Help me plan a trip", "my husband gets anaphylaxis from shellfish")
    proxy.configure(upstream={"context_tokens": 4096})
    for day in range(14):
        await chat.say(f"Describe day {day} of the trip")
    assert len(upstream.last.body["messages"]) < len(chat.messages) - 1
    assert "my husband gets anaphylaxis from shellfish" in upstream.last.handoffs[0]["facts"]
