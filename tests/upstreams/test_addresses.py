"""Azure's clients and Azure's upstreams, in each pairing with plain ones."""

import openai
import pytest

from senter_proxy.upstreams.addresses import addressed
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.formats import CHAT
from tests.support.proxy import user
from tests.support.upstream import Upstream, refusal

ASKED = [user("Write a poem about rain")]
CLIENTS, OURS = "api-version=2024-10-21", "api-version=2025-04-01-preview"
CHATS, EAST = "/chat/completions", "/openai/deployments/east"
BY_BEARER, BY_API_KEY = {"Authorization": "Bearer own"}, {"api-key": "own"}


def azure_client(proxy, deployment="west"):
    return openai.AsyncAzureOpenAI(
        azure_endpoint=proxy.url,
        azure_deployment=deployment,
        api_key=proxy.key,
        api_version=CLIENTS.partition("=")[2],
        max_retries=0,
    )


def keys_in(received):
    return {n: received.headers[n] for n in ("Authorization", "api-key") if n in received.headers}


@pytest.fixture
async def falling_back_to(proxy, upstream, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "own")
    async with Upstream().running() as failing:
        failing.answers(lambda _: refusal("down", 503))

        def configure(path, **settings):
            url = upstream.url.removesuffix("/v1") + path
            other = {"url": url, "api_key_env": "OTHER_KEY"} | settings
            proxy.configure(
                upstream={"url": failing.url, "fallback": "other"}, upstreams={"other": other}
            )

        yield configure


@pytest.mark.parametrize(
    ("base", "model", "path", "sent_model", "keys"),
    [
        ("/v1", None, f"/v1{CHATS}", "m", BY_BEARER),
        ("/v1", "small", f"/v1{CHATS}", "small", BY_BEARER),
        ("/openai/v1", None, f"/openai/v1{CHATS}", "west", BY_BEARER),
        ("/openai/v1", "small", f"/openai/v1{CHATS}", "small", BY_BEARER),
        (f"{EAST}?{OURS}", None, f"{EAST}{CHATS}?{OURS}", "m", BY_API_KEY),
        (EAST, None, f"{EAST}{CHATS}?{CLIENTS}", "m", BY_API_KEY),
        ("", None, f"/openai/deployments/west{CHATS}?{CLIENTS}", "m", BY_API_KEY),
        (f"?{OURS}", "east", f"{EAST}{CHATS}?{OURS}", "east", BY_API_KEY),
    ],
)
async def test_an_azure_client_fails_over(
    proxy, upstream, falling_back_to, base, model, path, sent_model, keys
):
    falling_back_to(base, model=model)
    async with azure_client(proxy) as client:
        await client.chat.completions.create(model="m", messages=ASKED)
    got = upstream.last
    assert (got.path, got.body["model"], keys_in(got)) == (path, sent_model, keys)


@pytest.mark.parametrize(
    ("base", "asked", "path", "sent_model", "keys"),
    [
        (f"{EAST}?{OURS}", f"/v1{CHATS}", f"{EAST}{CHATS}?{OURS}", "m", BY_API_KEY),
        (f"?{OURS}", f"/v1{CHATS}", f"/openai/deployments/m{CHATS}?{OURS}", "m", BY_API_KEY),
        ("/openai/v1", f"/v1{CHATS}", f"/openai/v1{CHATS}", "m", BY_BEARER),
        (f"{EAST}?{OURS}", "/v1/responses", f"/openai/responses?{OURS}", "east", BY_API_KEY),
        (EAST, "/v1/responses", "/openai/v1/responses", "east", BY_BEARER),
        ("/v1", f"/openai/responses?{CLIENTS}", "/v1/responses", "m", BY_BEARER),
        ("/v1", f"/openai/v1{CHATS}?api-version=preview", f"/v1{CHATS}", "m", BY_BEARER),
        ("/v1", CHATS, f"/v1{CHATS}", "m", BY_BEARER),
    ],
)
async def test_other_paths_fail_over(
    proxy, upstream, falling_back_to, base, asked, path, sent_model, keys
):
    falling_back_to(base)
    body = {"model": "m", "input" if "responses" in asked else "messages": ASKED}
    async with proxy.post(body, asked) as reply:
        assert reply.headers["X-Senter-Upstream"] == "other"
    got = upstream.last
    assert (got.path, got.body["model"], keys_in(got)) == (path, sent_model, keys)


@pytest.mark.parametrize("deployment", ["small", "small@other"])
async def test_a_deployment_alone_chooses_the_upstream_and_model(proxy, upstream, deployment):
    rules = [{"name": "small", "model": "small", "to": "other"}]
    proxy.configure(upstreams={"other": {"url": upstream.url}}, dispatch=rules)
    path = f"/openai/deployments/{deployment}{CHATS}?{CLIENTS}"
    async with proxy.post({"messages": ASKED}, path) as reply:
        assert reply.headers["X-Senter-Upstream"] == "other"
    assert (upstream.last.path, upstream.last.body["model"]) == (f"/v1{CHATS}", "small")


async def test_main_is_sent_azures_paths_unless_it_has_a_format(proxy, upstream):
    async with azure_client(proxy, None) as client:
        await client.chat.completions.create(model="m", messages=ASKED)
        proxy.configure(upstream={"format": "chat"})
        await client.chat.completions.create(model="m", messages=ASKED)
        await client.embeddings.with_raw_response.create(model="embedder", input="rain")
    paths = [f"/openai/deployments/m{CHATS}?{CLIENTS}", f"/v1{CHATS}", "/v1/embeddings"]
    assert [each.path for each in upstream.received] == paths
    assert upstream.last.headers["Authorization"] == f"Bearer {proxy.key}"


@pytest.mark.parametrize(
    ("base", "path", "url"),
    [
        ("https://r.openai.azure.com", f"/v1{CHATS}", f"/openai/v1{CHATS}"),
        (f"https://r.openai.azure.com{EAST}?{OURS}", "/v1/models", f"/openai/models?{OURS}"),
        ("https://api.deepseek.com", f"/v1{CHATS}", CHATS),
        ("https://api.deepinfra.com/v1/openai", f"{EAST}{CHATS}?{CLIENTS}", f"/v1/openai{CHATS}"),
    ],
)
def test_azure_is_told_from_its_look_alikes(settings, base, path, url):
    upstream = settings.policy.upstream.model_copy(update={"url": base})
    found, _ = addressed(Asked("GET", path, {}, None), Target(upstream, CHAT, "", name="other"))
    assert found.raw_path_qs == url
