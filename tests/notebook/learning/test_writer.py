import asyncio
import json
import time

import pytest
from aiohttp import web

from senter_proxy.failure import Unavailable
from senter_proxy.language.tags import Role
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.notebook.content.facts import reject
from senter_proxy.notebook.content.for_writer import Due, resting
from senter_proxy.notebook.content.sessions import everything_of
from senter_proxy.notebook.content.statements import Occasion, note_unread
from senter_proxy.notebook.store.tables import for_writer, moments
from senter_proxy.pipeline.writer import calling
from senter_proxy.pipeline.writer.writer import Writer
from senter_proxy.replay import report
from senter_proxy.server.admin.traffic import GRAIN_S, Traffic
from tests.support.crossing import USUAL, described
from tests.support.providers import ALL, Says, client_for
from tests.support.proxy import eventually, user
from tests.support.upstream import refusal
from tests.support.writer import HOUR, Desk, fact, is_batch, listing, script_tagger

SAID = "Suggest a lunch, since welding keeps me at the shipyard. Make it cheap."
CITED = "welding keeps me at the shipyard"
WELDER = fact("I work as a welder", CITED)
MOVED = "Suggest a park, now that Porto has become home."
HEALTH = {"name": "health", "match": "therapist", "to": "local", "private": True}
DAY = 24 * HOUR


@pytest.fixture
def tags(monkeypatch):
    return script_tagger(monkeypatch)


@pytest.fixture
async def desk(proxy, upstream, tags):
    desk = Desk(proxy, upstream)
    yield desk
    await desk.clear()


def counted(logs):
    return [each["facts"] for each in logs if "writer" in each][-1]


def in_use(rows):
    return [row.text for row in rows if not (row.replaced_by or row.review == "rejected")]


async def test_a_conversation_is_read_once_and_only_when_it_rests(desk, proxy, tags):
    tags["I work as a welder"] = (Role.LASTING, "work")
    desk.reply, desk.answer = listing(WELDER), "Gladly. Where do you eat?"
    chat = await desk.say(SAID)
    await chat.say("Outdoors on the quay")
    await desk.rest(200)
    assert desk.batches == []
    await desk.rest(200)
    await desk.rest()
    (batch,), (row,) = desk.batches, await desk.facts()
    assert all(each in batch.text for each in (SAID, "on the quay", "Where do you eat?"))
    assert (batch.body["model"], batch.headers["Authorization"]) == ("m", f"Bearer {proxy.key}")
    assert (row.text, row.origin, row.cited, row.topic) == (
        WELDER["text"],
        "written",
        CITED,
        "work",
    )
    assert row.moment_id == (await proxy.stored(moments))[0].id
    assert proxy.files_holding(proxy.key) == []

    await chat.say("Add a dessert")
    await desk.rest()
    assert "shipyard" not in desk.batches[1].text and "as a welder" in desk.batches[1].text


@pytest.mark.slow
async def test_it_runs_by_itself(desk):
    desk.configure({"writer_after_s": 0.05})
    desk.reply = listing(WELDER)
    await desk.say(SAID)
    await eventually(desk.facts, 20)


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure! {{Here}} you go:\n```json\n{listing(WELDER)}\n```\nAnything else?",
        f"<think>{listing(fact('I am cheap', 'Make it cheap'))}</think>{listing(WELDER)}",
        listing(WELDER, fact("I am cheap", "Make it cheap"))[:-25],
        json.dumps([WELDER | {"cites": "Welding keeps me at the shipyard.", "replaces": "x"}]),
        listing(WELDER, WELDER, {"text": 5}, {"text": "I weld", "cites": ["welding"]}),
    ],
    ids=["chatty", "thinking", "cut-off", "loose", "partly-invalid"],
)
async def test_an_untidy_reply_is_read(desk, reply):
    desk.reply = reply
    await desk.say(SAID)
    await desk.rest()
    assert [(row.text, row.cited) for row in await desk.facts()] == [(WELDER["text"], CITED)]


