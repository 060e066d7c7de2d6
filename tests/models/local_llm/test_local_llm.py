"""The local LLM's jobs, against a scripted endpoint. test_real_llama.py has the real thing."""

import asyncio
import json
import threading

import aiohttp
import pytest
from aiohttp import web

from senter_proxy.notebook.store.tables import moments, sessions
from senter_proxy.server import app
from tests.support.proxy import dialogue, eventually, user
from tests.support.upstream import Upstream, chunk, completion, events, refusal, stream_of

UNSURE = {"confidence": 1.0}
KIND_WORDS = "many thanks for all of your kind help"
SIMPLE = "What is the capital of Norway?"
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


@pytest.fixture
async def llm(proxy):
    async with Upstream().running() as endpoint:

        def use(**senter):
            proxy.configure(senter={"llm": endpoint.url, "summaries": False} | senter)

        endpoint.use = use
        use()
        yield endpoint


def is_label(received):
    return received.body.get("response_format", {}).get("json_schema", {}).get("name") == "label"


def labelling(label, otherwise="Oslo."):
    return lambda received: completion(received, f'"{label}"' if is_label(received) else otherwise)


@pytest.mark.parametrize(
    ("label", "route"), [("thanks", "trivial"), ("greeting", "escalate"), ("junk", "escalate")]
)
async def test_it_can_confirm_the_encoders_guess_but_not_replace_it(proxy, llm, label, route):
    llm.use(**UNSURE)
    llm.answers(labelling(label))
    assert (await proxy.explain(KIND_WORDS))["route"] == route
    await proxy.explain(KIND_WORDS + " today")
    first, second = (each.body["messages"] for each in llm.received)
    assert first[:-1] == second[:-1]


async def test_its_word_never_excuses_unexplained_words(proxy, llm):
    llm.use(**UNSURE)
    llm.answers(labelling("thanks"))
    assert (await proxy.explain("thanks a lot for deleting my files"))["route"] == "escalate"


async def test_a_label_that_misses_the_deadline_sends_the_original(proxy, upstream, llm):
    llm.use(**UNSURE, timeout_ms=300)
    llm.script = lambda *_: asyncio.Event().wait()
    said = await proxy.chat().say(KIND_WORDS)
    assert (said.reason, said.text) == ("deadline", upstream.DEFAULT)


@pytest.mark.parametrize("stream", [False, True])
async def test_it_answers_a_simple_question_only_when_the_policy_allows(
    proxy, upstream, llm, stream
):
    llm.answers(labelling("simple"))
    assert (await proxy.chat().say(SIMPLE)).route == "escalate"
    llm.use(direct=True)
    said = await proxy.chat().say(SIMPLE, stream=stream)
    assert (said.route, said.text, len(upstream.received)) == ("direct", "Oslo.", 1)
    assert "Authorization" not in llm.last.headers


@pytest.mark.parametrize(
    ("messages", "label"),
    [
        (SIMPLE, "hard"),
        ("What is the latest iPhone?", "simple"),
        (dialogue("We are inventing a fantasy world", "Good.", SIMPLE), "simple"),
    ],
)
async def test_other_questions_are_not_put_to_it(proxy, llm, messages, label):
    llm.use(direct=True)
    llm.answers(labelling(label))
    assert (await proxy.explain(messages))["route"] == "escalate"


@pytest.mark.parametrize("stream", [False, True])
async def test_when_it_fails_before_its_first_words_the_upstream_answers(
    proxy, upstream, llm, stream
):
    llm.answers(lambda _: refusal("out of memory", 500))
    assert (
        await proxy.chat(model="senter").say("Title this", stream=stream)
    ).text == upstream.DEFAULT
    assert "answered 500" in (await proxy.health())["problems"]["llm"]


async def test_when_it_fails_after_them_the_client_sees_an_error(proxy, llm):
    llm.script = lambda request, _: stream_of(
        request, [events(chunk({"content": "Half"}), done=False)]
    )
    async with proxy.post({"model": "senter", "messages": [user("x")], "stream": True}) as reply:
        with pytest.raises(aiohttp.ClientPayloadError):
            await reply.read()


async def test_aliases_are_listed_and_served_here_and_not_stored(proxy, upstream, llm):
    upstream.answers(lambda _: web.json_response({"object": "list", "data": [{"id": "big"}]}))
    listed = [model.id async for model in proxy.sdk().models.list()]
    assert listed == ["big", "senter", "senter-ohm-moe-32a8b", "omnisenter-12b"]
    assert (await proxy.sdk().models.retrieve("senter")).id == "senter"
    llm.script = "A Title"
    said = await proxy.chat(model="omnisenter-12b").say(
        "Generate a title for this conversation: hi"
    )
    assert (said.route, said.text, await proxy.stored(moments)) == ("direct", "A Title", [])


async def test_aliases_are_served_here_from_the_first_request(own_proxy, upstream, monkeypatch):
    may_load = threading.Event()
    monkeypatch.setattr(app, "load_heads", may_load.wait)
    async with Upstream().running() as endpoint:
        own_proxy.configure(senter={"llm": endpoint.url})
        async with own_proxy.running(wait=False):
            try:
                said = await own_proxy.chat(model="senter").say("Explain my diagnosis")
            finally:
                may_load.set()
    assert (said.route, upstream.received) == ("direct", [])


async def test_without_one_the_aliases_are_the_upstreams(proxy, upstream):
    assert (await proxy.chat(model="senter").say("Title this")).text == upstream.DEFAULT


async def test_images_go_only_to_a_back_end_that_reads_them(proxy, llm):
    async def route():
        return (await proxy.explain([user([IMAGE])], model="senter"))["route"]

    assert await route() == "pass"
    llm.use(endpoint={"media": ["image"]})
    assert await route() == "direct"
    llm.script = "A plan of the yard."
    await proxy.send([user([IMAGE])])

    async def described():
        return (await proxy.stored(moments))[0].multimodal_summary == "image: A plan of the yard."

    await eventually(described)
    assert IMAGE in llm.last.body["messages"][0]["content"]


@pytest.mark.parametrize(
    ("summary", "kept"),
    [
        ("The fair is in the yard, with 12 stalls.", True),
        ("The fair is in the yard, with 99 stalls.", False),
    ],
)
async def test_its_summary_is_kept_if_it_is_grounded(proxy, llm, summary, kept):
    llm.use(summaries=True)
    notes = {
        "task": "Plan the fair",
        "summary": summary,
        "concepts": ["stalls"],
        "importance": "high",
    }
    llm.script = json.dumps(notes)
    await proxy.send(
        dialogue(
            "Help plan our fair",
            "Sure.",
            "It is in the yard",
            "Good.",
            "Explain power for 12 stalls",
        )
    )
    await eventually(lambda: llm.received)
    await proxy.services.notebook.upkeep.summariser.idle()
    (session,) = await proxy.stored(sessions)
    assert (session.summary == summary, session.task == notes["task"]) == (kept, kept)
    assert ((await proxy.stored(moments))[4].importance == 0.8) == kept
