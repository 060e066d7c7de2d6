"""Who gets in: keys, the admin token, and pages in the user's browser."""

import json
import stat

import pytest
from aiohttp import web

from senter_proxy.failure import Unavailable
from senter_proxy.policy.documents import PolicyError, parse_document
from senter_proxy.policy.loading import over_defaults
from tests.support.proxy import user

KEY, TOKEN = "client-key-0123456789", "admin-token-0123456789"
CHAT, PAGE = "/v1/chat/completions", "http://localhost:3000"
BODY = {"model": "m", "messages": [user("Name a bird")]}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


async def ask(proxy, route, headers=None):
    method, path = route.split()
    body = BODY if method == "POST" else None
    async with proxy.http.request(method, proxy.url + path, json=body, headers=headers) as reply:
        reply.words = await reply.text()
        return reply


async def status(proxy, route, headers=None):
    return (await ask(proxy, route, headers)).status


@pytest.mark.parametrize(
    "route", [f"POST {CHAT}", "GET /v1/models", "POST /senter/explain", "POST /v1/embeddings"]
)
async def test_with_client_keys_no_other_key_reaches_upstream_or_notebook(proxy, upstream, route):
    proxy.configure(access={"client_keys": [KEY], "admin_token": TOKEN})
    for headers in ({}, bearer("é"), bearer(TOKEN), bearer("another") | {"x-api-key": KEY}):
        refused = await ask(proxy, route, headers)
        assert (refused.status, "access.client_keys" in refused.words) == (401, True)
    assert upstream.received == []
    for headers in (bearer(KEY), {"x-api-key": KEY}, {"api-key": KEY}):
        assert await status(proxy, route, headers) == 200


async def test_routes_that_need_no_key_never_lead_upstream(proxy, upstream):
    proxy.configure(access={"client_keys": [KEY]})
    assert await status(proxy, "GET /health") == 200
    assert await status(proxy, "POST /v1/workflows/unknown") in (401, 404)
    elsewhere = {"Origin": "https://site.test", "Host": "site.test"}
    assert await status(proxy, "GET /senter/media/unknown.png", elsewhere) == 404
    assert upstream.received == []


async def test_a_client_key_goes_upstream_unless_the_policy_names_another_and_is_kept_nowhere(
    proxy, upstream, monkeypatch, logs
):
    monkeypatch.setenv("OUR_KEYS", f"first-key-0123456789, {KEY}")
    monkeypatch.setenv("THEIR_KEY", "the-upstreams")
    access = {"client_keys_env": "OUR_KEYS"}
    proxy.configure(access=access)
    await ask(proxy, f"POST {CHAT}", bearer(KEY))
    assert upstream.last.headers["Authorization"] == f"Bearer {KEY}"
    proxy.configure(access=access, upstream={"api_key_env": "THEIR_KEY"})
    await ask(proxy, f"POST {CHAT}", {"x-api-key": KEY})
    assert upstream.last.headers["x-api-key"] == "the-upstreams"
    assert KEY not in str(upstream.last.headers)
    await ask(proxy, f"POST {CHAT}", bearer(f"{KEY}-mistyped"))
    await proxy.services.notebook.caught_up(vectors=False)
    assert KEY not in json.dumps(logs) and proxy.files_holding(KEY) == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://site.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "https://tauri.localhost.site.test"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ],
)
async def test_a_page_that_is_not_listed_is_refused(proxy, upstream, logs, headers):
    for route in (f"POST {CHAT}", "GET /v1/models", "POST /senter/explain", "GET /health"):
        refused = await ask(proxy, route, headers)
        assert (refused.status, "access.allowed_origins" in refused.words) == (403, True)
        assert "Access-Control-Allow-Origin" not in refused.headers
    assert upstream.received == []
    assert "access.allowed_origins" in logs[-1]["cause"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "app://obsidian.md"},
        {"Origin": "vscode-webview://1a2b"},
        {"Origin": "tauri://localhost"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "cors"},
        {"Host": "host.docker.internal:11500"},
        {"Host": "[::1]:11500"},
        {"Host": "LOCALHOST.:11500"},
        {"Host": "localhost:11500", "Origin": "http://localhost:11500"},
    ],
)
async def test_desktop_apps_and_containers_need_no_setting(proxy, headers):
    assert await status(proxy, "GET /v1/models", headers) == 200


async def test_a_name_that_could_be_rebound_needs_a_setting_or_a_key(proxy):
    rebound = {"Host": "a.site.test:11500", "Origin": "http://a.site.test:11500"}
    for route in (f"POST {CHAT}", "GET /senter/", "GET /senter/metrics"):
        refused = await ask(proxy, route, rebound)
        assert (refused.status, "access.allowed_hosts" in refused.words) == (403, True)
    proxy.configure(access={"allowed_hosts": ["*.site.test"]})
    assert await status(proxy, f"POST {CHAT}", rebound) == 200
    proxy.configure(access={"client_keys": [KEY]})
    assert await status(proxy, f"POST {CHAT}", rebound | bearer(KEY)) == 200


