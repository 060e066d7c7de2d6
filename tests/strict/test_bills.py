"""The provider's bill with the proxy, against another's for the same turns without it."""

import pytest

from senter_proxy.handoff.cost.ledgers import Ledgers
from tests.support.billing import filler, long_history
from tests.support.providers import MARK_STYLES, client_for
from tests.support.strict import DOCUMENT, QUESTIONS, checkpoint_in, instructions, items, twin

pytestmark = pytest.mark.slow

INSTRUCTIONS = instructions(8000)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        # The earlier model signs nothing, so that a refusal cannot hide the bill.
        *(("anthropic-earlier", {"marks": marks}) for marks in MARK_STYLES),
        ("anthropic", {"marks": "claude-code"}),
        ("openai-chat", {}),
        ("openai-chat-breakpoints", {}),
        ("openai-responses-breakpoints", {}),
    ],
    ids=str,
)
async def test_a_dozen_turns_with_short_notes_cost_a_tenth_more_at_most(
    behind, clock, name, options
):
    stage, direct = await behind(name), twin(name, clock)
    await stage.teach(len(QUESTIONS))
    ours = stage.client(system=INSTRUCTIONS, **options)
    theirs = client_for(direct, system=INSTRUCTIONS, **options)
    noted = 0
    for words in QUESTIONS:
        clock.now += 20
        stage.provider.script = direct.script = filler(words, 20)
        (body,) = await stage.play(ours, words)
        noted += DOCUMENT in str(items(body)[-1])
        assert (await theirs.say(words)).ok
    assert noted >= 5
    assert stage.provider.bill(with_output=False) / direct.bill(with_output=False) <= 1.1


@pytest.mark.parametrize(
    ("name", "options"), [("openai-chat", {}), ("anthropic-earlier", {"marks": "last"})], ids=str
)
async def test_shortening_stops_where_only_the_whole_history_is_cached(
    behind, clock, name, options
):
    stage = await behind(name, cache_minimum=16_000)
    client = stage.client(*long_history(250), system=INSTRUCTIONS, **options)
    stage.configure(upstream={"context_tokens": 12_000})  # forces the first cut, and no later one
    assert checkpoint_in(*await stage.play(client, "The sun is out."))
    stage.configure()
    shortened = []
    for day in range(14):
        clock.now += 20
        shortened.append(bool(checkpoint_in(*await stage.play(client, f"It rained on day {day}."))))
    assert not any(shortened[-3:]), shortened
    assert stage.provider.charges[-1].cached > 16_000


@pytest.mark.parametrize(
    ("name", "settings", "options"),
    [
        ("anthropic", {}, {"marks": "last"}),
        ("anthropic", {}, {"marks": "claude-code"}),
        ("openai-chat", {"cache_lifetime": 300}, {}),
    ],
    ids=str,
)
async def test_a_local_answer_does_not_let_a_large_cached_prompt_expire(
    behind, clock, name, settings, options
):
    stage, direct = await behind(name, **settings), twin(name, clock, **settings)
    ours = stage.client(system=INSTRUCTIONS, **options)
    theirs = client_for(direct, system=INSTRUCTIONS, **options)
    for words in ("Write a poem", "Make it longer", *("What is 17 * 23?", "Write another") * 3):
        clock.now += 200
        await stage.attempts(ours.say(words))
        await theirs.say(words)
    assert all(charge.cached for charge in direct.charges[1:])
    assert stage.provider.bill() / direct.bill() <= 1.02


async def test_a_local_answer_is_still_given_where_no_cache_is_at_stake(behind, clock):
    stage = await behind("anthropic")
    client, sent = stage.client(marks="last"), []
    for words in ("Write a poem", "Make it longer", "What is 17 * 23?"):
        clock.now += 200
        sent.append(len(await stage.attempts(client.say(words))))
    assert sent == [1, 1, 0]


async def test_a_history_is_still_taken_to_be_cached_once_forgetting_has_removed_its_ledger(behind):
    stage = await behind("anthropic-earlier")
    stage.configure(notebook={"memory_tokens": 0})
    await stage.teach(2)
    client, services = stage.client(*long_history(150), marks="last"), stage.proxy.services
    await stage.play(client, "Summarise our conversation so far")
    await stage.locally("Forget my locker")
    services.ledgers = Ledgers(services.notebook)  # as after a restart
    assert not checkpoint_in(*await stage.play(client, "It rained on day 3."))
    assert stage.provider.charges[-1].cached > 10_000
