"""Refusals of a request's size, and what the proxy may learn from a refusal."""

import json

import pytest

from tests.support.billing import filler, long_history
from tests.support.providers import XAI_OVERFLOW, Says
from tests.support.proxy import user
from tests.support.strict import ADVICE, adviser, checkpoint_in, items
from tests.support.upstream import completion, refusal

pytestmark = pytest.mark.slow

# About 80 tokens an exchange. SHORT is too little to be cut for its cost alone.
SHORT = 15
WORDINGS = [
    ("anthropic", {}),
    ("openai-chat", {}),
    ("openai-chat", {"thinking": False}),
    ("gemini", {}),
    ("openrouter", {}),
    ("mistral", {}),
    ("vllm", {}),
]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("name", "options"), [*WORDINGS, ("openai-responses", {})])
async def test_an_overflow_is_answered_and_the_next_turn_takes_one_attempt(
    behind, name, options, stream
):
    stage = await behind(name, window=1300, **options)
    client = stage.client(*long_history(20), stream=stream)
    refused, *_ = await stage.attempts(client.say("Carry on then"))
    assert refused.error
    await stage.play(client, "And further")


@pytest.mark.parametrize(("name", "options"), WORDINGS)
async def test_the_limit_that_a_refusal_states_is_the_one_learned(behind, name, options):
    stage = await behind(name, window=600, **options)
    stage.configure(notebook={"memory_tokens": 0})
    await stage.attempts(stage.client(*long_history(24)).say("Carry on then"))
    # A guess from the first one's size would let this one go whole.
    await stage.play(stage.client(*long_history(9, 30)), "Carry on then")
    (small,) = await stage.play(stage.client(*long_history(2, 50)), "Carry on then")
    assert not checkpoint_in(small)


