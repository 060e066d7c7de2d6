"""The models that come when they are needed, and what happens without them."""

import psutil
import pytest

from senter_proxy.models.understanding import on_demand
from senter_proxy.models.understanding.recipes import RECIPES
from tests.support.notebooks import Owner
from tests.support.proxy import eventually

pytestmark = pytest.mark.slow
EVERY_MODEL = {"multilingual": RECIPES["multilingual"].base}


@pytest.fixture
async def polyglot(me, proxy):
    proxy.configure(senter=EVERY_MODEL)
    await proxy.ready()
    await proxy.load("multilingual")
    return me


async def test_other_languages_are_learned_and_reach_any_question(polyglot, proxy, upstream):
    lasting = ["ich vertrage keine Nüsse", "vivo en Valparaíso", "j'ai deux chats", "我有糖尿病"]
    for words in (*lasting, "mein Zug hat heute Verspätung", "Traduce esto: vivo en Lima"):
        await polyglot.tell(words)
    await polyglot.tell("Ich fahre einen Opel Corsa")
    assert await polyglot.facts() == [*lasting, "Ich fahre einen Opel Corsa"]
    await proxy.chat().say("which tyres fit my car")
    sent = upstream.last.body["messages"][-1]["content"].replace("''", "'")
    assert [each for each in (*lasting, "Opel Corsa") if each not in sent] == []


async def test_a_wish_to_forget_crosses_languages(polyglot, proxy):
    await polyglot.tell("My blood group is AB negative.")
    await polyglot.tell("I live in Ghent.")
    assert (await proxy.chat().say("olvida mi grupo sanguíneo")).intent == "forget"
    assert await polyglot.facts() == ["I live in Ghent"]


@pytest.mark.parametrize(
    ("said", "wish"),
    [
        ("Je suis allergique aux arachides", "Oublie mon allergie au pollen"),
        ("我对花生过敏", "忘记我对海鲜过敏"),
    ],
)
async def test_a_wish_about_something_similar_erases_nothing(polyglot, said, wish):
    await polyglot.tell(said)
    await polyglot.tell(wish)
    assert said in await polyglot.texts()


@pytest.mark.parametrize("words", ["Hast du vergessen, wo ich wohne?", "Vergiss mein Gehalt"])
async def test_a_question_or_another_subject_leaves_a_fact_in_use(polyglot, words):
    await polyglot.tell("Ich wohne in Berlin")
    await polyglot.tell(words)
    assert await polyglot.facts() == ["Ich wohne in Berlin"]


async def test_without_its_model_a_turn_escalates_with_its_evidence(me, proxy, upstream):
    proxy.configure(senter={"reader": None})
    await proxy.ready()
    await me.tell("I live in Ghent.")
    assert (await proxy.chat().say("where do I live?")).route == "escalate"
    await me.tell("Remember that my home town is Ghent")
    assert (await proxy.chat().say("what's my home town?")).route == "recall"
    await me.tell("Wir sind letzte Woche nach Lille umgezogen")
    assert (await proxy.chat().say("what's my home town?")).route == "escalate"
    assert "Ghent" in upstream.last.text and "Lille" in upstream.last.text
    assert (await proxy.health())["models"] == {}


async def test_what_waited_for_a_model_is_read_and_carried_out_later(me, proxy):
    await me.tell("Mein Gehalt beträgt 61000 Euro")
    await me.tell("Ich wohne seit Jahren in Kassel")
    await me.tell("Bitte vergiss mein Gehalt")
    assert await me.facts() == []
    proxy.configure(senter=EVERY_MODEL)
    await proxy.ready()
    assert await me.facts() == ["Ich wohne seit Jahren in Kassel"]


async def test_a_model_is_loaded_when_needed_and_unloaded_when_idle(own_proxy, monkeypatch):
    async def state():
        return (await proxy.health())["models"]["reader"]

    async def is_unloaded():
        return await state() == "unloaded" and not psutil.pid_exists(child.pid)

    own_proxy.configure(senter={"unload_after_s": 1.5})
    async with own_proxy.running() as proxy:
        await Owner(proxy).tell("I live in Ghent.")
        assert await state() == "unloaded"
        await proxy.load("reader")
        models = proxy.services.models.understanding
        child = models.large["reader"].child
        await eventually(is_unloaded)
        assert models.english.state == "unloaded"
        assert (await proxy.health())["ready"]
        monkeypatch.setattr(on_demand, "WAKING_S", 60)
        assert "Ghent" in (await proxy.chat().say("where do I live?")).text


async def test_without_the_tagger_the_usual_commands_still_work(own_proxy, tmp_path):
    own_proxy.configure(senter={"tagger": str(tmp_path)})
    async with own_proxy.running() as proxy:
        assert (
            "config.json does not exist (senter.tagger)"
            in (await proxy.health())["problems"]["tagger"]
        )
        await proxy.chat().say("Remember that my locker is 214")
        assert "214" in (await proxy.chat().say("what's my locker?")).text
        assert (await proxy.chat().say("Forget my locker")).text.startswith("Forgotten")
