"""Each cause of a cache miss is named, and priced as the provider's own bill has it."""

import asyncio
import json

import pytest

from senter_proxy.handoff.cost.ledgers import Ledgers
from senter_proxy.handoff.cost.outlines import Outlines
from tests.support.billing import filler, long_history
from tests.support.providers import Says, calls_once, client_for
from tests.support.strict import FORMATS, checkpoint_in, instructions, twin

pytestmark = pytest.mark.slow

SYSTEM = instructions(2000)
NEVER = {"when": "never"}
KINDS = {"definition": "tools", "system": "instructions", "tool": "results"}


def priced(stage, **policy):
    listed = stage.provider.prices
    price = {"input": listed.input, "cached_input": listed.cached, "output": listed.output}
    price |= {"cache_write": listed.write} if listed.write else {}
    stage.configure(prices={"default": price}, **{"handoff": NEVER} | policy)


@pytest.fixture
def talk(behind):
    """A conversation whose first request has been cached."""

    async def start(name="anthropic-earlier", policy=None, provider=None, **options):
        stage = await behind(name, **provider or {})
        priced(stage, **policy or {})
        marks = {"marks": "claude-code"} if name.startswith("anthropic") else {}
        client = stage.client(*long_history(15), **{"system": SYSTEM} | marks | options)
        assert "miss" not in await paid(stage, client)
        return stage, client

    return start


async def bills(stage, client, words="Write a poem about rain"):
    await stage.attempts(client.say(words))
    await stage.proxy.server.chat.finish_shadowing()
    await asyncio.sleep(0)  # for the callback that records it
    return json.loads(stage.proxy.home.decision_log.read_text().splitlines()[-1])["spend"]["bills"]


async def paid(stage, client, *words):
    return (await bills(stage, client, *words))["paid"]


def assert_missed(bill, cause, provider, earlier=None):
    """All of the last request that this one did not read from the cache."""
    before, charge = earlier or provider.charges[-2], provider.charges[-1]
    tokens = before.input - charge.cached
    on_a_hit = tokens * charge.prices.cached / 1e6
    cost = charge.money_between(charge.cached, before.input) - on_a_hit
    assert bill["miss"]["cause"] == cause
    assert (bill["miss"]["tokens"], bill["miss"]["cost"]) == pytest.approx((tokens, cost), rel=0.03)
    assert sum(bill["parts"].values()) == pytest.approx(charge.money, rel=0.01)


@pytest.mark.parametrize("mode", ["active", "shadow"])
@pytest.mark.parametrize("name", FORMATS)
async def test_a_pause(talk, clock, name, mode):
    stage, client = await talk(name, {"mode": mode}, stream=mode == "shadow" and "chat" not in name)
    clock.now += 60
    assert "miss" not in await paid(stage, client)
    clock.now += 4000
    found = await bills(stage, client)
    assert_missed(found["paid"], "pause", stage.provider)
    assert found["no_proxy"]["miss"]["cause"] == found["proxy"]["miss"]["cause"] == "pause"


@pytest.mark.parametrize("name", ["anthropic-earlier", "openai-chat", "openai-responses"])
async def test_a_changed_system_prompt(talk, name):
    stage, client = await talk(name)
    client.system = f"It is Tuesday. {SYSTEM}"
    assert_missed(await paid(stage, client), "instructions", stage.provider)


async def test_a_changed_tool_list(talk):
    stage, client = await talk(tools={"ls": "a.txt"})
    client.tools = {"ls": "a.txt", "cat": "Hello"}
    assert_missed(await paid(stage, client), "tools", stage.provider)


async def test_a_missing_mark(talk):
    stage, client = await talk(policy={"mode": "shadow"}, marks="none")
    assert_missed(await paid(stage, client), "mark", stage.provider)


async def test_a_mark_too_far_from_the_last_one(talk):
    stage, client = await talk(policy={"mode": "shadow"})
    client.history += long_history(15, start=15)
    assert_missed(await paid(stage, client), "mark", stage.provider)


@pytest.mark.parametrize("name", ["openai-chat", "openai-responses"])
async def test_the_mark_that_translation_spares_a_first_request(behind, clock, name):
    stage = await behind("anthropic-earlier")
    priced(stage, upstream={"format": "messages"})
    options = {"key": stage.proxy.key, "system": SYSTEM, "model": stage.provider.model}
    client = client_for(twin(name, clock), stage.url, **options)
    first = await paid(stage, client)
    assert sum(first["parts"].values()) == pytest.approx(stage.provider.bill())
    assert_missed(await paid(stage, client), "mark", stage.provider)
    assert "miss" not in await paid(stage, client)


