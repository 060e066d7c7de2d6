"""A person's say on facts, from the command line, beside a running proxy."""

import json

import pytest

from senter_proxy.notebook.store.tables import moments
from tests.support.facts import Facts

QUESTION = "Suggest a dinner for tonight"


@pytest.fixture
def mine(proxy):
    return Facts(proxy)


@pytest.fixture
def sent(proxy, upstream):
    async def opening_anew():
        await proxy.chat().say(QUESTION)
        return upstream.last.text

    return opening_anew


async def as_json(mine, *command):
    return json.loads((await mine.command(*command, "--json")).out)


async def test_facts_lists_those_in_use_and_review_those_that_want_a_look(mine):
    rejected = mine.add("I am a pirate", review="rejected")
    doubted = mine.add("I am late", review="doubted")
    learned = mine.add("Ghent", "place", asked="Where do you live?", speaker="Ann")
    written = mine.add("Keeps bees", origin="written")
    taught = mine.add("My locker is 9", origin="taught")
    pinned = mine.add("I weld", "work", review="confirmed", pin="pinned")
    replaced = mine.add("My locker is 214", replaced_by=taught, review="doubted")

    async def ids(*command):
        return [row["id"] for row in await as_json(mine, *command)]

    assert await ids("review") == [written, learned, doubted, rejected]
    assert await ids("facts") == [learned, written, taught, pinned]
    assert set(await ids("facts", "--history")) - set(await ids("facts")) == {
        rejected,
        doubted,
        replaced,
    }
    listed = (await mine.command("facts")).out
    assert "learned: Ghent  [place, said by Ann]  (asked “Where do you live?”)" in listed
    assert "I weld  [work, confirmed, pinned]" in listed


async def test_each_say_reaches_the_next_conversation(mine, sent):
    nuts = mine.add("I am allergic to walnuts", "health")
    welder = mine.add("I am a welder", "work", review="doubted")
    assert "walnuts" in await sent()
    for command, fact, expected in (
        ("reject", nuts, []),
        ("confirm", nuts, ["walnuts"]),
        ("pin", welder, ["walnuts", "welder"]),
        ("unpin", nuts, ["welder"]),
    ):
        assert (await mine.command(command, fact)).status == 0
        text = await sent()
        assert [word for word in ("walnuts", "welder") if word in text] == expected, command
    assert await mine.marks() == [("confirmed", "unpinned"), ("confirmed", "pinned")]


async def test_confirming_one_fact_does_not_hide_the_rejection_of_others(proxy, mine, sent):
    """The ids are such that the changes would cancel out in a sum."""
    first = 10**6 + mine.owner * 10
    mine.add("I am allergic to walnuts", "health", id=first, review="confirmed")
    mine.add("I am vegan", "diet", id=first + 1, review="confirmed")
    mine.add("I live in Ghent", "place", id=2 * first + 1, review="rejected")
    assert "walnuts" in await sent()
    await mine.command("reject", first, first + 1)
    await mine.command("confirm", 2 * first + 1)
    text = await sent()
    assert ("walnuts" in text, "Ghent" in text) == (False, True)


async def test_a_wrong_id_is_named_and_nothing_changes(proxy, mine):
    good = mine.add("My locker is 9")
    old = mine.add("My locker is 214", replaced_by=good)
    theirs = Facts(proxy, "another key").add("I am vegan")
    for wrong, cause in (
        (old, f"f_{old} has been replaced by f_{good}"),
        (theirs, f"there is no f_{theirs}"),
        (10**17, "there is no f_"),
        (10**30, "not a fact's id"),
        ("m_1", "not a fact's id"),
        ("locker", "not a fact's id"),
    ):
        ran = await mine.command("reject", good, wrong)
        assert (ran.status, ran.out, cause in ran.err) == (2, "", True), ran.err
    assert await mine.marks() == [(None, None)] * 2


async def test_on_a_terminal_one_key_settles_each_fact(mine, monkeypatch):
    for number in range(6):
        mine.add(f"Fact {number}\x1b[2J\nf_0  forged")
    monkeypatch.setattr("senter_proxy.cli.review._is_terminal", lambda: True)
    assert len((await mine.command("review", "--list")).out.splitlines()) == 6
    ran = await mine.command("review", typed="c?Rpusq")
    assert (ran.status, "\x1b" in ran.out, "\nf_0" in ran.out) == (0, False, False)
    assert (await mine.marks())[::-1] == [
        ("confirmed", None),
        ("rejected", None),
        ("confirmed", "pinned"),
        (None, "unpinned"),
        (None, None),
        (None, None),
    ]


async def test_the_profile_is_what_is_sent_and_says_why_the_rest_is_not(proxy, mine, sent):
    proxy.configure(
        notebook={"profile_tokens": 40},
        upstreams={"local": {"url": proxy.upstream_url}},
        dispatch=[{"name": "health", "match": "therapist", "to": "local", "private": True}],
    )
    mine.add("I am allergic to walnuts", "health")
    mine.add("My name is Bo", "name")
    mine.add("I weld", "work")
    long = mine.add("I live " + "far, " * 30 + "far away", "place")
    private = mine.add("I see a therapist", "health")
    anns = mine.add("I am pregnant", "health", speaker="Ann")
    shown, text = await as_json(mine, "profile"), await sent()
    lines = [each["line"] for each in shown["lines"]]
    assert len(lines) == 2 and 0 < shown["tokens"] <= shown["budget"] == 40
    assert len(lines) == text.count(lines[0][:10])
    assert all(line in text for line in lines)
    assert {each["id"]: each["why"] for each in shown["left_out"]} == {
        long: "no room under notebook.profile_tokens",
        private: "a private rule holds it back",
        anns: "goes only with messages from Ann",
    }
    in_profile, _, left_out = (await mine.command("profile", "--speaker", "Ann")).out.partition(
        "left"
    )
    assert "Ann: I am pregnant" in in_profile and "far away" in left_out
    proxy.configure(notebook={"scope": "conversation"})
    assert (await as_json(mine, "profile"))["lines"] == []


async def test_an_unpinned_fact_does_not_come_back_beside_its_neighbour(proxy, mine):
    await proxy.chat().say("Name a bird")
    source = (await proxy.stored(moments))[0].id
    mine.add("I have asthma", "health", moment_id=source)
    await mine.command("unpin", mine.add("I have gout", "health", moment_id=source))
    ((line, _),) = (each.values() for each in (await as_json(mine, "profile"))["lines"])
    assert line.endswith(": I have asthma.")


async def test_a_rejected_fact_is_not_found_in_its_message_either(proxy, upstream, mine):
    await proxy.chat().say("I keep my kayak in Zwevegem.")
    source = (await proxy.stored(moments))[0].id
    await proxy.caught_up()
    mine.add("I keep my kayak in Zwevegem", moment_id=source)

    async def is_known():
        upstream.reset()
        said = await proxy.chat().say("What did I tell you about where I keep my kayak?")
        return "Zwevegem" in said.text + "".join(each.text for each in upstream.received)

    assert await is_known()
    await mine.command("reject", *(row["id"] for row in await as_json(mine, "review")))
    assert not await is_known()
