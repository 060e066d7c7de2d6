"""What was sent for a conversation is sent again, unchanged, as the start of its next request."""

import asyncio
import contextlib

import pytest

from senter_proxy.handoff.cost.ledgers import Ledgers
from tests.support.billing import long_history
from tests.support.providers import MARK_STYLES, Says, calls_once, client_for
from tests.support.proxy import RunningProxy, assistant, user
from tests.support.servers import needs_servers, new_notebook
from tests.support.strict import (
    ADVICE,
    FORMATS,
    QUESTIONS,
    WORDS,
    adviser,
    asks_decision,
    assert_grows,
    checkpoint_in,
    items,
    searcher,
    twin,
    view,
)
from tests.support.upstream import stream_of

pytestmark = pytest.mark.slow

every_format = pytest.mark.parametrize("name", FORMATS)
streamed_and_not = pytest.mark.parametrize("stream", [False, True])


def accepted(stage):
    assert [each.error for each in stage.provider.received if each.error] == []
    return [each.body for each in stage.provider.received]


@streamed_and_not
@every_format
async def test_notes_and_decision_requests_are_sent_again(behind, name, stream):
    stage = await behind(name)
    await stage.teach(3)
    stage.provider.script = adviser
    said = (QUESTIONS[0], "Carry on then", ADVICE, QUESTIONS[2], "And further")
    bodies = await stage.play(stage.client(stream=stream), *said)
    assert WORDS[0] in str(bodies[0]) and "hermes_decision_v1" in str(bodies[2])
    assert WORDS[2] in str(bodies[3])
    assert_grows(bodies)


@every_format
async def test_a_note_stays_through_a_local_answer_and_the_clients_tool_loops(behind, name):
    stage = await behind(name)
    await stage.teach()
    stage.provider.script = calls_once("ls")
    client = stage.client(tools={"ls": "a.txt"})
    said = (QUESTIONS[0], "What is 17 * 23?", "Carry on then")
    assert [len(await stage.attempts(client.say(words))) for words in said] == [2, 0, 2]
    assert WORDS[0] in str(accepted(stage)[0])
    assert_grows(accepted(stage))


@every_format
async def test_a_later_note_does_not_repeat_a_fact(behind, name):
    stage = await behind(name)
    await stage.teach()
    said = (QUESTIONS[0], "Suggest a winter coat for my dog", "Plan a long walk for my dog")
    bodies = await stage.play(stage.client(), *said)
    assert [str(body).count(WORDS[0]) for body in bodies] == [1, 1, 1]
    assert_grows(bodies)


@streamed_and_not
@pytest.mark.parametrize("name", [*FORMATS, "gemini"])
@pytest.mark.parametrize("settings", [{"tools": True}, {"context_tokens": 2000}], ids=str)
async def test_served_tools_and_their_hidden_rounds_are_sent_again(behind, name, settings, stream):
    stage = await behind(name)
    stage.configure(upstream=settings)
    stage.provider.script = searcher
    client = stage.client(*long_history(30 if "context_tokens" in settings else 1), stream=stream)
    said = ("Lovely weather here.", "Dig a pond", "It rained today.", "Dig a well", "It is dry.")
    assert [len(await stage.attempts(client.say(words))) for words in said] == [1, 2, 1, 2, 1]
    assert_grows(accepted(stage))
    assert "search_notebook" not in str(client.history)


@pytest.mark.parametrize("marks", MARK_STYLES)
async def test_moving_cache_marks_change_nothing(behind, marks):
    stage = await behind("anthropic")
    await stage.teach(3)
    client = stage.client(marks=marks, system="Be kind.")
    bodies = await stage.play(client, QUESTIONS[0], "Carry on then", QUESTIONS[2], "And further")
    assert WORDS[0] in str(bodies[0])
    assert_grows(bodies)
    for ours, theirs in zip(bodies, client.sent, strict=True):
        assert str(ours).count("cache_control") >= str(theirs).count("cache_control")


@pytest.mark.parametrize("blocks_first", [False, True])
@every_format
async def test_a_string_and_a_block_are_the_same_message(behind, name, blocks_first):
    stage = await behind(name)
    await stage.teach()
    kind = "input_text" if name == "openai-responses" else "text"
    forms = [QUESTIONS[0], [{"type": kind, "text": QUESTIONS[0]}]]
    first, later = reversed(forms) if blocks_first else forms
    client = stage.client()
    bodies = await stage.play(client, first)
    client.history[0] = user(later)
    bodies += await stage.play(client, "Carry on then")
    assert WORDS[0] in str(bodies[0])
    assert_grows(bodies)


