"""A conversation that moves between strict providers, in mid-loop and between turns."""

import itertools
import json
import re
import secrets

import pytest

from tests.support.providers import Says, calls_once

PROVIDERS = ("anthropic", "openai-chat", "openai-responses", "gemini", "mistral", "openrouter")
QUICK = {
    ("anthropic", "anthropic"),
    ("openai-responses", "openai-responses"),
    ("anthropic", "gemini"),
    ("gemini", "mistral"),
}
PAIRS = [
    pytest.param(*pair, marks=() if pair in QUICK else pytest.mark.slow)
    for pair in itertools.product(PROVIDERS, repeat=2)
]


def thinker(mark, fails=lambda _: False):
    """Its reasoning holds `mark`."""

    def script(asked):
        if fails(asked):
            return Says(refuses=(503, "Overloaded"))
        says = calls_once("ls")(asked)
        return Says(says.text, says.calls, thought=f"I reason as {mark}.")

    return script


def signatures_given_to(provider):
    sent = json.dumps([each.body for each in provider.received])
    found = re.findall(r'(?:signature|encrypted_content)": "([^"]+)"', sent)
    return set(found) - {"skip_thought_signature_validator"}


@pytest.mark.parametrize("was_wired", [False, True])
async def test_a_stored_conversation_stays_with_its_holder(behind, local, was_wired):
    stage = await behind("openai-responses")
    wiring = {
        "upstream": {"fallback": "local"},
        "upstreams": {"local": {"url": local.url}},
        "dispatch": [{"name": "poems", "match": "sonnet", "to": "local"}],
    }
    stage.configure(**wiring if was_wired else {})
    client = stage.client(chained=True)
    await client.say("Draft a story")
    stage.configure(**wiring)
    assert (await client.say("Now as a sonnet")).headers["X-Senter-Dispatch"] == "holds-the-history"
    stage.provider.script = Says(refuses=(503, "Overloaded"))
    assert ((await client.say("Make it sadder")).status, local.received) == (503, [])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("first", "second"), PAIRS)
async def test_no_turn_is_lost_and_no_reasoning_crosses(
    proxy, behind, clock, first, second, stream
):
    other, stage = (await behind(second)).provider, await behind(first)
    main = stage.provider
    # Two imitations would otherwise make up the same ids, and so the same signatures.
    other.new_id = lambda prefix, number=0, length=24: prefix + secrets.token_hex(12)[:length]
    keys = {"url": other.url, "format": other.format, "model": other.model, "forward_key": True}
    stage.configure({"fallback": "other"}, upstreams={"other": keys})
    client, went = stage.client(tools={"ls": "a.txt"}, stream=stream), []

    def in_mid_loop(asked):
        return asked.after_tool

    def always(_):
        return True

    def never(_):
        return False

    for main_fails, other_fails in (
        (never, never),
        (in_mid_loop, never),
        (always, never),
        (lambda asked: not asked.after_tool, in_mid_loop),
        (never, never),
    ):
        main.script, other.script = thinker("ALPHA", main_fails), thinker("BETA", other_fails)
        clock.now += 200
        reply = await client.say(f"List the files, for the {len(went)}th time")
        assert reply.ok, (went, reply.error)
        went.append(reply.headers["X-Senter-Upstream"])
    assert went == ["main", "other", "other", "main", "main"]
    assert "ALPHA" not in str([each.body for each in other.received])
    assert "BETA" not in str([each.body for each in main.received])
    assert signatures_given_to(main).isdisjoint(signatures_given_to(other))
