import time
from email.utils import formatdate

import pytest
from aiohttp import web

from senter_proxy.server.chat import failover
from tests.support.billing import long_history
from tests.support.dispatch import TOOLS, Talk
from tests.support.upstream import chunk, completion, events, refusal, stream_of, tool_call

TO_LOCAL = {"fallback": ["local"]}


def fails(status, **headers):
    return lambda _: web.json_response(
        {"error": {"message": f"failed {status}"}}, status=status, headers=headers
    )


def breaks_off(*pieces):
    async def script(request, _):
        response = await stream_of(request, pieces)
        request.transport.close()
        return response

    return script


@pytest.fixture
def clock(clock, monkeypatch):
    monkeypatch.setattr(failover, "time", clock)
    return clock


@pytest.mark.parametrize("mode", ["active", "shadow", "off"])
@pytest.mark.parametrize("stream", [False, True])
async def test_a_refused_connection_fails_over_in_every_mode(
    proxy, wire, nobody, logs, mode, stream
):
    wire(mode=mode, upstream=TO_LOCAL | {"url": nobody})
    talk = Talk(proxy, stream=stream)
    assert (await talk.say(), talk.because) == ("local", "failover")
    record = [each for each in logs if each["event"] == "request"][-1]
    assert (record["upstream"], record["failed"]) == ("local", {"main": "upstream-unreachable"})


@pytest.mark.parametrize("status", [429, 500, 502, 503, 529])
async def test_overload_and_server_errors_fail_over(proxy, wire, upstream, status):
    wire(upstream=TO_LOCAL)
    upstream.answers(fails(status))
    assert (await Talk(proxy).say(), len(upstream.received)) == ("local", 1)


@pytest.mark.parametrize("status", [400, 401, 404])
async def test_the_clients_own_mistake_does_not(proxy, wire, upstream, local, status):
    wire(upstream=TO_LOCAL)
    upstream.answers(fails(status))
    assert (await Talk(proxy).say(), local.received) == (status, [])


async def test_a_stream_that_fails_before_its_first_word_fails_over(proxy, wire, upstream):
    wire(upstream=TO_LOCAL)
    for script in (breaks_off(), breaks_off(events({"error": {"message": "Overloaded"}}))):
        upstream.script, before = script, len(upstream.received)
        proxy.key += "-another"  # whom the first failure does not concern
        assert await Talk(proxy, stream=True).say() == "local"
        assert len(upstream.received) > before


@pytest.mark.parametrize("body", [b"", events(chunk({"role": "assistant"}), done=False)])
async def test_a_stream_that_ends_before_its_first_word_fails_over(proxy, wire, upstream, body):
    wire(upstream=TO_LOCAL)
    upstream.answers(lambda _: web.Response(body=body, content_type="text/event-stream"))
    assert await Talk(proxy, stream=True).say() == "local"


async def test_a_stream_that_has_begun_breaks_off_and_is_not_asked_again(
    proxy, wire, upstream, local
):
    wire(upstream=TO_LOCAL)
    upstream.script = breaks_off(events(chunk({"content": "Once"}), done=False))
    with pytest.raises(Exception, match="payload is not completed"):
        await Talk(proxy, stream=True).say()
    assert not local.received


async def test_with_nothing_left_the_client_gets_the_last_real_error(
    proxy, wire, upstream, local, nobody
):
    wire(upstream={"fallback": ["local", "spare"]}, upstreams={"spare": {"url": nobody}})
    upstream.answers(fails(500))
    local.answers(fails(429, **{"Retry-After": "7"}))
    talk = Talk(proxy)
    assert (await talk.say(), talk.error["message"]) == (429, "failed 429")
    assert [talk.reply.headers[name] for name in ("Retry-After", "X-Senter-Upstream")] == [
        "7",
        "local",
    ]


async def test_with_no_upstream_reachable_the_error_is_ours(proxy, wire, nobody):
    wire(upstream=TO_LOCAL | {"url": nobody}, upstreams={"local": {"url": nobody}})
    talk = Talk(proxy)
    assert (await talk.say(), talk.error["code"]) == (502, "upstream_unreachable")
    assert "X-Senter-Upstream" not in talk.reply.headers


async def test_a_fallback_with_the_clients_own_model_does_not_take_over(proxy, wire):
    wire(upstream=TO_LOCAL)
    assert [await Talk(proxy, model=name).say() for name in ("small", "small@local")] == [
        "main",
        "local",
    ]


async def test_a_local_fallback_of_a_hosted_main_is_reached_by_its_models_name(proxy, wire):
    wire(upstream=TO_LOCAL | {"url": "https://llm.invalid/v1"})
    assert (await proxy.explain("Write a poem", model="small"))["upstream"] == "local"


