import calendar

import openai
import pytest

from senter_proxy.dispatch import store
from tests.support.dispatch import TASK, Talk
from tests.support.proxy import RunningProxy, eventually
from tests.support.servers import Line, needs_servers, new_notebook
from tests.support.upstream import completion, refusal

# The scripted upstream reports 10 and 5 tokens, so each request costs 1.
PRICED = {"prices": {"input": 50_000, "output": 100_000}}


def budget(limit, **keys):
    return {
        "upstream": PRICED,
        "budgets": [{"name": "cap", "limit": limit, "each": "owner"} | keys],
    }


async def turns(proxy, count, **options):
    return [await Talk(proxy, **options).say() for _ in range(count)]


@pytest.mark.parametrize("mode", ["active", "off"])
async def test_requests_are_admitted_while_the_sum_is_under_the_limit(proxy, upstream, mode):
    proxy.configure(mode=mode, **budget(2.5))
    assert await turns(proxy, 4) == ["main", "main", "main", 429]
    with pytest.raises(openai.RateLimitError, match=r"`cap` is used up: 3 of 2\.5") as refused:
        await proxy.chat().say(TASK)
    assert (refused.value.code, len(upstream.received)) == ("budget_exceeded", 3)


async def test_local_answers_and_other_owners_go_on(proxy):
    proxy.configure(**budget(1))
    assert await turns(proxy, 2) == ["main", 429]
    assert (await proxy.chat().say("what is 6 * 7?")).route == "plugin"
    assert await turns(proxy, 1, headers={"Authorization": "Bearer another"}) == ["main"]
    assert "`cap` is used up" in (await proxy.explain(TASK))["refused"]


async def test_another_upstream_can_take_over(proxy, wire):
    wire(**budget(1, then="local"))
    talk = Talk(proxy)
    assert [await talk.say() for _ in range(3)] == ["main", "local", "local"]
    assert talk.because == "budget:cap"


async def test_an_upstream_that_costs_nothing_goes_on(proxy, wire):
    wire(upstreams={"local": {"prices": {"input": 0, "output": 0}}}, **budget(0))
    assert [await Talk(proxy, model=name).say() for name in ("m", "small")] == [429, "local"]


async def test_a_failover_does_not_spend_past_a_budget(proxy, wire, local, upstream):
    wire(upstreams={"local": {"fallback": "main"}}, **budget(0, upstreams=["main"]))
    local.answers(lambda _: refusal("busy", 503))
    assert (await Talk(proxy, model="small").say(), upstream.received) == (503, [])


async def test_it_warns_at_four_fifths(proxy, logs):
    proxy.configure(**budget(5))
    await turns(proxy, 3)
    talk = Talk(proxy)
    await talk.say()
    assert "X-Senter-Budget" not in talk.reply.headers
    await eventually(lambda: [each for each in logs if "nearly used up" in each["event"]])
    await talk.say()
    assert talk.reply.headers["X-Senter-Budget"] == "cap: 80 percent used"
    assert "budget cap" in (await proxy.health())["problems"]


async def test_a_stream_without_usage_is_counted_by_our_tokens(proxy, upstream, logs):
    proxy.configure(**budget(20))
    upstream.script = "word " * 200
    assert await turns(proxy, 2, stream=True) == ["main", 429]
    charged = next(each["charged"] for each in logs if "charged" in each)
    assert charged["main"] == pytest.approx(201 * 0.1 + 14 * 0.05, abs=0.5)


async def test_cached_tokens_count_at_their_price_and_errors_not_at_all(proxy, upstream, logs):
    prices = {"prices": {"input": 1000, "cached_input": 100, "output": 0}}
    proxy.configure(**budget(5) | {"upstream": prices})
    usage = {
        "prompt_tokens": 1000,
        "completion_tokens": 1,
        "prompt_tokens_details": {"cached_tokens": 900},
    }
    for script in (
        lambda _: refusal("no", 500),
        lambda asked: completion(asked, "Hi", usage=usage),
    ):
        upstream.answers(script)
        await turns(proxy, 1)
    assert [each["charged"] for each in logs if "charged" in each] == [{"main": 0.19}]


@pytest.mark.parametrize(("per", "next_day"), [("day", "main"), ("month", 429)])
async def test_it_renews_in_utc(proxy, clock, per, next_day):
    proxy.configure(mode="off", **budget(1, per=per))
    clock.now = calendar.timegm((2040, 1, 30, 23, 0, 0))
    assert await turns(proxy, 2) == ["main", 429]
    for expected in (next_day, "main"):
        clock.now += 86_400
        assert await turns(proxy, 1) == [expected]


async def test_a_budget_for_all_survives_a_restart(own_proxy):
    own_proxy.configure(mode="off", **budget(2, each="all"))
    seen = []
    for caller in "abc":
        async with own_proxy.running(wait=False):
            seen += await turns(own_proxy, 1, headers={"Authorization": caller})
    assert seen == ["main", "main", 429]


async def test_a_store_that_cannot_be_read_closes_it(own_proxy, upstream):
    own_proxy.configure(mode="off", **budget(100))
    own_proxy.home.dispatch.write_bytes(b"not a database " * 100)
    async with own_proxy.running():
        talk = Talk(own_proxy)
        assert (await talk.say(), upstream.received) == (429, [])
        assert "store is failing" in talk.error["message"]
        assert "dispatch" in (await own_proxy.health())["problems"]


@needs_servers
async def test_replicas_share_it(upstream, tmp_path):
    shared = new_notebook()
    first, second = (RunningProxy(tmp_path / name, upstream.url, shared) for name in "ab")
    for replica in (first, second):
        replica.configure(mode="off", **budget(2, each="all"))
    async with first.running(), second.running():
        seen = []
        for replica in (first, second, first, second):
            seen += await turns(replica, 1)
            await replica.health()  # by when it has written what it spent
    assert seen == ["main", "main", 429, 429]


@needs_servers
async def test_it_closes_while_the_database_is_away_and_forgets_nothing(
    upstream, tmp_path, monkeypatch
):
    monkeypatch.setattr(store, "AGAIN_S", 0.05)
    shared = new_notebook()
    async with Line(shared["database_url"]).running() as line:
        proxy = RunningProxy(tmp_path, upstream.url, shared | {"database_url": line.url})
        proxy.configure(mode="off", **budget(2))

        async def is_back():
            return "dispatch" not in (await proxy.health())["problems"]

        async with proxy.running():
            upstream.answers(lambda received: line.set("cut") or completion(received, "Hi"))
            assert await turns(proxy, 2) == ["main", 429]
            upstream.script = "Hi"
            line.set("up")
            await eventually(is_back)
            assert await turns(proxy, 2) == ["main", 429]
