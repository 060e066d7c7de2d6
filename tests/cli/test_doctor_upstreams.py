"""`doctor` asks every upstream for its models, as that upstream expects to be asked."""

import pytest
from aiohttp import web

from senter_proxy.cli.upstream_checks import check_upstreams
from senter_proxy.policy.loading import Sources
from tests.support.network import HOSTED, ForwardProxy
from tests.support.upstream import refusal


def listing(received):
    if received.path.startswith("/locked") and "right" not in str(received.headers):
        return refusal("no", 401)
    if received.path == "/api/tags":
        return web.json_response({"models": [{"name": "qwen3:latest"}]})
    if received.path.startswith("/page"):
        return web.Response(text="<html>")
    return web.json_response({"data": [{"id": "big"}, {"id": "claude-x-20250101"}]})


@pytest.fixture
def checked(own_proxy, upstream, monkeypatch):
    async def checked(**policy):
        own_proxy.configure(**policy)
        checks = await check_upstreams(Sources(own_proxy.home).load().policy, own_proxy.home)
        return {check.part: check for check in checks}

    upstream.answers(listing)
    monkeypatch.setenv("RIGHT", "right")
    monkeypatch.setenv("WRONG", "wrong")
    return checked


@pytest.mark.parametrize(
    ("path", "settings", "state", "said"),
    [
        ("/v1", {"model": "big"}, "ok", "has big"),
        ("/v1", {"model": "bigg"}, "warn", "correct upstreams.other.model"),
        ("/v1", {"model": "qwen3", "format": "ollama"}, "ok", "has qwen3"),
        ("/v1", {"model": "claude-x", "format": "messages"}, "ok", "has claude-x"),
        ("/openai/deployments/d?api-version=2024-10-21", {"model": "d"}, "ok", "answers"),
        ("/page", {}, "warn", "no list of models"),
        ("/locked", {"api_key_env": "RIGHT"}, "ok", "answers"),
        ("/locked", {"api_key_env": "WRONG"}, "fail", "correct $WRONG"),
        ("/locked", {}, "fail", "set upstreams.other.api_key_env"),
        ("/locked", {"forward_key": True}, "ok", "wants the caller's key"),
    ],
)
async def test_each_has_its_verdict(checked, upstream, path, settings, state, said):
    url = upstream.url.removesuffix("/v1") + path
    checks = await checked(upstreams={"other": {"url": url} | settings})
    other = checks["upstream other"]
    assert (checks["upstream"].state, other.state) == ("ok", state)
    assert said in f"{other.detail} {other.mend}"


async def test_a_key_goes_only_to_its_own_upstream_and_in_its_header(checked, upstream):
    claude = {"url": f"{upstream.url}/claude", "format": "messages", "api_key_env": "RIGHT"}
    await checked(upstreams={"claude": claude})
    got = {each.path: each.headers for each in upstream.received}
    headers = got["/v1/claude/models?limit=1000"]
    assert (headers["x-api-key"], "anthropic-version" in headers) == ("right", True)
    assert "right" not in str(got["/v1/models"])


async def test_one_that_is_down_names_its_setting(checked, unused_tcp_port):
    checks = await checked(upstreams={"local": {"url": f"http://127.0.0.1:{unused_tcp_port}/v1"}})
    down = checks["upstream local"]
    assert (down.state, down.mend) == ("fail", "start it, or correct upstreams.local.url")


async def test_a_forward_proxy_is_named_without_its_password(checked, upstream, monkeypatch):
    async with ForwardProxy(upstream.port).running() as between:
        monkeypatch.setenv("http_proxy", f"http://name:s3cret@{between.address}")
        monkeypatch.setenv("no_proxy", "")
        checks = await checked(upstreams={"cloud": {"url": f"http://{HOSTED}/v1"}})
    way = f"through http://{between.address} ($HTTP_PROXY)"
    assert checks["upstream cloud"].detail == f"http://{HOSTED}/v1, {way}, answers"
    assert "through" not in checks["upstream"].detail


@pytest.mark.parametrize(
    ("settings", "covered", "warns"),
    [
        ({}, "other", True),
        ({"model": "big"}, "other", True),
        ({"model": "priced"}, "other", False),
        ({"prices": {"input": 0, "output": 0}}, "other", False),
        ({}, "main", False),
    ],
)
async def test_a_budget_at_assumed_prices_is_pointed_out(
    checked, upstream, settings, covered, warns
):
    checks = await checked(
        upstream={"prices": {"input": 1, "output": 2}},
        upstreams={"other": {"url": upstream.url} | settings},
        prices={"priced": {"input": 1, "cached_input": 1, "output": 2}},
        budgets=[{"name": "cap", "limit": 5, "upstreams": covered}],
    )
    mends = [check.mend for check in checks.values() if check.part == "budget cap"]
    assert mends == ["set upstreams.other.prices"] * warns