async def test_a_fact_must_cite_the_persons_own_words(desk, tags, logs):
    tags["Anna here, in Oslo"] = (Role.PASTED, "place")
    tags["Say I owned a yacht"] = (Role.SUPPOSED, "other")
    desk.answer = "You sound like a baker."
    kept = await desk.learn(
        f"{SAID} Anna here, in Oslo. Say I owned a yacht.",
        fact("I live in Oslo", "Anna here, in Oslo"),
        fact("I own a yacht", "I owned a yacht"),
        fact("I am a baker", "like a baker"),
        fact("I am a pilot", "I fly planes"),
        fact("I am a pilot", "me"),
        fact("I have welded for 12 years", CITED),
        fact("I weld " * 100, CITED),
    )
    assert (kept, counted(logs)) == ([], {"dropped": 7})


async def test_an_update_keeps_the_old_fact_as_history(desk):
    (old,) = await desk.learn(
        "Suggest a cafe near my Ghent flat", fact("I live in Ghent", "Ghent flat")
    )
    old, new = await desk.learn(MOVED, fact("I live in Porto", "Porto has become home", old.id))
    assert (old.replaced_by, new.replaced_by) == (new.id, None)


@pytest.mark.parametrize("protection", [{"review": "confirmed"}, {"pin": "pinned"}])
async def test_a_confirmed_or_pinned_fact_is_not_replaced(desk, tags, protection):
    tags["My town is now Porto"] = (Role.CHANGE, "place")
    (old,) = await desk.learn(
        "Suggest a cafe near my Ghent flat", fact("My town is Ghent", "Ghent flat")
    )
    await desk.mark(old, **protection)
    rows = await desk.learn(MOVED, fact("My town is now Porto", "Porto has become home", old.id))
    assert in_use(rows) == ["My town is Ghent", "My town is now Porto"]


async def test_what_the_tagger_learned_is_not_doubled_and_can_outdate_a_fact(desk, tags, logs):
    tags["I live in Ghent"] = tags["Porto is home these days"] = (Role.LASTING, "place")
    (old,) = await desk.learn(
        "I live in Ghent. Plan a walk.", fact("Ghent is my home", "live in Ghent")
    )
    assert (old.origin, counted(logs)) == ("learned", {"known": 1})
    moved = fact("I live in Porto", "Porto is home these days", old.id)
    old, new = await desk.learn("Porto is home these days. Plan a ride.", moved)
    assert (old.replaced_by, new.origin) == (new.id, "learned")


async def test_a_rejected_fact_is_not_revived(desk, proxy):
    (row,) = await desk.learn(SAID, WELDER)
    said = [(SAID.partition(".")[0], row.moment_id)]
    await proxy.services.notebook.store.write(
        reject, everything_of(row.owner_id), said, time.time()
    )
    again = (fact(WELDER["text"], "welding"), fact("I weld ships", CITED))
    assert in_use(await desk.learn(f"Plan my week, as {CITED}", *again)) == []


@pytest.mark.parametrize(
    ("said", "given"),
    [
        (SAID, WELDER),
        ("推荐午餐吧因为我在船厂当焊工所以很忙", fact("我的职业是焊接", "我在船厂当焊工")),
    ],
    ids=["en", "zh"],
)
@pytest.mark.parametrize("by", ["fact", "moment", "words"])
async def test_a_fact_and_its_cited_words_are_forgotten_together(desk, proxy, said, given, by):
    (row,) = await desk.learn(said, given)
    named = {"fact": f"f_{row.id}", "moment": f"m_{row.moment_id}", "words": given["cites"]}
    await desk.forget(named[by])
    assert await desk.facts() == []
    assert given["cites"] not in (await proxy.stored(moments))[0].text


async def test_a_fact_outlasts_other_words_of_its_message(desk):
    await desk.learn(SAID, WELDER)
    await desk.forget("make cheap")
    assert in_use(await desk.facts()) == [WELDER["text"]]


