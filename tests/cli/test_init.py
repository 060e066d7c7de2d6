"""`init`, which is always pointed at this test's own servers."""

import os

import pytest
from aiohttp import web

from senter_proxy import __version__
from senter_proxy.cli.init import finding
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import DEFAULTS, Sources
from senter_proxy.upstreams.destinations import destinations
from tests.support.command import invoke, run

SECRET = "sk-never-written"


@pytest.fixture
def init(upstream, tmp_path, monkeypatch):
    """Beside an Ollama."""
    monkeypatch.setattr(finding, "USUAL_PORTS", (upstream.port,))
    for name in [*os.environ]:
        if name.endswith("_API_KEY") or name.startswith(("ANTHROPIC_", "OPENAI_")):
            monkeypatch.delenv(name)
    names = ("nomic-embed-text", "big:480b-cloud", "qwen3:8b")
    listing = {"data": [{"id": name, "owned_by": "library"} for name in names]}
    upstream.answers(lambda _: web.json_response(listing))

    async def call(*arguments, typed="", **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return await invoke("init", "--home", call.home.path, *arguments, typed=typed)

    call.home = Home(tmp_path / "home")
    call.policy = Sources(call.home).load_policy
    return call


async def test_it_proposes_upstreams_a_fallback_and_a_budget_and_asks(init, upstream):
    keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GROQ_API_KEY"), SECRET)
    refused = await init("--probe", upstream.url, typed="n\n", **keys)
    assert (refused.status, init.home.path.exists()) == (2, False)
    ran = await init("--probe", upstream.url, typed="y\n")
    policy, text = init.policy(), init.home.policies.read_text()
    assert text in refused.out and SECRET not in ran.out + ran.err + text
    ends = [each.url for each in destinations(policy).values()]
    assert ends == ["https://api.openai.com/v1", "https://api.anthropic.com/v1"]
    assert [*policy.upstreams] == ["groq", "anthropic", "ollama"]
    assert (policy.upstream.fallback, policy.budgets[0].then) == (("ollama",), "ollama")
    assert policy.upstreams["ollama"].model == "qwen3:8b" and policy.is_free("ollama")
    assert not any("Authorization" in each.headers for each in upstream.received)


@pytest.mark.parametrize(
    ("variables", "main", "key"),
    [
        ({}, None, None),
        ({"OPENAI_BASE_URL": "http://localhost:11500/v1", "OPENAI_API_KEY": SECRET}, None, None),
        ({"OPENAI_BASE_URL": "https://gate.example/v1", "OPENAI_API_KEY": SECRET}, "gate", None),
        ({"OPENROUTER_API_KEY": SECRET}, "openrouter.ai", "OPENROUTER_API_KEY"),
        ({"ANTHROPIC_API_KEY": SECRET}, "api.anthropic.com", "ANTHROPIC_API_KEY"),
    ],
)
async def test_a_key_is_paired_only_with_its_own_provider(init, upstream, variables, main, key):
    await init("--yes", **variables)
    chosen = init.policy().upstream
    assert (main or upstream.url) in chosen.url and chosen.api_key_env == key
    assert chosen.messages.api_key_env is None  # a subscription must not become a bill


@pytest.mark.parametrize(("base_url", "fallback"), [("", ("groq",)), ("https://gate.example", ())])
async def test_with_no_local_server_a_second_provider_stands_in_but_not_for_a_gateway(
    init, upstream, base_url, fallback
):
    upstream.answers(lambda _: web.Response(status=404))
    keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GROQ_API_KEY"), SECRET)
    await init("--yes", OPENAI_BASE_URL=base_url, **keys)
    policy = init.policy()
    assert policy.upstream.fallback == fallback and policy.budgets[0].then == "refuse"
    assert tuple(name for name, each in policy.upstreams.items() if each.model) == fallback


async def test_a_web_page_is_no_server_and_the_mode_is_kept(init, upstream):
    upstream.answers(lambda _: web.Response(text="<html>"))
    await invoke("mode", "shadow", "--home", init.home.path)
    assert "no local server" in (await init("--yes")).out
    assert (init.policy().mode, init.policy().budgets) == ("shadow", ())


async def test_in_a_script_it_looks_for_nothing_and_a_policy_is_never_replaced(init, upstream):
    shipped = (DEFAULTS / "policies.yaml").read_text()
    assert ((await init()).status, upstream.received) == (0, [])
    assert "kept" in (await init("--yes")).out
    assert init.home.policies.read_text() == shipped


@pytest.mark.slow
async def test_the_version_and_completion():
    assert (await invoke("--version")).out == f"senter-proxy {__version__}\n"
    assert f"## {__version__}\n" in (DEFAULTS / "CHANGELOG.md").read_text()
    typed = {"COMP_WORDS": "senter-proxy serve --mode s", "COMP_CWORD": "3"}
    asking = typed | {"_SENTER_PROXY_COMPLETE": "complete_bash"}
    assert (await run(env=asking)).out == "shadow\n"
