import json

import pytest
import yaml

from tests.support.command import invoke, run
from tests.support.dispatch import TASK, Talk
from tests.support.proxy import BASE_POLICY

pytestmark = pytest.mark.slow

POEMS = {"name": "poems", "match": "sonnet", "to": "local"}


def ways(report):
    return {(way["upstream"], way["dispatch"]): way for way in report["upstreams"]}


async def test_a_rules_saving_shows_before_it_is_switched_on(own_proxy, upstream, local, tmp_path):
    free = {"url": local.url, "model": "small", "prices": {"input": 0, "output": 0}}
    wired = {"upstreams": {"local": free}, "dispatch": [POEMS]}
    own_proxy.configure(mode="shadow", **wired)
    recording, home = tmp_path / "r.jsonl", ("--home", own_proxy.home.path)
    async with own_proxy.running(record=recording):
        talk = Talk(own_proxy)
        for words in (TASK, "Now as a sonnet", "Make it sadder"):
            assert await talk.say(words) == "main"

    logged = json.loads((await invoke("report", "--json", *home)).out)
    assert "local, by poems" in (await invoke("report", *home)).out
    (other := tmp_path / "other.yaml").write_text(own_proxy.home.policies.read_text())
    own_proxy.configure()
    replayed = json.loads((await run("replay", recording, "--json", "--compare", other, *home)).out)
    for report in (logged, replayed["comparison"]):
        moved = ways(report)["local", "poems"]
        assert (ways(report)["main", None]["requests"], moved["requests"]) == (1, 2)
        assert moved["cost"]["no_proxy"] > moved["cost"]["proxy"] == 0
    changes = replayed["comparison"]["changes"]
    assert [(each["turn"], "to local by poems" in each["after"]) for each in changes] == [
        (2, True),
        (3, True),
    ]
    assert not local.received

    live = json.loads(
        (await run("replay", recording, "--json", "--live", "--policies", other, *home)).out
    )["live"]
    assert {(each["original"], each["rewritten"]) for each in live} == {
        (upstream.DEFAULT, local.script)
    }


async def test_a_replay_shows_what_a_budget_would_refuse(tmp_path):
    messages = [{"role": role, "content": TASK} for role in ("user", "assistant") * 3]
    (sessions := tmp_path / "s.jsonl").write_text(json.dumps({"messages": messages}))
    policy = BASE_POLICY | {"budgets": [{"name": "tiny", "limit": 1e-6}]}
    (tmp_path / "policies.yaml").write_text(yaml.safe_dump(policy))
    report = json.loads((await run("replay", sessions, "--json", "--home", tmp_path)).out)
    counts = {way: each["requests"] for way, each in ways(report).items()}
    assert counts == {("main", None): 1, ("(refused)", "budget:tiny"): 2}
    assert not (tmp_path / "dispatch.db").exists()


async def test_the_explain_command_takes_a_models_name(own_proxy, local):
    own_proxy.configure(upstreams={"local": {"url": local.url, "model": "small"}})
    ran = await run("explain", TASK, "--model", "small", "--json", "--home", own_proxy.home.path)
    assert json.loads(ran.out)["upstream"] == "local"
