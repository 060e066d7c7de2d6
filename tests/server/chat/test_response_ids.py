"""No id of ours reaches the upstream, and none stops working."""

import gzip
import json
import random

import openai
import pytest

from senter_proxy.routing import guards
from senter_proxy.wire.responses import response_ids
from senter_proxy.wire.threads import Threads
from tests.support.formats import Talk, in_the_clients_format
from tests.support.proxy import assistant, user

TIDES = "Tides follow the moon."


@pytest.fixture
def ask(proxy, upstream):
    upstream.answers(in_the_clients_format(TIDES))

    async def ask(words, after=None, **fields):
        previous = {"previous_response_id": after.id} if after else {}
        return await proxy.sdk().responses.create(model="m", input=words, **previous, **fields)

    return ask


@pytest.mark.fails_locally
@pytest.mark.parametrize("then", ["nothing", "restart", "off", "failure"])
async def test_a_chain_goes_on_across_local_answers(proxy, upstream, ask, monkeypatch, then):
    hello = await ask("hi")
    tides = await ask("Tell me about tides", hello)
    assert upstream.last.body == {
        "model": "m",
        "input": [user("hi"), assistant(hello.output_text), user("Tell me about tides")],
    }
    product = await ask("what is 6 * 7", tides)
    thanks = await ask("thanks", product)
    assert (len(upstream.received), thanks.previous_response_id) == (1, product.id)

    if then == "restart":
        monkeypatch.setattr(proxy.services, "threads", Threads())
    elif then == "off":
        proxy.configure(mode="off")
    elif then == "failure":
        monkeypatch.setattr(guards, "check", None)
    assert (await ask("And on Mars?", thanks)).output_text == TIDES
    assert upstream.last.body["previous_response_id"] == tides.id
    assert [item["content"] for item in upstream.last.body["input"]] == [
        *("what is 6 * 7", "6 × 7 = 42", "thanks", thanks.output_text, "And on Mars?")
    ]


async def test_what_the_upstream_holds_can_forbid_a_local_answer(proxy, upstream, ask):
    upstream.answers(in_the_clients_format("Shall I delete them?"))
    asked = await ask("Find the old logs")
    await ask("thanks", asked)
    assert upstream.last.body == {"model": "m", "input": "thanks", "previous_response_id": asked.id}


@pytest.mark.parametrize("mode", ["active", "off"])
@pytest.mark.parametrize("store", [True, False])
async def test_replayed_items_lose_our_ids(proxy, upstream, ask, mode, store):
    hello = await ask("hi", store=store)
    item = hello.output[0].model_dump(exclude_none=True)
    proxy.configure(mode=mode)
    await ask([user("hi"), item, user("Name a tide")], store=store)
    assert upstream.last.body["input"][1] == {k: v for k, v in item.items() if k != "id"}
    if store:
        await ask([user("hi"), {"type": "item_reference", "id": item["id"]}, user("Name a tide")])
        assert upstream.last.body["input"][1] == assistant(hello.output_text)
    else:
        assert len(item["id"]) < 64


async def test_other_routes_and_compressed_bodies_are_repaired_too(proxy, upstream, ask, logs):
    hello = await ask("hi")
    body = json.dumps({"model": "m", "input": "Name a tide", "previous_response_id": hello.id})
    proxy.configure(mode="off")
    for path in ("/v1/responses", "/v1/responses/compact", "/v1/responses/input_tokens"):
        async with proxy.post(gzip.compress(body.encode()), path, {"Content-Encoding": "gzip"}):
            assert (upstream.last.path, len(upstream.last.body["input"])) == (path, 3)
    assert (await proxy.sdk().responses.retrieve(hello.id)).output_text == hello.output_text
    await proxy.sdk().responses.delete(hello.id)
    with pytest.raises(openai.NotFoundError):
        await proxy.sdk().responses.retrieve(hello.id[:40])
    assert (len(upstream.received), hello.id[:40] in str(logs)) == (3, False)


async def test_an_id_that_holds_nothing_is_refused_with_its_cause(upstream, ask):
    with pytest.raises(openai.BadRequestError, match="store: false"):
        await ask("Name a tide", await ask("hi", store=False))
    assert not upstream.received


async def test_a_history_too_long_for_an_id_is_left_to_the_upstream(upstream, ask):
    history = [user(random.Random(1).randbytes(8000).hex()), assistant(TIDES), user("thanks")]
    assert (await ask(history)).output_text == TIDES


async def test_a_conversation_goes_on_from_a_decision_as_it_was_shown(upstream, ask):
    upstream.answers(in_the_clients_format("hermes_response:\n  decision: Take turns.\n"))
    question = "What is the best way to back up two laptops?"
    await ask("And for three?", await ask(question))
    (asked,) = upstream.received[0].body["input"]
    assert upstream.last.body["input"] == [asked, assistant("Take turns."), user("And for three?")]


async def test_a_streamed_decision_goes_on_from_the_upstreams_copy_after_a_restart(proxy, upstream):
    upstream.answers(in_the_clients_format("hermes_response:\n  decision: Take turns.\n"))
    talk = Talk(proxy, "responses")
    await talk.say("What is the best way to back up two laptops?", stream=True)
    response_ids._later_texts.clear()
    await talk.sdk.responses.create(model="m", input="Why?", previous_response_id=talk.reply.id)
    assert upstream.last.body["input"] == "Why?"
    assert upstream.last.body["previous_response_id"].startswith("resp_")
