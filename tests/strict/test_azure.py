"""Azure's paths, from the client and to the upstream."""

import pytest

from tests.support.providers import client_for
from tests.support.strict import QUESTIONS, WORDS

VERSION = {"api-version": "2024-10-21"}
ORIGIN, V1, DEPLOYMENT = "", "/openai/v1", "/openai/deployments/chat"
VERSIONED = f"{DEPLOYMENT}?api-version=2024-10-21"
ROUTES = [
    *(("azure-deployment", c, u) for c in (DEPLOYMENT, V1) for u in (ORIGIN, V1, VERSIONED)),
    ("azure-deployment", "/v1", VERSIONED),
    ("azure-responses", V1, ORIGIN),
    ("azure-responses", V1, V1),
]


def client_at(stage, base, **options):
    url, query = stage.proxy.url + base, VERSION if base == DEPLOYMENT else {}
    client = client_for(stage.provider, url, key=stage.proxy.key, query=query, **options)
    if base == "/v1":  # it knows nothing of Azure
        client.headers = {"Authorization": f"Bearer {stage.proxy.key}"}
    return client


@pytest.mark.parametrize(("name", "base", "upstream_path"), ROUTES)
async def test_a_client_gets_local_answers_and_memory(behind, name, base, upstream_path):
    stage = await behind(name)
    await stage.teach()
    stage.configure(upstream={"url": stage.provider.origin + upstream_path})
    client = client_at(stage, base, stream=base == DEPLOYMENT)
    assert not await stage.attempts(client.say("What is 17 * 23?"))
    assert "391" in client.last.text
    (body,) = await stage.play(client, QUESTIONS[0])
    assert WORDS[0] in str(body)
    assert stage.provider.last.key == stage.proxy.key


@pytest.mark.parametrize(("name", "base", "upstream_path"), ROUTES)
async def test_the_policys_key_is_sent_as_api_key(behind, monkeypatch, name, base, upstream_path):
    monkeypatch.setenv("AZURE_TEST_KEY", "the-resources-key")
    stage = await behind(name)
    url = stage.provider.origin + upstream_path
    stage.configure(upstream={"url": url, "api_key_env": "AZURE_TEST_KEY"})
    await stage.play(client_at(stage, base), "Write a poem about rain")
    assert stage.provider.last.headers.get("api-key") == "the-resources-key"
    assert stage.proxy.key not in str(stage.provider.last.headers)


@pytest.mark.parametrize("upstream_path", [V1, VERSIONED, "?api-version=2024-10-21"])
async def test_a_plain_client_falls_back_to_azure(
    behind, monkeypatch, unused_tcp_port, upstream_path
):
    monkeypatch.setenv("AZURE_TEST_KEY", "the-resources-key")
    stage = await behind("azure-deployment")
    azure = {"url": stage.provider.origin + upstream_path, "api_key_env": "AZURE_TEST_KEY"}
    stage.configure(
        upstream={"url": f"http://127.0.0.1:{unused_tcp_port}/v1", "fallback": "azure"},
        upstreams={"azure": azure | {"model": stage.provider.deployment}},
    )
    await stage.play(client_at(stage, "/v1"), "Write a poem about rain")
    assert stage.provider.last.key == "the-resources-key"


async def test_an_azure_client_is_served_by_openai(behind):
    stage = await behind("openai-chat")
    stage.configure(upstream={"format": "chat"})
    client = client_at(stage, DEPLOYMENT, stream=True)
    client.headers = {"api-key": stage.proxy.key}
    await stage.play(client, "Write a poem about rain")
    assert stage.provider.last.key == stage.proxy.key
