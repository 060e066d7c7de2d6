"""Cache marks for a client that sets none, and what a translated request is charged."""

import pytest
from cachetools import TTLCache

from senter_proxy.server import intake
from senter_proxy.upstreams.adapting import PRECEDENTS
from tests.support.billing import filler, long_history
from tests.support.crossing import MORE, TASK, TOOLS, every_pair, lists_twice
from tests.support.strict import Clock, instructions

SYSTEM = instructions(2000)


@pytest.fixture
def clock(monkeypatch):
    """The proxy's and the provider's."""
    monkeypatch.setattr(intake, "time", clock := Clock())
    kept_s = PRECEDENTS.prompts.ttl
    monkeypatch.setattr(PRECEDENTS, "prompts", TTLCache(100, kept_s, clock.time))
    return clock


def against_no_cache(provider):
    unmarked = sum(charge.input for charge in provider.charges) * provider.prices.input / 1e6
    return provider.bill(with_output=False) / unmarked


@pytest.mark.parametrize("wire", ["chat", "responses"])
async def test_an_agents_loop_is_cached(across, wire):
    stage = await across(wire, "anthropic")
    stage.provider.script = lists_twice
    client = stage.client(system=SYSTEM, tools=TOOLS)
    for words in (TASK, MORE, "And further"):
        await client.say(words)
    assert against_no_cache(stage.provider) < 0.5


@pytest.mark.parametrize("kind", ["lone", "few-shot", "slow", "dated", "sliding"])
async def test_nothing_is_marked_that_would_never_be_read(across, clock, kind):
    stage = await across("chat", "anthropic-earlier", clock=clock.time)
    stage.configure(mode="off")
    client = stage.client(*long_history(2), system=SYSTEM, tools=TOOLS)
    for day in range(3):
        clock.now += 400 if kind == "slow" else 10
        client.system += f" It is day {day}." * (kind == "dated")
        kept = {"lone": slice(0), "few-shot": slice(4), "sliding": slice(2, None)}
        client.history = client.history[kept.get(kind, slice(None))]
        assert (await client.say(f"It rained on day {day}.")).ok
    assert against_no_cache(stage.provider) == pytest.approx(1)


async def test_a_clients_own_marks_are_kept_and_none_is_added(across):
    stage, mark = await across("chat", "anthropic"), {"type": "ephemeral", "ttl": "1h"}
    client = stage.client(system=[{"type": "text", "text": SYSTEM, "cache_control": mark}])
    for words in (TASK, MORE):
        await client.say(words)
    body = stage.provider.last.body
    assert body["system"][0]["cache_control"] == mark and str(body).count("cache_control") == 1


@pytest.mark.slow
@pytest.mark.parametrize("exchanges", [40, 150])
@pytest.mark.parametrize(
    ("wire", "name", "options"),
    [
        ("chat", "anthropic-earlier", {}),
        ("responses", "anthropic", {}),
        ("messages", "openai-chat", {"marks": "claude-code"}),
    ],
    ids=str,
)
async def test_shortening_is_no_dearer_than_translation_alone(
    across, clock, wire, name, options, exchanges
):
    bills = {}
    for mode in ("off", "active"):
        stage = await across(wire, name, clock=clock.time)
        stage.configure(mode=mode)
        client = stage.client(*long_history(exchanges), system=SYSTEM, **options)
        for day in range(16):
            clock.now += 20
            stage.provider.script = filler(day, 40)
            assert (await client.say(f"It rained on day {day}.")).ok
        bills[mode] = stage.provider.bill(with_output=False)
    assert bills["active"] <= 1.02 * bills["off"]


@every_pair
async def test_a_budget_is_charged_what_the_provider_charges(across, wire, name):
    stage = await across(wire, name)
    listed = stage.provider.prices
    prices = {"input": listed.input, "cached_input": listed.cached, "output": listed.output}
    prices["cache_write"] = listed.write or listed.input
    budget = {"name": "daily", "limit": 5, "per": "day", "each": "owner", "then": "refuse"}
    stage.configure({"prices": prices}, budgets=[budget | {"upstreams": ["main"]}])
    client = stage.client(system=SYSTEM, stream=True)
    for count, words in enumerate((TASK, MORE, "And further"), 1):
        await client.say(words)
        charged, charge = (await stage.logged(count))["charged"], stage.provider.charges[-1]
        assert charged == {"main": pytest.approx(charge.money, rel=1e-4)}
    assert charge.cached