async def test_a_fallbacks_own_fallbacks_are_tried(proxy, wire, nobody):
    wire(
        upstream=TO_LOCAL | {"url": nobody},
        upstreams={"local": {"url": nobody, "fallback": "spare"}},
    )
    assert await Talk(proxy).say() == "spare"


async def test_a_rule_does_not_break_what_would_have_worked_without_it(proxy, wire, local):
    wire(dispatch=[{"name": "stories", "match": "story", "to": "local"}])
    local.answers(lambda _: refusal("this model does not support tools"))
    assert await Talk(proxy, tools=TOOLS).say() == "main"


@pytest.mark.parametrize("as_date", [False, True])
async def test_a_rest_lasts_as_long_as_retry_after_says(proxy, wire, upstream, clock, as_date):
    wire(upstream=TO_LOCAL)
    after = formatdate(time.time() + 300, usegmt=True) if as_date else "300"
    upstream.answers(fails(429, **{"Retry-After": after}))
    await Talk(proxy).say()
    upstream.script = "Back."
    clock.now += 280
    assert (await Talk(proxy).say(), len(upstream.received)) == ("local", 1)
    clock.now += 40
    assert await Talk(proxy).say() == "main"


async def test_a_rest_grows_while_the_upstream_goes_on_failing(proxy, wire, upstream, clock):
    wire(upstream=TO_LOCAL)
    upstream.answers(fails(503))
    tried = []
    for pause in (0, 4, 2, 9, 2):
        clock.now += pause
        await Talk(proxy).say()
        tried.append(len(upstream.received))
    assert tried == [1, 1, 2, 2, 3]


async def test_a_resting_upstream_is_still_tried_when_the_others_fail(proxy, wire, upstream, local):
    wire(upstream=TO_LOCAL)
    upstream.answers(fails(503))
    await Talk(proxy).say()
    assert "upstream main" in (await proxy.health())["problems"]
    upstream.script = "Back."
    local.answers(fails(503))
    assert await Talk(proxy).say() == "main"


async def test_one_callers_rate_limit_moves_nobody_else(proxy, wire, upstream):
    wire(upstream=TO_LOCAL)
    upstream.answers(fails(429, **{"Retry-After": "600"}))
    await Talk(proxy).say()
    upstream.script = "Fine."
    assert await Talk(proxy, headers={"Authorization": "Bearer another"}).say() == "main"


async def test_an_agent_that_may_have_run_its_tools_is_not_replaced(
    proxy, wire, upstream, local, nobody
):
    agent = TO_LOCAL | {"kind": "hermes-agent"}
    wire(upstream=agent)
    upstream.answers(fails(500))
    assert (await Talk(proxy).say(), local.received, len(upstream.received)) == (500, [], 1)
    wire(upstream=agent | {"url": nobody})
    assert await Talk(proxy).say() == "local"


async def test_a_tool_loop_is_finished_by_the_stand_in_and_then_goes_back(
    proxy, wire, upstream, local, clock
):
    wire(upstream=TO_LOCAL)
    upstream.answers(fails(503))
    local.answers(lambda received: completion(received, "", [tool_call("c1", "ls")]))
    talk = Talk(proxy, tools=TOOLS)
    assert await talk.say() == "local"
    upstream.script = local.script = "Done."
    clock.now += 60
    assert [await talk.give_result(), await talk.say()] == ["local", "main"]


async def test_the_history_is_fitted_to_the_fallbacks_window(proxy, wire, local, nobody):
    wire(upstream=TO_LOCAL | {"url": nobody}, upstreams={"local": {"context_tokens": 2000}})
    assert await Talk(proxy, *long_history(30)).say() == "local"
    assert local.last.handoffs


async def test_the_local_llm_can_be_the_fallback(proxy, wire, spare, nobody):
    wire(
        upstream={"url": nobody, "fallback": "senter"},
        senter={"llm": spare.url, "summaries": False},
    )
    for stream in (False, True):
        talk = Talk(proxy, stream=stream)
        assert await talk.say() == "senter"
        assert b"Here is" in talk.raw


async def test_metrics_count_failovers_and_each_upstreams_requests(proxy, wire, nobody):
    wire(
        upstream={"url": nobody, "fallback": "counted"},
        upstreams={"counted": {"url": proxy.upstream_url}},
    )
    await Talk(proxy).say()
    async with proxy.http.get(f"{proxy.url}/senter/metrics") as reply:
        text = await reply.text()
    assert (
        'upstream_requests_total{dispatch="failover",status="200",upstream="counted"} 1.0' in text
    )
    assert 'senter_failovers_total{cause="upstream-unreachable",upstream="main"}' in text
    assert 'senter_upstream_cost_total{upstream="counted"}' in text
