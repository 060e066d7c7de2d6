import json

import pytest
from aiohttp import web

from senter_proxy.answers.plugins.calculate.calculator import Calculator
from senter_proxy.cli.checkup import examine
from senter_proxy.policy.loading import Sources
from tests.support.command import invoke, run
from tests.support.upstream import Upstream, refusal


async def test_a_bad_policy_is_named_by_line_with_its_mend(own_proxy):
    own_proxy.home.policies.write_text("senter:\n  timeot_ms: 5\n")
    ran = await invoke("doctor", "--home", own_proxy.home.path)
    assert ran.status == 1
    assert "policies.yaml:2: senter.timeot_ms: unknown key; did you mean `timeout_ms`?" in ran.out


@pytest.mark.slow
async def test_a_sound_installation_passes_and_is_left_as_it_was(own_proxy, upstream):
    upstream.answers(lambda _: web.json_response({"data": []}))
    ran = await run("doctor", "--home", own_proxy.home.path)
    assert (ran.status, "mend" in ran.out, ran.err) == (0, False, "")
    assert [(each.method, each.path) for each in upstream.received] == [("GET", "/v1/models")]
    assert [path.name for path in own_proxy.home.path.iterdir()] == ["policies.yaml"]


@pytest.mark.slow
async def test_each_failure_comes_with_its_mend(own_proxy, upstream, tmp_path):
    async with Upstream().running() as stopped:
        pass
    upstream.answers(lambda _: refusal("no", 401))
    own_proxy.home.notebook.write_text("This is no database." * 100)
    own_proxy.configure(
        upstream={"api_key_env": "THEIR_KEY"},
        senter={"encoder": str(tmp_path), "llm": stopped.url},
        plugins={"search": {"url": stopped.url}, "music": {"workflow": "missing.json"}},
    )
    ran = await run("doctor", "--json", "--home", own_proxy.home.path, env={"THEIR_KEY": "secret"})
    failed = {each["part"]: each for each in json.loads(ran.out) if each["state"] == "fail"}
    parts = {"encoder", "local LLM", "notebook", "plugin search", "plugin music", "upstream"}
    assert (ran.status, set(failed)) == (1, parts)
    assert all(each["mend"] for each in failed.values())
    assert (failed["upstream"]["mend"], "secret" in ran.out) == ("correct $THEIR_KEY", False)


@pytest.mark.slow
async def test_a_plugin_that_cannot_be_set_up_fails(own_proxy, monkeypatch):
    def refuse(*_):
        raise RuntimeError

    monkeypatch.setattr(Calculator, "__init__", refuse)
    checks = await examine(Sources(own_proxy.home))
    (check,) = (each for each in checks if each.part == "plugin calculate")
    assert (check.state, "cannot be set up" in check.detail) == ("fail", True)
