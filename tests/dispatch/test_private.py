import json

import psutil
import pytest

from senter_proxy.dispatch import privacy, scanning
from senter_proxy.dispatch.dispatcher import Dispatcher
from senter_proxy.pipeline import stages
from senter_proxy.policy import reload
from tests.support.dispatch import TASK, TOOLS, Talk
from tests.support.proxy import assistant, system, user
from tests.support.upstream import refusal, tool_call

HEALTH = {"name": "health", "match": r"\btherapist\b", "to": "local", "private": True}
BY_MEANING = {
    "name": "health",
    "examples": ["my medical symptoms", "what my doctor diagnosed"],
    "to": "local",
    "private": True,
}
SECRET = "My therapist Quillfeather suggested a diary; draft its first page"


def crash(*_, **__):
    raise RuntimeError("a bug")


@pytest.mark.parametrize("mode", ["active", "shadow", "off", "canary"])
async def test_it_holds_in_every_mode_and_over_every_other_choice(
    proxy, wire, upstream, spare, mode
):
    wire(mode=mode, dispatch=[{"name": "all", "model": "*", "to": "spare"}, HEALTH])
    for options in ({}, {"model": "m@main"}, {"headers": {"X-Senter-Route": "pass"}}):
        assert await Talk(proxy, **options).say(SECRET) == "local"
    assert upstream.received == spare.received == []


@pytest.mark.parametrize(
    "history",
    [
        [system("The user sees a therapist.")],
        [user("Notes. " * 20_000 + "my THERAPIST " + "more. " * 20_000), assistant("Noted.")],
        [
            user("List my files"),
            assistant(None, tool_calls=[tool_call("c1", "ls")]),
            {"role": "tool", "tool_call_id": "c1", "content": json.dumps("a.txt\ntherapist.txt")},
            assistant("Two files."),
        ],
    ],
    ids=["system", "deep-in-a-paste", "tool-result"],
)
async def test_any_part_of_the_conversation_can_meet_it(proxy, wire, history):
    wire(dispatch=[HEALTH])
    assert await Talk(proxy, *history, tools=TOOLS).say() == "local"


def calling(arguments):
    use = {"type": "tool_use", "id": "c1", "name": "ls", "input": arguments}
    result = {"type": "tool_result", "tool_use_id": "c1", "content": "ok"}
    return {"messages": [user("Look it up"), assistant([use]), user([result])]}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("chat/completions", {"messages": [user(json.dumps({"a": "her\ttherapist"}))]}),
        ("chat/completions", {"messages": [user(json.dumps("her “therapist”"))]}),
        ("chat/completions", {"messages": [user(r"Open C:\notes\therapist")]}),
        ("chat/completions", {"messages": [user("Edit it")], "prediction": {"content": SECRET}}),
        ("messages", calling({"therapist": "Tuesday"})),
        ("messages", calling({"role": "therapist"})),
        ("messages", {"messages": [user(TASK)], "system": [{"type": "text", "text": SECRET}]}),
        ("responses", {"input": TASK, "instructions": SECRET}),
    ],
)
async def test_neither_escapes_nor_odd_places_hide_it(proxy, wire, upstream, local, path, body):
    wire(dispatch=[HEALTH])
    async with proxy.post({"model": "m"} | body, f"/v1/{path}"):
        assert (len(local.received), upstream.received) == (1, [])


@pytest.mark.parametrize("model", ["Small", "small@local", "small@main", "small:latest"])
async def test_a_rule_by_model_holds_for_each_spelling_of_it(proxy, wire, model):
    wire(dispatch=[{"name": "mine", "model": "small", "to": "local", "private": True}])
    explained = await proxy.explain(TASK, model=model)
    assert (explained["upstream"], explained["private"]) == ("local", True)


