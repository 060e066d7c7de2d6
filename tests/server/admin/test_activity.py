"""What the admin API says of requests, upstreams and budgets."""

import asyncio
import json
import time

import pytest

from senter_proxy.policy.home import Home
from senter_proxy.replay.report import of_log
from senter_proxy.server.admin.traffic import GRAIN_S, Traffic
from tests.support.dispatch import TASK, Talk
from tests.support.proxy import eventually, user
from tests.support.upstream import chunk, events, refusal, stream_of

HALF = events(chunk({"content": "Once upon"}), done=False)
STREAMED = {"model": "m", "messages": [user(TASK)], "stream": True}


def logged(home, *times):
    usual = {"route": "trivial", "intent": "greeting", "reason": "pattern", "status": 200}
    records = (
        {"time": at, "id": f"{number:016x}", "ms": 1, "decide_ms": 1} | usual
        for number, at in enumerate(times)
    )
    home.decision_log.write_text("".join(json.dumps(each) + "\n" for each in records))


async def cut_off(request, _):
    response = await stream_of(request, [HALF])
    request.transport.close()
    return response


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (cut_off, "upstream-broke-off"),
        (lambda request, _: stream_of(request, [HALF]), "upstream-broke-off"),
        (
            lambda request, _: stream_of(request, [HALF, events({"error": "no"})]),
            "unreadable-reply",
        ),
    ],
)
async def test_a_stream_that_breaks_off_is_marked_and_counted(
    proxy, upstream, admin, newest, script, cause
):
    before, upstream.script = (await admin("GET /overview"))["acted"], script
    async with proxy.post(STREAMED) as reply:
        await asyncio.gather(reply.read(), return_exceptions=True)
    shown, after = await newest(), (await admin("GET /overview"))["acted"]
    assert (shown["status"], shown["failure"]) == (200, cause)
    assert (after["broken"], after["errors"]) == (before["broken"] + 1, before["errors"] + 1)
    assert (await admin("GET /requests", failed="true"))["requests"][0]["id"] == shown["id"]


async def test_a_client_that_presses_stop_is_no_failure_of_the_upstreams(
    proxy, upstream, admin, newest
):
    async def endless(request, _):
        await stream_of(request, [HALF])
        await asyncio.Event().wait()

    async def is_logged():
        return (await admin("GET /overview"))["acted"]["requests"] > before["requests"]

    before, upstream.script = (await admin("GET /overview"))["acted"], endless
    async with proxy.post(STREAMED) as reply:
        await reply.content.readany()
        reply.close()
    await eventually(is_logged)
    assert (await newest())["failure"] == "client-left"
    assert (await admin("GET /overview"))["acted"]["errors"] == before["errors"]


async def test_a_failed_request_says_why_and_quotes_nothing_of_the_upstreams(
    proxy, upstream, newest, nobody
):
    upstream.answers(lambda _: refusal("No lighthouse today", 429))
    await Talk(proxy).say()
    assert (await newest())["failure"] == "status-429"
    proxy.configure(upstream={"url": nobody})
    await Talk(proxy).say()
    shown = await newest()
    assert (shown["status"], shown["failure"]) == (502, "upstream-unreachable")
    assert f"cannot reach {nobody}" in shown["failure_detail"]
    assert "lighthouse" not in proxy.home.decision_log.read_text()


@pytest.mark.parametrize("period", ["hour", "day"])
async def test_a_period_is_the_same_window_as_the_reports(own_proxy, period):
    seconds, now = {"hour": 3600, "day": 86_400}[period], time.time()
    logged(own_proxy.home, *(now - seconds + late for late in (-200, -2, 60, 200, 3000)))
    own_proxy.configure(mode="off", access={"admin_token": "0123456789abcdef"})
    async with own_proxy.running(wait=False) as proxy:
        url = f"{proxy.url}/senter/api/overview?period={period}&utc_offset=345"
        reply = await proxy.http.get(url, headers={"Authorization": "Bearer 0123456789abcdef"})
        shown = await reply.json()
    in_chart = sum(step["routes"].get("trivial", 0) for step in shown["series"])
    assert shown["acted"]["requests"] == in_chart == 3
    assert of_log(proxy.home, since=now - seconds)["requests"] == 3


def test_a_window_moves_by_the_second_and_an_id_is_found_at_any_age(tmp_path):
    start, home = int(time.time()) // GRAIN_S * GRAIN_S - GRAIN_S, Home(tmp_path)
    logged(home, start + 10.5, start + 20.5, *[start + GRAIN_S] * 1000)
    traffic = Traffic(home)
    counts = [
        traffic.overview(start, GRAIN_S, 1, start + s)["acted"]["requests"] for s in (10, 11, 21)
    ]
    assert counts == [2, 1, 0]
    assert start + 20.5 not in {each["time"] for each in traffic.newest()}
    assert (traffic.find(f"{1:016x}")["time"], traffic.find("f" * 16)) == (start + 20.5, None)


async def test_requests_are_found_by_words_and_by_id(proxy, upstream, admin, newest):
    async def found(q, **more):
        return [each["id"] for each in (await admin("GET /requests", q=q, **more))["requests"]]

    upstream.script = "Puffins nest in burrows, as on Île Rouzic and Айновы."
    await proxy.chat().say("Describe 100% of Skomer")
    first = await newest()
    await proxy.chat().say("Explain the tides at Skomer")
    second = (await newest())["id"]
    assert await found("SKOMER puffins") == await found("île АЙНОВЫ") == [second, first["id"]]
    assert await found("skomer 0%") == await found(first["id"][:6].upper()) == [first["id"]]
    assert await found("skomer reasoning") == await found(f" {second} ") == [second]
    assert await found("skomer", route="trivial") == await found("sko_er") == []
    await admin(f"POST /owners/{first['owner']['id']}/forget", {"what": "tides at Skomer"})
    assert await found("tides skomer") == []


async def test_each_upstream_has_its_health_and_spending_and_each_owner_a_budget(
    proxy, admin, newest, local, nobody
):
    price = {"input": 100_000, "output": 0}  # the scripted reply reports 10 tokens
    proxy.configure(
        upstreams={
            "down": {"url": nobody, "fallback": ["paid"]},
            "paid": {"url": local.url, "prices": price},
            "idle": {"url": local.url},
        },
        dispatch=[{"name": "all", "model": "*", "to": "down"}],
        budgets=[
            {"name": "own", "limit": 2, "each": "owner", "per": "day", "upstreams": ["paid"]},
            {"name": "shared", "limit": 8, "upstreams": ["paid"]},
        ],
    )
    assert [await Talk(proxy).say() for _ in range(2)] == ["paid", "paid"]
    owner = (await newest())["owner"]["id"]
    await admin(f"PUT /owners/{owner}", {"name": "Kitchen tablet"})
    shown = await admin("GET /upstreams", period="hour")
    by_name = {each["name"]: each for each in shown["upstreams"]}
    down, paid, idle = by_name["down"], by_name["paid"], by_name["idle"]
    assert (paid["state"], paid["answered"], paid["spent"]) == ("working", 2, 2.0)
    assert down["state"] in ("resting", "failing") and idle["state"] == "unused"
    assert (down["last_failure"]["cause"], down["spent"]) == ("upstream-unreachable", 0)
    own, shared = shown["budgets"]
    assert [(s["owner"]["name"], s["share"]) for s in own["spenders"]] == [("Kitchen tablet", 1)]
    assert [s["share"] for s in shared["spenders"]] == [0.25]
    assert time.time() < own["renews"] <= min(shared["renews"], time.time() + 86_400)
