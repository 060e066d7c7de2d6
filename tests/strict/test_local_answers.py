"""Turns that would be answered here, but for something that only the provider knows."""

import pytest

from tests.support.billing import long_history
from tests.support.providers import Says
from tests.support.proxy import assistant, user
from tests.support.strict import FORMATS, QUESTIONS, items

COMPACTS = {"anthropic-beta": "compact-2026-09-04"}
SUMMARISE = {"compaction": {"type": "summarize"}}
SAID = ["What is 17 * 23?", "thanks", QUESTIONS[0]]


async def test_a_thread_is_neither_answered_here_nor_rearranged(behind):
    stage = await behind("anthropic")
    await stage.teach()
    stage.configure(handoff={"when": "always"})
    client = stage.client(thread=True)
    assert await stage.play(client, *SAID) == client.sent
    assert [body["thread"]["type"] for body in client.sent] == ["create", "continue", "continue"]


@pytest.mark.parametrize("words", SAID)
async def test_a_request_for_compaction_goes_as_it_came(behind, words):
    stage = await behind("anthropic")
    await stage.teach()
    stage.configure(handoff={"when": "always"})
    client = stage.client(*long_history(3), headers=COMPACTS, **SUMMARISE)
    assert await stage.play(client, words) == client.sent
    assert client.last.body["stop_reason"] == "compaction"


@pytest.mark.parametrize("words", SAID)
async def test_a_compacted_history_is_neither_answered_here_nor_cut(behind, words):
    stage = await behind("anthropic")
    stage.configure(handoff={"when": "always"})
    compacting = stage.client(*long_history(3), headers=COMPACTS, direct=True, **SUMMARISE)
    blocks = (await compacting.say("Carry on then")).body["content"]
    history = [assistant(blocks), *long_history(20, 5)]
    (body,) = await stage.play(stage.client(*history, headers=COMPACTS), words)
    assert items(body)[:-1] == history


@pytest.mark.parametrize("name", FORMATS)
async def test_small_talk_goes_upstream_while_that_key_is_being_refused(behind, name):
    stage = await behind(name)
    assert (await stage.client().say("how is it going?")).ok
    assert not stage.provider.received
    stage.provider.script = Says(refuses=(401, "Incorrect API key provided."))
    said = ("Write a poem about rain", "how is it going?")
    assert [(await stage.client().say(words)).status for words in said] == [401, 401]
    assert (await stage.client(key=f"{stage.proxy.key}-other").say("how is it going?")).ok
    stage.provider.script = "Rain falls."
    await stage.play(stage.client(), "Write a poem about snow")
    assert not await stage.attempts(stage.client().say("how is it going?"))


@pytest.mark.slow
async def test_ok_after_a_local_conversion_takes_the_same_route_after_a_restart(own_proxy):
    async def converted(proxy, words):
        return [user(words), assistant((await proxy.chat().say(words)).text)]

    async with own_proxy.running() as proxy:
        usual = await proxy.chat(*await converted(proxy, "5 km in miles")).say("ok")
        history = await converted(proxy, "7 km in miles")
    async with own_proxy.running() as proxy:
        restarted = await proxy.chat(*history).say("ok")
    assert (restarted.route, restarted.intent) == (usual.route, usual.intent) == ("trivial", "ack")