@every_format
async def test_regenerating_or_editing_a_turn_keeps_the_earlier_notes(behind, name):
    stage = await behind(name)
    await stage.teach(3)
    client = stage.client()
    first, second = await stage.play(client, QUESTIONS[0], QUESTIONS[2])
    (again,) = await stage.attempts(client.regenerate())
    (edited,) = await stage.attempts(client.edit("Write a poem about rain"))
    assert WORDS[0] in str(first)
    assert view(again.body) == view(second)
    assert_grows([first, edited.body, *await stage.play(client, "Carry on then")])
    assert QUESTIONS[2] not in str(edited.body)


@every_format
async def test_a_reply_that_the_client_abandons_keeps_its_note(proxy, upstream, clock, name):
    provider, hung_up = twin(name, clock), asyncio.Event()

    async def script(request, received):
        chunks = provider.answer(received.body).chunks()
        if hung_up.is_set():
            return await stream_of(request, chunks)
        await stream_of(request, chunks[: len(chunks) * 2 // 3])
        try:
            return await asyncio.Future()
        finally:
            hung_up.set()

    await proxy.chat().say("Remember that my dog is called Biscuit")
    await proxy.services.notebook.caught_up(vectors=False)
    upstream.script = script
    client = client_for(provider, f"{proxy.url}/v1", key=proxy.key, stream=True)
    client.history.append(user(QUESTIONS[0]))
    async with proxy.post(client.request(), f"/v1{provider.path}", client.headers) as reply:
        await reply.content.readuntil(b"Here is")
        reply.close()
    await hung_up.wait()
    client.history.append(assistant("Here is"))
    assert (await client.say("Carry on then")).ok
    assert WORDS[0] in upstream.received[0].text
    assert_grows([each.body for each in upstream.received])


@every_format
async def test_a_forgotten_fact_is_sent_no_more_and_the_conversation_goes_on(behind, name):
    stage = await behind(name)
    await stage.teach(2)
    client = stage.client()
    bodies = await stage.play(client, QUESTIONS[1], "Carry on then")
    assert all(WORDS[1] in str(body) for body in bodies)
    await stage.locally("Forget my locker")
    attempts = await stage.attempts(client.say("And further"))
    later = await stage.play(client, "And further still", "It rained today.")
    assert len(attempts) <= 2
    assert WORDS[1] not in str([each.body for each in attempts] + later)
    assert_grows([attempts[-1].body, *later])


@streamed_and_not
@every_format
async def test_a_conversation_goes_on_when_its_hidden_round_is_lost(behind, name, stream):
    stage = await behind(name)
    stage.configure(upstream={"tools": True})
    stage.provider.script = searcher
    client = stage.client(*long_history(1), stream=stream)
    assert len(await stage.attempts(client.say("Dig a pond"))) == 2
    stage.configure(mode="off")
    assert len(await stage.attempts(client.say("It rained today."))) <= 2
    await stage.play(client, "It is dry.")


@streamed_and_not
@every_format
async def test_one_reply_may_call_our_tool_and_the_clients(behind, name, stream):
    stage = await behind(name)
    stage.configure(upstream={"tools": True})
    both = Says("Let me look.", [("search_notebook", {"query": "pond"}), ("ls", {})])
    stage.provider.script = lambda asked: "Done." if asked.after_tool else both
    client = stage.client(*long_history(1), stream=stream, tools={"ls": "a.txt"})
    _, second = await stage.attempts(client.say("Dig a pond"))
    assert str(second.body).count("Let me look.") == 1 and "Nothing found." in str(second.body)
    assert "search_notebook" not in str(client.history)
    assert_grows(accepted(stage))


async def test_a_forgotten_fact_leaves_a_hidden_round_too(behind):
    stage = await behind("openai-chat")
    await stage.teach()
    stage.configure(upstream={"tools": True}, notebook={"profile_tokens": 0})
    stage.provider.script = searcher
    client = stage.client()
    _, searched = await stage.attempts(client.say("Dig a pond"))
    (kept,) = await stage.play(client, "It rained today.")
    assert WORDS[0] in items(searched.body)[-1]["content"] and WORDS[0] in str(kept)
    await stage.locally("Forget my dog")
    assert WORDS[0] not in str(await stage.play(client, "It is dry."))


# The provider, its settings, the history, and what is said before the other proxy takes over.
HANDED_OVER = [
    *((name, {}, 0, [QUESTIONS[0], ADVICE]) for name in FORMATS),
    *((name, {"context_tokens": 2000}, 30, ["Lovely weather here."]) for name in FORMATS),
    ("gemini", {"tools": True}, 0, ["Dig a pond"]),
]


async def begun(proxy, before):
    """A conversation with each kind of edit, each of an owner of its own."""
    talks, key = [], proxy.key
    for number, (name, settings, exchanges, said) in enumerate(HANDED_OVER):
        proxy.key = f"{key}-{number}"
        stage = await before(proxy, name)
        await stage.teach()
        stage.configure(upstream=settings)
        stage.provider.script = lambda a: adviser(a) if asks_decision(a) else searcher(a)
        client = stage.client(*long_history(exchanges))
        for words in said:
            await stage.attempts(client.say(words))
        assert view(stage.provider.last.body) != view(client.sent[-1])
        assert bool(checkpoint_in(stage.provider.last.body)) == bool(exchanges)
        talks.append((stage, client, settings))
    return talks


async def go_on(proxy, talks, words):
    for stage, client, settings in talks:
        stage.proxy = proxy
        stage.configure(upstream=settings)
        client.url = stage.url
        await stage.play(client, words)
        assert_grows(accepted(stage))


async def test_every_edit_is_sent_again_after_a_restart(own_proxy, before):
    async with own_proxy.running() as proxy:
        talks = await begun(proxy, before)
    # The second time, the requests come before the models have loaded.
    for wait, words in ((True, "It rained today."), (False, "It is dry.")):
        async with own_proxy.running(wait=wait) as proxy:
            await go_on(proxy, talks, words)


@needs_servers
async def test_every_edit_is_sent_again_by_another_replica(upstream, tmp_path, before):
    shared = new_notebook()
    async with contextlib.AsyncExitStack() as stack:
        here, there = [
            await stack.enter_async_context(
                RunningProxy(tmp_path / name, upstream.url, shared).running()
            )
            for name in "ab"
        ]
        talks = await begun(here, before)
        await go_on(there, talks, "It rained today.")
        await go_on(here, talks, "It is dry.")


async def test_earlier_notes_do_not_use_up_the_memory_for_later_questions(behind):
    stage = await behind("openai-chat")
    stage.configure(notebook={"memory_tokens": 120})
    await stage.teach(5)
    bodies = await stage.play(stage.client(), *QUESTIONS[:5])
    assert all(word in str(body) for word, body in zip(WORDS, bodies, strict=False))
    assert_grows(bodies)


async def test_a_passing_fault_inside_a_200_does_not_cost_the_earlier_notes(behind):
    stage = await behind("openrouter")
    await stage.teach()
    client, faults = stage.client(stream=True), [Says(thought="", fails="Provider overloaded")]
    (first,) = await stage.play(client, QUESTIONS[0])
    stage.provider.script = lambda _: faults.pop() if faults else "Prose."
    _, again = await stage.attempts(client.say("Carry on then"))
    assert_grows([first, again.body, *await stage.play(client, "And further")])


@pytest.mark.parametrize("restart", [False, True])
async def test_conversations_that_open_alike_keep_their_own_edits(behind, restart):
    stage = await behind("openai-chat")
    stage.configure(upstream={"tools": True}, notebook={"scope": "conversation"})
    plain, saving = stage.client(), stage.client()
    stage.provider.script = "Eat well."
    await stage.play(plain, "Plan my meals")
    save = Says(calls=[("remember", {"fact": "The user has diabetes", "kind": "note"})])
    stage.provider.script = lambda asked: "Avoid sugar." if asked.after_tool else save
    await stage.attempts(saving.say("Plan my meals"))
    stage.provider.script = "Prose."
    if restart:
        services = stage.proxy.services
        await stage.proxy.server.chat.finish_shadowing()
        await services.notebook.caught_up(vectors=False)
        services.ledgers = Ledgers(services.notebook)
    bodies = [*await stage.play(plain, "And Monday"), *await stage.play(saving, "And Monday")]
    assert ["diabetes" in str(body) for body in bodies] == [False, True]