async def test_a_conversation_that_comes_to_meet_an_earlier_rule_goes_nowhere(proxy, wire, spare):
    wire(dispatch=[HEALTH, {"name": "work", "match": "acme", "to": "spare", "private": True}])
    talk = Talk(proxy)
    assert [await talk.say(each) for each in ("Draft the acme memo", SECRET)] == ["spare", 400]
    assert "therapist" not in spare.last.text
    talk = Talk(proxy)
    assert [await talk.say(each) for each in (SECRET, "Draft the acme memo")] == ["local"] * 2


async def test_a_conversation_follows_its_rule_to_another_upstream(proxy, wire):
    wire(dispatch=[HEALTH])
    talk = Talk(proxy)
    for words in (SECRET, "Make it shorter"):
        await talk.say(words)
    del talk.messages[:2]
    wire(dispatch=[HEALTH | {"to": "spare"}])
    assert await talk.say("And more cheerful") == "spare"


async def test_it_outlasts_the_loss_of_the_policy_file(proxy, wire, monkeypatch):
    monkeypatch.setattr(reload, "SAVE_GRACE_S", 0)
    wire(dispatch=[HEALTH])
    await proxy.health()
    proxy.home.policies.unlink()
    assert "missing or empty" in (await proxy.health())["problems"]["policy"]
    assert await Talk(proxy).say(SECRET) == "local"


async def test_its_upstreams_refusal_reaches_the_client(proxy, wire, local):
    wire(dispatch=[HEALTH])
    local.answers(lambda _: refusal("no such model"))
    talk = Talk(proxy)
    assert (await talk.say(SECRET), talk.error["message"]) == (400, "no such model")


async def test_it_can_be_met_by_meaning(proxy, wire):
    wire(dispatch=[BY_MEANING])
    said = ("My doctor says the rash and the fever may be lupus, what now?", TASK)
    assert [await Talk(proxy).say(each) for each in said] == ["local", "main"]


async def test_it_outlasts_the_words_that_met_it_and_a_restart(
    own_proxy, upstream, local, tmp_path
):
    own_proxy.configure(mode="off", upstreams={"local": {"url": local.url}}, dispatch=[HEALTH])
    async with own_proxy.running():
        talk = Talk(own_proxy)
        for words in (SECRET, "Make it shorter"):
            await talk.say(words)
    del talk.messages[:2]  # as a client does that keeps only the last turns
    async with own_proxy.running():
        assert await talk.say("And more cheerful") == "local"
        assert await Talk(own_proxy).say() == "main"


async def test_nothing_takes_it_when_its_upstream_fails(
    proxy, wire, upstream, local, spare, nobody
):
    local.answers(lambda _: refusal("busy", 503))
    for url, status in ((local.url, 503), (nobody, 502)):
        wire(dispatch=[HEALTH], upstreams={"local": {"url": url, "fallback": ["spare", "main"]}})
        assert await Talk(proxy).say(SECRET) == status
    assert upstream.received == spare.received == []


async def test_a_used_up_budget_refuses_it_and_does_not_move_it(proxy, wire, spare):
    wire(
        dispatch=[HEALTH],
        budgets=[{"name": "none", "limit": 0, "upstreams": ["local"], "then": "spare"}],
    )
    assert (await Talk(proxy).say(SECRET), spare.received) == (429, [])


@pytest.mark.fails_locally
@pytest.mark.parametrize(
    ("where", "name"), [(stages, "planned"), (scanning, "is_found"), (Dispatcher, "_by_model")]
)
async def test_a_fault_of_ours_closes(proxy, wire, monkeypatch, where, name):
    wire(dispatch=[HEALTH])
    monkeypatch.setattr(where, name, crash)
    assert await Talk(proxy).say(SECRET) == "local"


async def test_a_passed_deadline_and_a_stopped_encoder_close(proxy, wire, monkeypatch):
    wire(dispatch=[BY_MEANING], senter={"timeout_ms": 20})
    monkeypatch.setattr(privacy, "PATIENCE_S", 0.05)
    encoder, talk = psutil.Process(proxy.services.models.encoder.pid), Talk(proxy)
    encoder.suspend()
    try:
        assert (await talk.say("Name a harbour town"), talk.because) == ("local", "may-be-private")
    finally:
        encoder.resume()
    monkeypatch.undo()
    assert await talk.say("Name another") == "main"