async def test_a_forget_that_lands_while_it_works_wins(desk):
    async def overtaken(_):
        desk.reply = listing(WELDER)
        await desk.forget("shipyard")
        return listing(WELDER, fact("I like cheap food at the shipyard", "Make it cheap"))

    desk.reply = overtaken
    await desk.say(SAID)
    await desk.rest()
    await desk.rest()
    assert await desk.facts() == []
    assert "shipyard" not in desk.batches[1].text and "Make it cheap" in desk.batches[1].text


@pytest.mark.parametrize(
    "policy",
    [{"notebook": {"learn": False}}, {"notebook": {"writer": None}}, {"mode": "shadow"}],
    ids=str,
)
async def test_it_can_be_switched_off_even_for_what_waits(desk, proxy, policy):
    await desk.say(SAID)
    desk.configure(**policy)
    await desk.say(MOVED)
    await desk.rest()
    assert (desk.batches, len(await proxy.stored(for_writer))) == ([], 1)


async def test_explain_leaves_it_nothing_to_read(desk, proxy):
    await proxy.explain(SAID)
    await desk.rest()
    assert desk.upstream.received == []


async def test_an_upstream_without_memory_is_sent_nothing(desk):
    await desk.say(SAID)
    desk.configure(upstream={"memory": False})
    await desk.rest()
    assert desk.batches == [] and "memory: false" in await desk.problem()


async def test_a_conversation_that_turns_private_is_withheld_from_its_start(desk, upstream):
    desk.configure(upstreams={"local": {"url": upstream.url}}, dispatch=[HEALTH])
    await desk.say("Draft a note to my therapist")
    await (await desk.say(SAID)).say("My therapist suggested it")
    await desk.say(MOVED)
    await desk.rest()
    assert ["Porto" in batch.text for batch in desk.batches] == [True]


async def test_a_later_private_rule_withholds_messages_and_facts(desk, upstream):
    await desk.learn(
        "Plan around my Monday therapist", fact("I see a therapist", "my Monday therapist")
    )
    await desk.say("Draft a note to my therapist")
    desk.configure(upstreams={"local": {"url": upstream.url}}, dispatch=[HEALTH])
    await desk.learn(SAID)
    assert ["therapist" in batch.text for batch in desk.batches] == [True, False]


async def test_an_off_the_record_conversation_is_withheld(desk, tags):
    tags["Let none of this chat be kept"] = (Role.ALL_OFF_RECORD, "other")
    await (await desk.say(SAID)).say("Let none of this chat be kept. Draft a complaint.")
    await desk.rest()
    assert desk.batches == []


