"""/v1/models, /api/tags and /api/show, over every upstream."""

import asyncio

import anthropic
import ollama
import openai
import pytest
from aiohttp import web

from senter_proxy.server.routes.models import offers
from tests.support.ollama_app import as_ollama
from tests.support.upstream import completion, refusal


def having(*entries, **envelope):
    """A server of any format. A model is a name, or its entry."""
    listed = [each if isinstance(each, dict) else {"id": each} for each in entries]

    def respond(received):
        match received.path.partition("?")[0]:
            case "/v1/models":
                return web.json_response({"data": listed} | envelope)
            case "/api/tags":
                return web.json_response({"models": [{"name": e["id"], "size": 7} for e in listed]})
            case "/api/show":
                return web.json_response({"model_info": received.body})
            case "/api/chat":
                return as_ollama(received, "Ok")
        return completion(received, "Ok")

    return respond


async def ids(proxy):
    return [each.id async for each in proxy.sdk().models.list()]


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/v1/models?x=1", {}),
        ("/v1/models?limit=2", {"anthropic-version": "2023-06-01"}),
        *((each, {}) for each in ("/v1/models/a%2Fb", "/api/tags", "/api/version", "/api/ps")),
    ],
)
async def test_one_upstreams_answer_passes_byte_for_byte(proxy, upstream, path, headers):
    upstream.answers(lambda _: web.Response(body=b'{ "data":[ ],"models":[ ] }'))
    async with proxy.http.get(proxy.url + path, headers=headers) as reply:
        assert (await reply.read(), upstream.last.path) == (b'{ "data":[ ],"models":[ ] }', path)


async def test_every_listed_name_reaches_its_own_model(proxy, upstream, local, spare):
    upstream.answers(having("big", "llama-70b"))
    local.answers(having("small", "big", "llama-1b"))
    spare.answers(having("llama-8b", "big"))
    proxy.configure(
        upstreams={
            "local": {"url": local.url, "model": "small", "format": "ollama"},
            "spare": {"url": spare.url},
        },
        dispatch=[
            {"name": "pictures", "model": "*", "attachments": True, "to": "local"},
            {"name": "llamas", "model": "llama-*", "to": "spare"},
        ],
    )
    servers = {"main": upstream, "local": local, "spare": spare}
    expected = {
        "big": ("main", "big"),
        "llama-70b@main": ("main", "llama-70b"),
        "small": ("local", "small"),
        "big@local": ("local", "big"),
        "llama-1b@local": ("local", "llama-1b"),
        "llama-8b": ("spare", "llama-8b"),
        "big@spare": ("spare", "big"),
    }
    assert await ids(proxy) == list(expected)
    for name, reached in expected.items():
        reply = await proxy.send([{"role": "user", "content": "Name a bird"}], model=name)
        at = reply.headers["x-senter-upstream"]
        assert (at, servers[at].last.body["model"]) == reached
    assert (await proxy.sdk().models.retrieve("big@spare")).id == "big@spare"


async def test_each_sdk_gets_them_all_and_each_upstream_only_its_own_key(
    proxy, app, upstream, local, spare, monkeypatch
):
    monkeypatch.setenv("SPARE_KEY", "spare-key")
    upstream.answers(having("big"))
    local.answers(having("small"))
    spare.answers(having({"id": "claude", "max_input_tokens": 200_000}))
    others = {
        "local": {"url": local.url, "format": "ollama"},
        "spare": {"url": spare.url, "format": "messages", "api_key_env": "SPARE_KEY"},
    }
    senter = {"llm": local.url, "aliases": ["senter"]}
    proxy.configure(upstream={"format": "chat"}, upstreams=others, senter=senter)
    names = ["big", "small@local", "claude@spare", "senter"]
    assert await ids(proxy) == names
    async with anthropic.AsyncAnthropic(base_url=proxy.url, api_key=proxy.key) as client:
        listed = [(each.id, each.type) async for each in client.models.list()]
    assert listed == [(name, "model") for name in names]
    tags = (await app.sdk.list()).models
    assert [each.model for each in tags] == names and tags[1].size == 7
    assert {each.headers["Authorization"] for each in upstream.received} == {f"Bearer {proxy.key}"}
    assert {each.headers["x-api-key"] for each in spare.received} == {"spare-key"}
    assert proxy.key not in str([each.headers for each in (*local.received, *spare.received)])