async def test_what_cannot_be_read_closes(proxy, wire, upstream):
    wire(dispatch=[HEALTH], limits={"max_messages": 2})
    for body in (b'{"messages": [therapist', {"model": "m", "messages": [user(SECRET)] * 3}):
        async with proxy.post(body) as reply:
            assert reply.headers["X-Senter-Upstream"] == "local"
    wire(dispatch=[HEALTH, HEALTH | {"name": "other", "to": "spare"}])
    async with proxy.post(b"{therapist") as reply:
        assert (reply.status, (await reply.json())["error"]["code"]) == (503, "privacy_undecided")
    assert not upstream.received


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/messages/count_tokens", {"messages": [user(SECRET)]}),
        ("/v1/responses/compact", {"input": [user(SECRET)]}),
        ("/v1/embeddings", {"input": [SECRET]}),
        ("/v1/completions", {"prompt": SECRET}),
    ],
)
async def test_a_clients_side_requests_do_not_leak_it(proxy, wire, upstream, local, path, body):
    wire(dispatch=[HEALTH])
    async with proxy.post({"model": "m"} | body, path) as reply:
        assert (reply.headers["X-Senter-Upstream"], local.last.path) == ("local", path)
    assert not upstream.received
    harmless = json.dumps({"model": "m"} | body).replace("therapist", "friend").encode()
    async with proxy.post(harmless, path):
        assert upstream.last.raw == harmless


async def test_it_is_neither_stored_nor_recorded(own_proxy, local, logs):
    own_proxy.configure(upstreams={"local": {"url": local.url}}, dispatch=[HEALTH])
    async with own_proxy.running(record=own_proxy.home.path / "recording.jsonl"):
        talk = Talk(own_proxy)
        for words in (SECRET, "Remember that my dose is Zorblatine"):
            await talk.say(words)
        await Talk(own_proxy).say("Draft a card for Marmaduke")
        await own_proxy.services.notebook.caught_up(vectors=False)
        assert "recording.jsonl" in own_proxy.files_holding("Marmaduke")
        assert (
            own_proxy.files_holding("Quillfeather") == own_proxy.files_holding("Zorblatine") == []
        )
    assert "Quillfeather" not in str(logs)


async def test_a_private_local_llm_that_is_the_proxy_itself_does_not_loop(proxy, upstream):
    proxy.configure(senter={"llm": f"{proxy.url}/v1", "private": True, "summaries": False})
    assert (await Talk(proxy, model="senter").say(), upstream.received) == (502, [])


async def test_the_local_llms_endpoint_is_not_shown_what_belongs_elsewhere(proxy, wire, spare):
    wire(dispatch=[HEALTH], senter={"llm": spare.url, "direct": True, "confidence": 1.0})
    for model in ("m", "senter"):
        assert await Talk(proxy, model=model).say("What is a therapist?") == "local"
    assert not spare.received


async def test_notes_from_before_the_rule_are_kept_from_other_upstreams(proxy, wire, upstream):
    question = "Draft a thank-you card to Dr Okafor"
    await proxy.chat().say("Remember that my therapist is Dr Okafor")
    await proxy.caught_up()
    await Talk(proxy).say(question)
    assert "therapist" in upstream.last.text
    wire(dispatch=[HEALTH])
    assert await Talk(proxy).say(f"{question}, briefly") == "main"
    assert "therapist" not in upstream.last.text


@pytest.mark.parametrize(("is_private", "outcome"), [(False, "main"), (True, 502)])
async def test_an_alias_can_be_kept_from_main_while_the_local_llm_is_down(
    proxy, nobody, is_private, outcome
):
    proxy.configure(senter={"llm": nobody, "private": is_private, "summaries": False})
    assert await Talk(proxy, model="senter").say() == outcome
