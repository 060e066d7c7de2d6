import pytest

from tests.support.billing import long_history
from tests.support.dispatch import TASK, TOOLS, Talk
from tests.support.proxy import user
from tests.support.strict import FACTS
from tests.support.upstream import completion, tool_call

IMAGE = [
    {"type": "text", "text": "Describe this"},
    {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
]
EASY = "Translate into French: good morning"
TRIVIA = "What is the capital of Peru?"
CHORE = (
    "### Task:\nGenerate a concise, 3-5 word title with an emoji summarizing the chat history.\n"
    "### Chat History:\n<chat_history>\nUSER: hello\n</chat_history>"
)
CODE = {"examples": ["fix this stack trace", "write a unit test"]}
POEMS = {"name": "poems", "match": "sonnet", "to": "local"}


@pytest.mark.parametrize(
    ("condition", "met", "missed"),
    [
        ({"model": "claude-*"}, {"model": "Claude-Opus"}, {"model": "my-claude-1"}),
        ({"match": r"\bsonnet\b"}, {"words": "Write a Sonnet"}, {"words": "Write an ode"}),
        (CODE, {"words": "Add pytest tests for my parser module"}, {}),
        (
            {"tier": "fast"},
            {"words": EASY},
            {"words": "Prove that there are infinitely many primes"},
        ),
        ({"tier": "fast"}, {"words": TRIVIA}, {"words": TRIVIA, "tools": TOOLS}),
        ({"housekeeping": True}, {"words": CHORE}, {}),
        ({"owner": "guest-*"}, {"user": "guest-4"}, {"user": "staff-4"}),
        ({"attachments": True}, {"words": IMAGE}, {}),
        ({"attachments": "audio", "model": "*"}, None, {"words": IMAGE}),
        ({"min_tokens": 200}, {"words": TASK * 40}, {}),
        ({"max_tokens": 200}, {}, {"words": TASK * 40}),
        ({"match": "ode", "model": "a"}, {"words": "Write an ode", "model": "a"}, {"model": "a"}),
    ],
    ids=lambda each: "-".join(each or ()),
)
async def test_a_rule_takes_what_meets_all_of_its_conditions(proxy, wire, condition, met, missed):
    wire(dispatch=[{"name": "mine", "to": "local"} | condition])
    talk = Talk(proxy)
    assert (await talk.say(**missed), talk.because) == ("main", None)
    if met is not None:
        talk = Talk(proxy)
        assert (await talk.say(**met), talk.because) == ("local", "mine")


async def test_the_first_rule_wins_and_its_upstream_gets_its_own_model(proxy, wire, local):
    wire(dispatch=[POEMS, {"name": "rest", "model": "*", "to": "spare"}])
    assert [await Talk(proxy).say(words) for words in ("A sonnet", TASK)] == ["local", "spare"]
    assert local.last.body["model"] == "small"


async def test_a_request_that_is_only_moved_arrives_byte_for_byte(proxy, wire, spare):
    wire(dispatch=[{"name": "all", "model": "*", "to": "spare"}], mode="off")
    raw = b'{ "model":"m",  "messages":[{"role":"user","content":"\\u0041 story"}], "x":1.0}'
    async with proxy.post(raw) as reply:
        assert (reply.headers["X-Senter-Upstream"], spare.last.raw) == ("spare", raw)


@pytest.mark.parametrize(
    ("model", "name", "sent"),
    [("small", "local", "small"), ("big@spare", "spare", "big"), ("x@y", "main", "x@y")],
)
async def test_a_models_name_can_choose_the_upstream(
    proxy, wire, upstream, local, spare, model, name, sent
):
    wire()
    assert await Talk(proxy, model=model).say() == name
    assert {"main": upstream, "local": local, "spare": spare}[name].last.body["model"] == sent


async def test_local_answers_come_before_any_rule(proxy, wire, local):
    wire(dispatch=[{"name": "all", "match": ".", "to": "local"}])
    assert (await proxy.chat().say("what is 6 * 7?")).route == "plugin"
    assert not local.received


async def test_an_escalation_rule_can_name_an_upstream(proxy, wire):
    wire(escalation={"rules": [POEMS]})
    assert await Talk(proxy).say("A sonnet") == "local"


async def test_a_conversation_stays_with_its_subject_until_another_rule_or_model(proxy, wire):
    wire(dispatch=[POEMS, {"name": "tax", "match": "VAT", "to": "spare"}])
    talk = Talk(proxy)
    said = (TASK, "Now a sonnet", "Make it sadder", "Explain VAT rates", "Give more detail")
    assert [await talk.say(each) for each in said] == ["main", "local", "local", "spare", "spare"]
    assert await talk.say("Give more detail", model="another") == "main"


async def test_an_easy_turn_does_not_keep_the_conversation_at_the_weak_model(proxy, wire):
    wire(dispatch=[{"name": "easy", "tier": "fast", "to": "local"}])
    talk = Talk(proxy)
    assert [await talk.say(each) for each in (EASY, TASK)] == ["local", "main"]


async def test_a_tool_loop_stays_where_it_began(proxy, wire, upstream):
    wire(dispatch=[{"name": "large", "min_tokens": 300, "to": "spare"}])
    upstream.answers(lambda received: completion(received, "", [tool_call("c1", "ls")]))
    talk = Talk(proxy, tools=TOOLS)
    assert await talk.say() == "main"
    upstream.script = "Done."
    assert (await talk.give_result("a long listing " * 300), talk.because) == ("main", "tool-loop")
    assert await talk.say() == "spare"


@pytest.mark.parametrize(("price", "expected"), [(2.0, "main"), (0.01, "local")])
async def test_an_easy_turn_moves_only_if_that_is_worth_the_lost_cache(
    proxy, wire, price, expected
):
    wire(
        upstream={"prices": {"input": 3, "cached_input": 0.3, "output": 15}},
        upstreams={"local": {"prices": {"input": price, "output": price}}},
        dispatch=[{"name": "easy", "tier": "fast", "to": "local"}],
    )
    talk = Talk(proxy, *long_history(20))
    assert [await talk.say(each) for each in (TASK, EASY)] == ["main", expected]


async def test_an_easy_turn_is_not_moved_to_a_window_that_is_too_small(proxy, wire):
    easy = {"name": "easy", "tier": "fast", "to": "local"}
    wire(upstreams={"local": {"context_tokens": 1000}}, dispatch=[easy])
    assert await Talk(proxy, *long_history(20)).say(EASY) == "main"


async def test_each_upstream_has_its_own_window(proxy, wire, upstream, local):
    wire(upstreams={"local": {"context_tokens": 2000}}, dispatch=[POEMS])
    for words in (TASK, "A sonnet"):
        await Talk(proxy, *long_history(30)).say(words)
    assert (len(upstream.last.handoffs), len(local.last.handoffs)) == (0, 1)


async def test_an_upstream_without_memory_is_shown_no_notes(proxy, wire, upstream, spare):
    word, fact, question = FACTS[0]
    wire(upstreams={"spare": {"memory": False}}, dispatch=[POEMS | {"to": "spare"}])
    await proxy.chat().say(f"Remember that {fact}")
    await proxy.caught_up()
    talk = Talk(proxy)
    assert [await talk.say(question), await talk.say(f"{question}, as a sonnet")] == [
        "main",
        "spare",
    ]
    assert word in upstream.last.text and word not in spare.last.text


@pytest.mark.parametrize("mode", ["off", "shadow"])
async def test_only_rules_by_model_act_in_every_mode(proxy, wire, logs, mode):
    wire(mode=mode, dispatch=[POEMS, {"name": "named", "model": "big", "to": "spare"}])
    assert await Talk(proxy, model="big").say() == "spare"
    assert await Talk(proxy).say("A sonnet") == "main"
    record = [each for each in logs if each["event"] == "request"][-1]
    supposed = record.get("shadow", {}).get("upstream")
    assert (record["upstream"], supposed) == ("main", "local" if mode == "shadow" else None)


async def test_explain_gives_the_upstream_and_its_fallbacks(proxy, wire, local):
    wire(dispatch=[POEMS], upstreams={"local": {"fallback": "spare"}})
    explained = await proxy.explain([user("A sonnet")])
    assert (explained["upstream"], explained["dispatch"]) == ("local", "poems")
    assert (explained["fallbacks"], explained["upstream_request"]["model"]) == (
        ["spare", "main"],
        "small",
    )
    assert not local.received


@pytest.mark.parametrize(
    ("keys", "sent"),
    [({}, None), ({"forward_key": True}, "caller"), ({"api_key_env": "SPARE_KEY"}, "Bearer own")],
)
async def test_the_callers_key_goes_to_no_other_upstream_unasked(
    proxy, wire, spare, monkeypatch, keys, sent
):
    monkeypatch.setenv("SPARE_KEY", "own")
    wire(upstreams={"spare": keys})
    await Talk(proxy, model="m@spare").say()
    expected = f"Bearer {proxy.key}" if sent == "caller" else sent
    assert spare.last.headers.get("Authorization") == expected