async def test_a_dead_or_silent_upstream_is_left_out(proxy, nobody, local, spare, monkeypatch):
    monkeypatch.setattr(offers, "PATIENCE_S", 0.5)
    local.answers(lambda _: refusal("No such route.", 404))
    spare.script = lambda *_: asyncio.Event().wait()
    others = {"local": {"url": local.url, "model": "small"}, "spare": {"url": spare.url}}
    proxy.configure(upstream={"url": nobody}, upstreams=others)
    assert await ids(proxy) == ["small"]


@pytest.mark.parametrize("speaks", [None, "messages"])
async def test_the_local_llm_does_not_hide_a_wrong_key(proxy, upstream, local, speaks):
    upstream.answers(lambda _: refusal("Wrong key.", 401))
    proxy.configure(upstream={"format": speaks}, senter={"llm": local.url})
    with pytest.raises(openai.AuthenticationError, match="Wrong key"):
        await ids(proxy)


async def test_an_upstream_that_is_not_ollama_is_told_to_name_its_format(
    proxy, app, upstream, local, logs
):
    upstream.answers(lambda _: refusal("File Not Found", 404))
    local.answers(having("small"))
    proxy.configure(upstreams={"local": {"url": local.url}})
    assert [each.model for each in (await app.sdk.list()).models] == ["small@local"]
    assert "set upstream.format" in str(logs)


@pytest.mark.parametrize(
    ("entry", "envelope", "window", "able"),
    [
        ({}, {}, None, {"tools", "vision"}),
        (
            {"meta": {"n_ctx": 4096, "n_ctx_train": 8192}},
            {"models": [{"name": "m", "capabilities": ["completion"]}]},
            4096,
            {"tools"},
        ),
        (
            {
                "context_length": 64_000,
                "architecture": {"input_modalities": ["text", "image"]},
                "supported_parameters": ["reasoning"],
            },
            {},
            64_000,
            {"vision", "thinking"},
        ),
    ],
)
async def test_show_gives_what_the_list_says(proxy, app, upstream, entry, envelope, window, able):
    proxy.configure(upstream={"format": "chat"})
    upstream.answers(having({"id": "m"} | entry, **envelope))
    shown = await app.sdk.show("m")
    about = shown.modelinfo
    assert about.get(f"{about['general.architecture']}.context_length") == window
    assert set(shown.capabilities) == {"completion", *able}


async def test_show_asks_the_upstream_that_the_name_leads_to(proxy, app, upstream, local, spare):
    local.answers(having())
    others = {
        "local": {"url": local.url},
        "spare": {"url": spare.url, "format": "chat", "context_tokens": 9000},
    }
    proxy.configure(upstreams=others)
    assert (await app.sdk.show("small@local")).modelinfo == {"model": "small"}
    assert 9000 in (await app.sdk.show("any@spare")).modelinfo.values()
    assert upstream.received == []


@pytest.mark.parametrize("main", ["translated", "down"])
async def test_an_app_finds_ollama_there(proxy, app, local, nobody, main):
    if main == "down":
        proxy.configure(upstream={"url": nobody}, upstreams={"local": {"url": local.url}})
    else:
        proxy.configure(upstream={"format": "chat"})
    async with proxy.http.head(proxy.url) as alive, proxy.http.get(proxy.url) as root:
        assert (alive.status, await root.text()) == (200, "Ollama is running")
    async with proxy.http.get(f"{proxy.url}/api/version") as reply:
        assert all(part.isdigit() for part in (await reply.json())["version"].split("."))
    assert (await app.sdk.ps()).models == []


async def test_none_of_it_is_shown_without_a_key(proxy, app):
    proxy.configure(upstream={"format": "chat"}, access={"client_keys": ["k" * 24]})
    for asking in (app.sdk.list(), app.sdk.show("m"), app.sdk.chat("m")):
        with pytest.raises(ollama.ResponseError, match=r"^senter-proxy does not know this API key"):
            await asking