async def test_a_change_of_model(talk):
    stage, client = await talk("openai-chat")
    client.fields["model"] = "gpt-5.4"
    assert_missed(await paid(stage, client), "model", stage.provider)


async def test_an_edited_history(talk):
    stage, client = await talk()
    client.history[2] = {"role": "user", "content": filler("another")}
    assert_missed(await paid(stage, client), "history", stage.provider)


async def test_a_history_that_a_summary_has_replaced(talk):
    stage, client = await talk(headers={"X-Session-Id": "one"})
    client.history.clear()
    miss = (await paid(stage, client, f"Go on from this summary: {filler(1, 40)}"))["miss"]
    assert miss["cause"] == "history"
    assert miss["tokens"] == pytest.approx(stage.provider.charges[-1].written, rel=0.03)


@pytest.mark.parametrize("mode", ["active", "shadow"])
async def test_a_move_to_another_upstream(talk, behind, mode):
    other = (await behind("openai-chat")).provider
    stage, client = await talk("openai-chat", {"mode": mode})
    wiring = {"other": {"url": other.url, "forward_key": True}}
    priced(stage, mode=mode, upstream={"fallback": ["other"]}, upstreams=wiring)
    stage.provider.script = Says(refuses=(503, "Overloaded"))
    assert_missed(await paid(stage, client), "upstream", other, stage.provider.charges[-1])


async def test_the_proxy_s_own_edit(talk):
    stage, client = await talk("openai-chat")
    priced(stage, handoff={"when": "always"})
    found = await bills(stage, client)
    assert checkpoint_in(stage.provider.last.body)
    assert found["paid"]["miss"]["cause"] == "proxy" and "miss" not in found["no_proxy"]
    assert sum(found["paid"]["parts"].values()) == pytest.approx(stage.provider.charges[-1].money)


async def test_a_miss_that_nothing_accounts_for(talk):
    stage, client = await talk("openai-chat")
    stage.provider.cache = stage.provider.new_cache()
    found = await bills(stage, client)
    assert_missed(found["paid"], "unexplained", stage.provider)
    assert "miss" not in found["no_proxy"]


async def test_a_provider_that_reports_no_cache_is_not_said_to_miss_it(talk, clock):
    stage, client = await talk("vllm")
    clock.now += 4000
    assert "miss" not in await paid(stage, client)


async def test_a_regenerated_or_edited_last_turn_and_a_local_answer_miss_nothing(talk):
    stage, client = await talk()
    assert await paid(stage, client, "What is 17 * 23?") == {}
    for words in ("Make it longer", "Make it longer", "Make it shorter"):
        assert "miss" not in await paid(stage, client, words)
        del client.history[-2:]


async def test_the_cause_is_still_known_after_a_restart(talk):
    stage, client = await talk()
    services = stage.proxy.services
    await services.notebook.caught_up(vectors=False)
    services.ledgers, services.outlines = Ledgers(services.notebook), Outlines()
    client.system = f"It is Tuesday. {SYSTEM}"
    assert_missed(await paid(stage, client), "instructions", stage.provider)


async def test_another_owner_s_request_is_no_earlier_one(talk):
    stage, client = await talk(headers={"X-Session-Id": "one"})
    stranger = stage.client(
        *client.history, key="another", system="Be brief.", headers={"X-Session-Id": "one"}
    )
    assert "miss" not in await paid(stage, stranger)


async def test_each_part_costs_what_the_provider_charged_for_its_tokens(talk):
    stage, client = await talk("openai-chat", tools={"cat": filler(1, 100)})
    client.offer([{"name": "cat", "description": filler(2, 50), "parameters": {"type": "object"}}])
    stage.provider.script, charged = calls_once("cat", then=filler(3, 10)), {}

    def split(prompt, charge):
        charged.clear()
        charged["output"], start = charge.money - charge.input_money, 0
        for piece in prompt.pieces:
            part = KINDS.get(piece.kind, "history")
            charged[part] = charged.get(part, 0) + charge.money_between(start, piece.end)
            start = piece.end

    stage.provider.on_charge = split
    parts = (await paid(stage, client))["parts"]
    assert parts == pytest.approx(charged, abs=0.02 * stage.provider.charges[-1].money)