async def test_xais_overflow_is_answered_and_learned(proxy, upstream):
    def grok(received):
        if (size := len(received.raw) // 4) > 1300:
            return refusal(XAI_OVERFLOW.format(window=1300, size=size))
        return completion(received, "Fits.")

    upstream.answers(grok)
    chat = proxy.chat(*long_history(20), model="grok")
    assert [(await chat.say(w)).text for w in ("Carry on then", "And further")] == ["Fits."] * 2
    assert len(upstream.received) == 3


@pytest.mark.parametrize(
    ("name", "options", "fields", "refuses"),
    [
        ("anthropic", {"max_bytes": 1000}, {}, ()),
        ("gemini", {"max_bytes": 1000}, {}, ()),
        ("openai-chat", {"max_bytes": 1000}, {}, ()),
        ("anthropic", {}, {"max_tokens": 10**7}, ()),
        ("gemini", {}, {"max_tokens": 10**7}, ()),
        ("vllm", {}, {"max_tokens": 10**7}, ()),
        ("openai-chat", {}, {"max_completion_tokens": 10**7}, ()),
        ("openai-responses", {}, {"max_output_tokens": 10**7}, ()),
        ("openai-chat", {}, {}, (400, "max_tokens exceeds the maximum for this model")),
    ],
)
async def test_a_refusal_of_bytes_or_of_max_tokens_teaches_no_window(
    behind, name, options, fields, refuses
):
    stage = await behind(name, **options)
    stage.configure(notebook={"memory_tokens": 0})
    stage.provider.script = Says("Fine.", refuses=refuses)
    reply = await stage.client(*long_history(SHORT), **fields).say("Carry on then")
    assert reply.error == stage.provider.received[0].error != ""
    stage.provider.max_bytes, stage.provider.script = 10**8, "Fine."
    client = stage.client(*long_history(SHORT, 30))
    assert await stage.play(client, "Carry on then") == client.sent


# The policy, a message, the part of a request that is refused, and the refusal.
LESSONS = {
    "window": (
        {},
        "Carry on then",
        lambda body: len(items(body)) > 2 * SHORT,
        (400, "This model's maximum context length is 900 tokens."),
    ),
    "tools": (
        {"upstream": {"tools": True}},
        "Carry on then",
        lambda body: "tools" in body,
        (404, "No endpoints found that support tool use."),
    ),
    "json_schema": (
        {"upstream": {"json_schema": True}},
        ADVICE,
        lambda body: "response_format" in body,
        (400, "'response_format' of type 'json_schema' is not supported with this model."),
    ),
    "cheaper model": (
        {"gates": {"model_tier": {"cheaper_model": {"a": "a-mini", "b": "b-mini"}}}},
        "Rewrite this more politely: send me the report.",
        lambda body: body["model"].endswith("-mini"),
        (404, "The model does not exist or you do not have access to it."),
    ),
}


@pytest.mark.parametrize("change", ["owner", "model", "two hours"])
@pytest.mark.parametrize("lesson", LESSONS)
async def test_a_lesson_holds_for_one_owner_and_model_and_expires(behind, clock, lesson, change):
    policy, words, is_refused, refuses = LESSONS[lesson]
    stage = await behind("openai-chat")
    stage.configure(notebook={"memory_tokens": 0}, **policy)
    stage.provider.script = lambda a: Says(refuses=refuses) if is_refused(a.body) else adviser(a)

    async def tries_it(number, **options):
        history = long_history(SHORT if lesson == "window" else 1, 30 * number)
        client = stage.client(*history, **{"model": "a"} | options)
        return is_refused((await stage.attempts(client.say(words)))[0].body)

    assert [await tries_it(0), await tries_it(1)] == [True, False]
    clock.now += 2 * 3600 + 1 if change == "two hours" else 0
    others = {"owner": {"key": f"{stage.proxy.key}-other"}, "model": {"model": "b"}}
    assert await tries_it(2, **others.get(change, {}))


async def test_a_cheaper_models_overflow_cuts_no_history_of_the_usual_one(behind):
    policy, words, is_cheaper, _ = LESSONS["cheaper model"]
    stage = await behind("openai-chat")
    stage.configure(notebook={"memory_tokens": 0}, **policy)
    overflow = Says(refuses=LESSONS["window"][-1])
    stage.provider.script = lambda asked: overflow if is_cheaper(asked.body) else "Kindly."
    history = long_history(SHORT)
    attempts = await stage.attempts(stage.client(*history, model="a").say(words))
    assert [each.body["model"] for each in attempts] == ["a-mini", "a"]
    assert items(attempts[-1].body) == [*history, user(words)]
    client = stage.client(*long_history(SHORT, 30), model="a")
    assert await stage.play(client, "Carry on then") == client.sent


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", ["openrouter", "vllm"])
async def test_a_model_without_tools_is_offered_ours_once_after_a_cut(behind, name, stream):
    stage = await behind(name, tools=False)
    stage.configure(upstream={"context_tokens": 1300})
    client = stage.client(*long_history(20), stream=stream)
    refused, _ = await stage.attempts(client.say("Carry on then"))
    assert "search_notebook" in json.dumps(refused.body["tools"])
    assert all(map(checkpoint_in, await stage.play(client, "And further", "And further still")))


REWRITE_ALL = "Rewrite everything you said above"
FILE = {"type": "file", "file": {"file_id": "file-1"}}


@pytest.mark.parametrize(
    ("complaint", "content", "fields"),
    [
        ("This model's maximum context length is 128000 tokens.", [FILE], {}),
        ("prompt is too long: 210000 tokens > 200000 maximum", "Name a bird", {}),
        ("Your input exceeds the context window of this model.", [FILE], {}),
        ("Your input exceeds the context window.", "Name a bird", {"max_tokens": 500_000}),
    ],
)
async def test_a_short_prompt_that_overflows_does_not_shrink_the_window(
    proxy, upstream, complaint, content, fields
):
    upstream.answers(lambda _: refusal(complaint))
    assert (await proxy.send([user(content)], **fields)).status == 400
    upstream.reset()
    messages = [*long_history(20), user(REWRITE_ALL)]
    await proxy.send(messages)
    assert upstream.last.body["messages"] == messages


def reporting(prompt_tokens):
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 5}
    return lambda received: completion(received, "Fine.", usage=usage)


async def test_silent_truncation_teaches_a_window_and_health_names_it(proxy, upstream):
    upstream.answers(reporting(567))
    chat = proxy.chat(*long_history(24), model="truncating")
    for words in ("Carry on then", "And further"):
        await chat.say(words)
    assert [bool(each.handoffs) for each in upstream.received] == [False, True]
    assert "truncating" in (await proxy.health())["problems"]["window"]
    proxy.services.profiles.truncations.clear()


async def test_a_constant_figure_is_not_taken_for_truncation(proxy, upstream):
    upstream.answers(reporting(300))
    await proxy.send([user("Name a bird")])
    for start in (0, 50):
        await proxy.send(messages := [*long_history(20, start), user(REWRITE_ALL)])
    assert upstream.last.body["messages"] == messages


async def test_a_count_of_only_the_uncached_part_is_not_taken_for_truncation(proxy, upstream):
    chat = proxy.chat(*long_history(20))
    await chat.say("Carry on then")  # it reports too little to tell anything
    upstream.answers(reporting(300))
    await chat.say(filler(1, 20))
    assert "window" not in (await proxy.health())["problems"]
