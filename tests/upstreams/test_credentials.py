"""Whose key each upstream is sent."""

import pytest

from tests.support.proxy import user

SECRET = "the-callers-secret"
NAMES = (
    *("x-api-key", "api-key", "x-goog-api-key", "Cookie", "OpenAI-Organization", "OpenAI-Project"),
    *("ChatGPT-Account-Id", "X-Gateway-Token"),
)
HEADERS = dict.fromkeys(NAMES, SECRET) | {"Authorization": f"Bearer {SECRET}"}
BODY = {"model": "theirs", "max_tokens": 50, "messages": [user("Write a poem about rain")]}


async def received_by_other(proxy, upstream, path, **settings):
    proxy.configure(
        upstreams={"other": {"url": upstream.url} | settings},
        dispatch=[{"name": "theirs", "model": "theirs", "to": "other"}],
    )
    headers = HEADERS | {"anthropic-beta": "a-feature"}
    async with proxy.post(BODY, f"{path}?key={SECRET}&beta=true", headers) as reply:
        assert reply.headers["X-Senter-Upstream"] == "other"
    return upstream.last


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/messages", "/v1/embeddings"])
async def test_another_upstream_gets_none_of_the_callers_credentials(proxy, upstream, path):
    got = await received_by_other(proxy, upstream, path)
    assert SECRET not in str(got.headers)
    assert "Authorization" not in got.headers
    assert (got.path, got.headers["anthropic-beta"]) == (f"{path}?beta=true", "a-feature")


@pytest.mark.parametrize(
    ("path", "name", "value"),
    [("/v1/chat/completions", "Authorization", "Bearer own"), ("/v1/messages", "x-api-key", "own")],
)
async def test_it_gets_its_own_key(proxy, upstream, monkeypatch, path, name, value):
    monkeypatch.setenv("OTHER_KEY", "own")
    got = await received_by_other(proxy, upstream, path, api_key_env="OTHER_KEY")
    assert (got.headers[name], SECRET in f"{got.path}{got.headers}") == (value, False)


async def test_forward_key_lets_them_through(proxy, upstream):
    got = await received_by_other(proxy, upstream, "/v1/chat/completions", forward_key=True)
    assert {name: got.headers[name] for name in HEADERS} == HEADERS
    assert SECRET in got.path