async def test_a_listed_page_gets_cors_on_preflights_refusals_and_relayed_replies(proxy, upstream):
    proxy.configure(access={"allowed_origins": [f"{PAGE}/"], "client_keys": [KEY]})
    wish = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-api-key"}
    granted = await ask(proxy, f"OPTIONS {CHAT}", {"Origin": PAGE} | wish)
    assert (granted.status, granted.headers["Access-Control-Allow-Headers"]) == (204, "x-api-key")
    assert upstream.received == []
    upstream.answers(lambda _: web.json_response({}, headers={"Access-Control-Allow-Origin": "*"}))
    for route, key in ((f"POST {CHAT}", KEY), ("GET /v1/models", KEY), (f"POST {CHAT}", "wrong")):
        headers = (await ask(proxy, route, {"Origin": PAGE} | bearer(key))).headers
        assert headers.getall("Access-Control-Allow-Origin") == [PAGE]
        assert "X-Senter-Reason" in headers["Access-Control-Expose-Headers"]


async def test_a_listed_page_can_read_a_local_answer(proxy):
    proxy.configure(access={"allowed_origins": ["http://localhost:*"]})
    headers = (await proxy.send([user("hi")], {"Origin": PAGE}, stream=True)).headers
    assert (headers["X-Senter-Route"], headers["Access-Control-Allow-Origin"]) == ("trivial", PAGE)


async def test_the_admin_api_takes_only_the_token_and_from_no_other_page(proxy):
    proxy.configure(access={"client_keys": [KEY], "admin_token": TOKEN, "allowed_origins": [PAGE]})
    own = [
        f"{route.method} {route.resource.canonical.format(id=1, owner=1, fact=1, session=1)}"
        for route in proxy.server.application().router.routes()
        if route.resource.canonical.startswith(("/senter/api", "/senter/metrics"))
    ]
    assert len(own) > 15
    for route in own:
        assert await status(proxy, route, bearer(KEY)) == 401
        assert await status(proxy, route, bearer(TOKEN) | {"Origin": PAGE}) == 403
    assert await status(proxy, "GET /senter/api/status", bearer(TOKEN)) == 200


async def test_the_token_that_it_makes_is_private_and_outlasts_a_restart(own_proxy):
    own_proxy.configure(mode="off")
    async with own_proxy.running() as proxy:
        assert await status(proxy, "GET /senter/api/status") == 401
        token = proxy.home.admin_token.read_text()
    assert stat.S_IMODE(proxy.home.admin_token.stat().st_mode) == 0o600
    async with own_proxy.running() as proxy:
        assert await status(proxy, "GET /senter/api/status", bearer(token)) == 200


async def test_beyond_loopback_it_needs_keys_to_start_and_closes_if_they_go(own_proxy, upstream):
    own_proxy.configure(mode="off", access={"client_keys": [KEY]})
    with pytest.raises(Unavailable, match=r"needs access\.admin_token"):
        async with own_proxy.running("0.0.0.0"):
            pass
    own_proxy.configure(mode="off", access={"client_keys": [KEY], "admin_token": TOKEN})
    async with own_proxy.running("0.0.0.0") as proxy:
        assert await status(proxy, f"POST {CHAT}", bearer(KEY)) == 200
        proxy.configure(mode="off")
        for route in (f"POST {CHAT}", "GET /senter/api/status", "GET /senter/metrics"):
            assert await status(proxy, route, bearer(KEY)) == 503
        assert "access.client_keys" in (await proxy.health())["problems"]["access"]
    assert len(upstream.received) == 1


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("client_keys: [hunter2]", "16 or more"),
        ("client_keys_env: NO_SUCH_VARIABLE", "not set"),
        (f"client_keys: [{KEY}], admin_token: {KEY}", "must not be a client key"),
        ("allowed_origins: ['*']", "any web page"),
        ("allowed_origins: ['https://*']", "any web page"),
        ("allowed_origins: ['https://chat.test/app']", "no path"),
        ("allowed_hosts: ['senter:11500']", "no scheme or port"),
    ],
)
def test_an_unsafe_setting_is_refused_without_quoting_a_secret(setting, cause):
    with pytest.raises(PolicyError, match=rf"mine\.yaml:1: access.*{cause}") as refusal:
        over_defaults(parse_document("mine.yaml", f"access: {{{setting}}}"))
    assert "hunter2" not in str(refusal.value) and KEY not in str(refusal.value)