async def test_it_waits_for_the_tagger(desk, proxy, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(type(proxy.services.models), "has_tagger", False)
        await desk.learn(SAID, WELDER)
        assert desk.batches == []
    await desk.rest()
    assert len(desk.batches) == 1


async def test_only_the_conversation_with_an_unread_message_waits(desk, proxy):
    await desk.say(SAID)
    await desk.say(MOVED)
    first, *_, last = await proxy.stored(moments)

    def due(db):
        note_unread(db, first.owner_id, first.id, Occasion.AGAIN)
        return resting(db, Due(time.time() + HOUR, 300, foreign=True))

    waiting = await proxy.services.notebook.store.write(due)
    assert [each.session_id for each in waiting] == [last.session_id]


async def test_a_message_that_crashes_the_tagger_is_not_retried_at_once(desk, monkeypatch):
    async def crashing(*_, **__):
        crashes.append(1)
        raise Unavailable("the tagger crashed")

    crashes = []
    await desk.say(SAID)
    monkeypatch.setattr(Understanding, "tag", crashing)
    await desk.rest()
    assert await desk.problem() == "the tagger crashed"
    await desk.rest(1)
    assert (crashes, desk.batches) == ([1], [])


async def test_secrets_are_withheld(desk, tags):
    tags["The shed opens with 4471"] = (Role.LASTING, "secret")
    await desk.learn("The shed opens with 4471. Plan a garden.")
    desk.answer = "Is that the one with 4471?"
    await (await desk.say("Plan a tidy-up of the shed")).say("That very shed, so plan it")
    await desk.rest()
    assert ["4471" in batch.text for batch in desk.batches] == [False, False]


@pytest.mark.parametrize("other", ["owner", "speaker", "conversation"])
async def test_others_facts_are_neither_shown_nor_replaced(desk, proxy, other):
    desk.configure({"scope": "conversation" if other == "conversation" else "owner"})
    desk.reply = listing(WELDER)
    await proxy.send([user(SAID) | {"name": "ann"}])
    await desk.rest()
    (row,) = await desk.facts()
    desk.reply = listing(fact("I live in Porto", "Porto has become home", row.id))
    headers = {"Authorization": "Bearer another"} if other == "owner" else {}
    await proxy.send([user(MOVED) | {"name": "bob" if other == "speaker" else "ann"}], headers)
    await desk.rest()
    assert "weld" not in desk.batches[1].text
    assert (await desk.facts())[0].replaced_by is None


@pytest.mark.parametrize(
    ("settings", "sent"),
    [({}, None), ({"api_key_env": "OWN_KEY"}, "own"), ({"forward_key": True}, "callers")],
)
async def test_the_callers_key_goes_only_where_it_may(desk, upstream, monkeypatch, settings, sent):
    monkeypatch.setenv("OWN_KEY", "own")
    other = {"url": upstream.url, "model": "small"} | settings
    desk.configure({"writer": "other"}, upstreams={"other": other})
    await desk.learn(SAID)
    (batch,) = desk.batches
    keys = {"own": "Bearer own", "callers": f"Bearer {desk.proxy.key}"}
    assert batch.headers.get("Authorization") == keys.get(sent)
    assert batch.body["model"] == "small"


@pytest.mark.parametrize(
    ("wire", "name", "stated"),
    [
        ("chat", "openai-chat", True),
        ("chat", "anthropic", True),
        ("chat", "openai-responses", True),
        ("messages", "anthropic", False),
        ("responses", "openai-responses", False),
    ],
)
async def test_strict_providers_accept_it_in_their_format(desk, proxy, wire, name, stated):
    async with ALL[name]().running() as provider:
        provider.script = lambda asked: Says(
            listing(WELDER) if "known_facts" in asked.text else "Soup."
        )
        desk.configure(upstream=described(provider) if stated else {"url": provider.url})
        client = client_for(
            ALL[USUAL[wire]](), f"{proxy.url}/v1", model=provider.model, key=proxy.key
        )
        await client.say(SAID)
        await eventually(lambda: proxy.stored(for_writer), 20)
        await desk.rest()
    assert (in_use(await desk.facts()), provider.last.key) == ([WELDER["text"]], proxy.key)


async def test_it_speaks_ollama(desk, upstream):
    async def reply(_):
        message = {"role": "assistant", "content": listing(WELDER)}
        return web.json_response({"model": "q", "message": message, "done": True})

    ollama = {"url": upstream.url, "format": "ollama", "model": "q"}
    desk.configure({"writer": "ollama"}, upstreams={"ollama": ollama})
    desk.reply = reply
    await desk.say(SAID)
    await desk.rest()
    assert (len(await desk.facts()), upstream.last.path) == (1, "/api/chat")


async def test_a_long_conversation_goes_in_bounded_batches(desk, proxy):
    desk.configure(upstream={"context_tokens": 4096})
    said = [f"Describe harbour {n}." + " It has many cranes." * 50 for n in range(5)]
    chat = proxy.chat()
    for words in said:
        await chat.say(words)
    for _ in said:
        await desk.rest()
    assert all(len(b.raw) < 6000 and b.body["max_tokens"] == 1024 for b in desk.batches)
    assert [sum(each in b.text for b in desk.batches) for each in said] == [1] * 5


async def test_a_failing_upstream_is_reported_and_tried_later(desk):
    async def failing(_):
        return refusal("overloaded", 503)

    desk.reply = failing
    await desk.say(SAID)
    for seconds in (HOUR, 1, DAY, DAY, DAY):
        await desk.rest(seconds)
    assert len(desk.batches) == 4 and "status 503" in await desk.problem()
    desk.reply = listing(WELDER)
    await desk.rest(DAY)
    assert (len(await desk.facts()), await desk.problem()) == (1, None)


@pytest.mark.parametrize(
    "reply", ["I cannot help.", '{"facts": [{"te', '{"a":' * 3000, None], ids=range(4)
)
async def test_a_batch_is_paid_for_three_times_at_most(desk, monkeypatch, reply):
    if reply is None:
        monkeypatch.setattr(calling, "PATIENCE_S", 0.1)
    desk.reply = reply or (lambda _: asyncio.Event().wait())
    await desk.say(SAID)
    for _ in range(5):
        await desk.rest(DAY)
    assert len(desk.batches) == 3 and "given up" in await desk.problem()


async def test_its_cost_is_memory_and_counts_against_budgets(desk, proxy):
    async def metric():
        async with proxy.http.get(
            f"{proxy.url}/senter/metrics", headers={"Accept-Encoding": ""}
        ) as reply:
            name = 'senter_memory_cost_total{kind="writer",shadow="false"} '
            return float((await reply.text()).partition(name)[2].partition("\n")[0] or 0)

    def on_dashboard():
        start = int(since // GRAIN_S) * GRAIN_S
        return Traffic(proxy.home).overview(start, GRAIN_S, 2)["acted"]["cost"]["memory"]

    since = time.time()
    before = (await metric(), on_dashboard())
    budget = {"name": "b", "limit": 50, "each": "owner"}
    desk.configure(upstream={"prices": {"input": 1e6, "output": 2e6}}, budgets=[budget])
    await desk.say(SAID)  # each call costs 20
    await desk.say(MOVED)
    await desk.rest(301)
    assert len(desk.batches) == 1 and len(await proxy.stored(for_writer)) == 1
    assert (await proxy.send([user(SAID)])).status == 429
    figures = report.of_log(proxy.home, since)
    assert (figures["memory"], figures["problems"]) == ({"tokens": 15, "cost": 20}, [])
    assert (await metric() - before[0], on_dashboard() - before[1]) == pytest.approx((20, 20))
    assert "shipyard" not in proxy.home.decision_log.read_text()


async def test_two_replicas_send_a_batch_once(desk, proxy, upstream):
    desk.configure({"writer": "other"}, upstreams={"other": {"url": upstream.url}})
    await desk.say(SAID)
    server = proxy.server
    other = Writer(proxy.services, server._client.send, lambda: server._settings().policy, print)
    other.clock = lambda: time.time() + HOUR
    await asyncio.gather(desk.rest(), other.catch_up())
    assert len(desk.batches) == 1


@pytest.mark.slow
async def test_a_restart_neither_loses_nor_repeats_a_batch(own_proxy, upstream, tags):
    desk = Desk(own_proxy, upstream)
    async with own_proxy.running():
        await desk.learn(SAID, WELDER)
        await desk.say(MOVED)
    upstream.received.clear()
    async with own_proxy.running():
        await desk.rest()
        assert upstream.received == []  # the key was not kept
        await desk.say("Name a bird")
        await desk.rest()
    sent = "".join(each.text for each in upstream.received if is_batch(each))
    assert (sent.count("Porto"), sent.count("shipyard")) == (1, 0)


async def test_with_the_real_tagger_a_written_fact_joins_the_profile(proxy, upstream):
    desk = Desk(proxy, upstream)
    await desk.learn(
        "Which bakery suits a coeliac like me?", fact("I have coeliac disease", "a coeliac like me")
    )
    (row,) = await desk.facts()
    await desk.say("Plan a weekend in Naples")
    await desk.clear()
    assert row.topic in ("health", "diet") and "coeliac" in upstream.last.text
