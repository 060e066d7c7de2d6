"""Thinking blocks that are bound to all that came before them."""

import contextlib
import secrets

import psutil
import pytest

from tests.support.billing import filler, long_history
from tests.support.command import invoke
from tests.support.providers import MARK_STYLES, calls_once
from tests.support.strict import QUESTIONS, WORDS, assert_grows, checkpoint_in, items

pytestmark = pytest.mark.slow

streamed_and_not = pytest.mark.parametrize("stream", [False, True])
LATER = ("It rained today.", "It is dry now.")


async def with_thinking(stage, exchanges, **options):
    """A client whose latest replies were signed before the proxy was put in."""
    client = stage.client(*long_history(exchanges), direct=True, **options)
    for words in ("The sun is out.", "The wind is up.", "The tide is in."):
        await client.say(words)
    assert str(client.history).count("signature") >= 3
    client.direct = False
    return client


@pytest.mark.parametrize("marks", MARK_STYLES)
async def test_a_checkpoint_and_a_moved_one_are_accepted_at_once(behind, marks):
    stage = await behind("anthropic")
    stage.configure(upstream={"context_tokens": 2000})
    client = await with_thinking(stage, 30, marks=marks, stream=marks == "last")
    stage.provider.script = lambda _: filler(len(stage.provider.received), 30)
    bodies = await stage.play(client, *(f"It rained on day {n}." for n in range(8)))
    checkpoints = list(map(checkpoint_in, bodies))
    assert all(checkpoints) and len(set(checkpoints)) > 1


async def test_a_checkpoint_is_accepted_at_once_through_a_tool_loop(behind):
    stage = await behind("anthropic")
    stage.configure(upstream={"context_tokens": 2000})
    stage.provider.script = calls_once("ls")
    client = await with_thinking(stage, 30, tools={"ls": "a.txt"})
    for words in LATER:
        attempts = await stage.attempts(client.say(words))
        assert [(each.error, bool(checkpoint_in(each.body))) for each in attempts] == [
            ("", True)
        ] * 2
        assert items(attempts[1].body)[-2]["content"][0]["type"] == "thinking"


@streamed_and_not
async def test_a_return_to_the_whole_history_is_accepted_at_once(behind, stream):
    stage = await behind("anthropic")
    stage.configure(upstream={"context_tokens": 2000})
    client = await with_thinking(stage, 30, stream=stream)
    assert all(map(checkpoint_in, await stage.play(client, *LATER)))
    stage.configure()
    whole, *_ = await stage.play(client, "Summarise our conversation so far", *LATER)
    assert not checkpoint_in(whole) and filler(1) in str(whole)


async def with_edits(stage, edit="note", **options):
    """A client whose latest reply was signed over something that only the proxy sent."""
    if edit == "note":
        await stage.teach()
        client = await with_thinking(stage, 0, **options)
        assert WORDS[0] in str(await stage.play(client, QUESTIONS[0]))
    else:
        stage.configure(upstream={"context_tokens": 2000})
        client = stage.client(*long_history(22), **options)
        assert checkpoint_in(*await stage.play(client, "Lovely weather here."))
    return client


async def assert_mended(stage, turn):
    attempts = await stage.attempts(turn)
    assert [each.status for each in attempts] == [400, 200]
    assert "Invalid `signature`" in attempts[0].error


@contextlib.contextmanager
def past_the_deadline(stage):
    encoder = psutil.Process(stage.proxy.services.models.encoder.pid)
    stage.configure(senter={"timeout_ms": 20})
    encoder.suspend()
    try:
        yield
    finally:
        encoder.resume()
        stage.configure()


@streamed_and_not
@pytest.mark.parametrize("edit", ["note", "checkpoint"])
@pytest.mark.parametrize("loss", ["rotated key", "off", "shadow", "off for a turn"])
async def test_lost_edits_cost_one_more_attempt_once(behind, loss, edit, stream):
    stage = await behind("anthropic")
    client = await with_edits(stage, edit, stream=stream)
    if loss == "rotated key":
        stage.configure()
        client.headers |= stage.provider.credentials(f"{stage.proxy.key}-new")
    else:
        stage.configure(mode=loss.split()[0])
    await assert_mended(stage, client.say("The moon is up."))
    mended = stage.provider.last.body
    if loss == "off for a turn":
        stage.configure()
    later = await stage.play(client, *LATER)
    if edit == "note":  # a long history may be cut anew
        assert_grows([mended, *later])


@streamed_and_not
async def test_a_missed_deadline_costs_one_more_attempt_once(behind, stream):
    stage = await behind("anthropic")
    client = await with_edits(stage, stream=stream)
    with past_the_deadline(stage):
        # Words that the encoder has not seen, so that it is waited for.
        await assert_mended(stage, client.say(f"{filler(secrets.token_hex(), 1)} Lovely."))
    assert client.last.headers["X-Senter-Reason"] == "deadline"
    await stage.play(client, *LATER)


async def test_a_repair_in_one_conversation_leaves_anothers_thinking_alone(behind):
    stage = await behind("anthropic")
    client, other = await with_edits(stage), await with_thinking(stage, 1)
    stage.configure(mode="off")
    await assert_mended(stage, client.say("The moon is up."))
    assert await stage.play(other, "The moon is up.") == other.sent[-1:]


async def test_a_purged_home_costs_one_more_attempt_once(own_proxy, before):
    async with own_proxy.running() as proxy:
        stage = await before(proxy, "anthropic")
        client = await with_edits(stage)
    assert (await invoke("purge", "--yes", "--home", own_proxy.home.path)).status == 0
    own_proxy.home.create()
    stage.configure()
    async with own_proxy.running():
        client.url = stage.url
        await assert_mended(stage, client.say("The moon is up."))
        await stage.play(client, *LATER)


@streamed_and_not
@pytest.mark.parametrize("mode", ["active", "off"])
async def test_the_refusal_of_a_corrupt_signature_reaches_the_client(behind, mode, stream):
    stage = await behind("anthropic")
    stage.configure(mode=mode)
    client = await with_thinking(stage, 0, stream=stream)
    client.history[-1]["content"][0]["signature"] = "Y29ycnVwdA=="
    before = len(stage.provider.received)
    reply = await client.say("The moon is up.")
    (refused,) = stage.provider.received[before:]
    assert (reply.status, reply.error, refused.body) == (400, refused.error, client.sent[-1])
    assert reply.error.endswith("Invalid `signature` in `thinking` block")


async def test_a_repair_made_in_shadow_outlasts_a_restart(own_proxy, before):
    async with own_proxy.running() as proxy:
        stage = await before(proxy, "anthropic")
        await stage.teach()
        client = stage.client(marks="last")
        await stage.play(client, QUESTIONS[0])
        stage.configure(mode="shadow")
        assert len(await stage.attempts(client.say("Carry on then"))) == 2
        repaired = await stage.play(client, "And further")
    stage.configure()
    async with own_proxy.running():
        client.url = stage.url
        assert_grows([*repaired, *await stage.play(client, "And on")])
