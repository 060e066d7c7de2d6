"""`run`: which programs are pointed at the proxy, and how a run begins and ends."""

import asyncio
import os
import pty
import signal
import sys

import aiohttp
import pytest
import yaml

from senter_proxy.cli.run.apis import ANTHROPIC, OPENAI
from senter_proxy.cli.run.clients import Client
from senter_proxy.cli.run.codex import SUBSCRIPTION, Codex
from senter_proxy.cli.run.matching import kept_providers, objection, with_providers
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources
from senter_proxy.upstreams.destinations import destinations
from tests.support.command import COMMAND, invoke, run, start
from tests.support.proxy import BASE_POLICY, eventually
from tests.support.upstream import Upstream

GATE, ROUTER, LOCAL = "https://gate.example/v1", "https://router.example/v1", "http://[::1]:9/v1"
CLAUDES = f"{ANTHROPIC.provider}/v1"
# Sends each line of its input as a chat, prints the reply, and ends with the status 7.
CHAT = """
import json, os, sys, urllib.request as web
for line in sys.stdin:
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": line.strip()}]})
    key = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    asked = web.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode(), key)
    print(json.load(web.urlopen(asked))["choices"][0]["message"]["content"], flush=True)
sys.exit(7)
"""


@pytest.fixture(autouse=True)
def _no_provider(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    for api in (OPENAI, ANTHROPIC):
        for name in (*api.url_variables, *api.key_variables):
            monkeypatch.delenv(name, raising=False)


def ends_of(client, home, **upstream):
    """Where each API leads through a new proxy, or None where it is left alone."""
    sources = Sources(Home(home))
    sources.user_policy.write_text(yaml.safe_dump({"upstream": upstream}))
    policy = sources.load_policy()
    ends = destinations(with_providers(policy, kept_providers(client, sources, policy)))
    return [
        None if objection(client, api, ends[api.format]) else ends[api.format].url
        for api in client.apis
    ]


@pytest.mark.parametrize(
    ("variables", "policy", "ends"),
    [
        ({}, {}, [OPENAI.provider, CLAUDES]),
        ({"OPENAI_BASE_URL": GATE, "ANTHROPIC_BASE_URL": ROUTER}, {}, [GATE, ROUTER]),
        ({"OPENAI_API_BASE": f"{GATE}/"}, {"url": GATE}, [f"{GATE}", CLAUDES]),
        ({"OPENAI_BASE_URL": GATE}, {"url": LOCAL}, [None, LOCAL]),
        ({"OPENAI_BASE_URL": GATE, "OPENAI_API_BASE": ROUTER}, {}, [None, CLAUDES]),
        ({"OPENAI_BASE_URL": "https://me:secret@gate.example"}, {}, [None, CLAUDES]),
        ({}, {"url": OPENAI.provider}, [OPENAI.provider, CLAUDES]),
        ({}, {"url": GATE}, [None, CLAUDES]),
        ({}, {"url": GATE, "api_key_env": "PATH"}, [GATE, GATE]),
        ({"ANTHROPIC_BASE_URL": ROUTER}, {"messages": {"api_key_env": "PATH"}}, ["8080", None]),
        ({"OPENAI_BASE_URL": "http://localhost:11500/v1"}, {"url": GATE}, [GATE, CLAUDES]),
        ({"OPENAI_BASE_URL": "http://localhost:11500/v1"}, {}, ["8080", CLAUDES]),
        ({"ANTHROPIC_BASE_URL": "http://localhost:11500"}, {}, ["8080", "8080"]),
    ],
)
def test_a_program_keeps_its_provider_and_a_key_reaches_no_other(
    variables, policy, ends, tmp_path, monkeypatch
):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    expected = [end and end.replace("8080", "http://127.0.0.1:8080/v1") for end in ends]
    assert ends_of(Client(["any"]), tmp_path, **policy) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_a_projects_dotenv_is_neither_overruled_nor_made_an_upstream(tmp_path, encoding):
    (tmp_path / ".env").write_text(f"OPENAI_BASE_URL={GATE}\r\nWHO=José\r\n", encoding)
    assert ends_of(Client(["any"]), tmp_path) == [None, CLAUDES]


@pytest.mark.parametrize(
    ("file", "text", "end", "setting"),
    [
        ("config.toml", "", OPENAI.provider, "model_providers.senter.base_url"),
        ("auth.json", '{"tokens": {"id_token": "t"}}', SUBSCRIPTION, "openai_base_url"),
        (
            "config.toml",
            f'model_provider = "gate"\nmodel_providers.gate.base_url = "{GATE}"',
            GATE,
            "model_providers.gate.base_url",
        ),
    ],
)
def test_codex_keeps_its_provider_and_its_login(file, text, end, setting, tmp_path):
    (tmp_path / file).write_text(text)
    codex = Codex(["codex", "exec"])
    assert ends_of(codex, tmp_path) == [end]
    codex.point_at(OPENAI, LOCAL, any_key_will_do=False)
    assert f'{setting}="{LOCAL}"' in codex.command[:-1]


def test_a_server_on_codexs_own_command_line_is_not_overruled():
    its_own = ["-c", f"openai_base_url={GATE}"]
    codex = Codex(["codex", *its_own])
    codex.point_at(OPENAI, LOCAL, any_key_will_do=False)
    assert codex.command == ["codex", "-c", f'openai_base_url="{LOCAL}"', *its_own]


async def test_a_missing_or_refused_program_starts_no_proxy(tmp_path, monkeypatch):
    home = Home(tmp_path / "home")
    missing = await invoke("run", "--home", home.path, "--", "no-such-program")
    assert (missing.status, home.path.exists()) == (127, False)
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.setenv(name, GATE)
    (tmp_path / "p.yaml").write_text(f"upstream: {{url: '{LOCAL}', messages: {{url: '{LOCAL}'}}}}")
    ran = await invoke("run", "--home", home.path, "--policies", "p.yaml", "--", "true")
    assert (ran.status, "OPENAI_BASE_URL leads to another" in ran.err) == (2, True)
    assert not (home.runs / "proxy.log").exists()


async def say(process, words):
    process.stdin.write(f"{words}\n".encode())
    return (await process.stdout.readline()).decode().strip()


async def checked(home, added):
    """The changes that the dashboard's editor lists for it."""
    token = {"Authorization": f"Bearer {home.admin_token.read_text().strip()}"}
    async with aiohttp.ClientSession(f"{home.running_proxy()}/senter/api/", headers=token) as admin:
        file = await (await admin.get("policy")).json()
        edit = {"text": file["text"] + added, "version": file["version"]}
        return (await (await admin.post("policy/check", json=edit)).json())["changes"]


@pytest.mark.slow
async def test_two_runs_share_a_proxy_which_stops_after_the_last(upstream, tmp_path):
    home = Home(tmp_path)
    home.policies.write_text(yaml.safe_dump(BASE_POLICY))
    variables = {"OPENAI_BASE_URL": upstream.url, "OPENAI_API_KEY": "sk-mine"}
    command = ("run", "--home", tmp_path, "--", sys.executable, "-c", CHAT)
    first, second = [await start(*command, env=variables) for _ in range(2)]
    assert [await say(each, "2 + 2") for each in (first, second)] == ["2 + 2 = 4"] * 2
    assert [each["key"] for each in await checked(home, "canary: {share: 0.5}")] == ["canary.share"]
    out, err = await first.communicate(b"")
    assert (first.returncode, out, home.running_proxy() is None) == (7, b"", False)
    assert b"while it ran, from all the proxy's clients" in err, err
    async with Upstream().running() as other:
        moved = {"upstream": {"url": other.url, "api_key_env": "PATH"}}
        home.policies.write_text(yaml.safe_dump(BASE_POLICY | moved))
        assert await say(second, "Explain birdsong") == upstream.DEFAULT
    assert upstream.last.headers["Authorization"] == "Bearer sk-mine"
    second.terminate()
    _, err = await second.communicate()
    assert (second.returncode, home.running_proxy()) == (128 + signal.SIGTERM, None)
    assert b"Spent $0.0001" in err and b"and saved $" in err, err
    assert "birdsong" in (await invoke("notebook", "show", "--home", tmp_path)).out


@pytest.mark.slow
async def test_it_uses_a_running_proxy_and_counts_nothing_from_before(proxy):
    await proxy.chat().say("Explain tides")
    command = ("run", "--home", proxy.home.path, sys.executable, "-c", CHAT)
    ran = await run(*command, typed="hi\n", env={"HTTP_PROXY": proxy.upstream_url})
    assert (ran.status, "1 request while it ran" in ran.err) == (7, True), ran.err
    assert (await proxy.health())["service"] == "ok"


@pytest.mark.slow
async def test_ctrl_c_reaches_the_program_once_and_a_killed_run_leaves_no_proxy(upstream, tmp_path):
    counting = """
import os, signal, sys, urllib.request
seen = []
signal.signal(signal.SIGINT, lambda *_: (seen.append(1), os.write(1, b"interrupted\\n")))
print("terminal", sys.stdin.isatty(), flush=True)
input()
health = urllib.request.urlopen(os.environ["ANTHROPIC_BASE_URL"] + "/health").status
print("ending", len(seen), health, flush=True)
input()
"""
    home, (ours, its) = Home(tmp_path), pty.openpty()
    options = ("--home", tmp_path, "--mode", "off", "--upstream", upstream.url)
    logging_in = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", logging_in, *COMMAND, "run", *options, sys.executable),
        *("-c", counting),
        stdin=its,
    )
    os.close(its)

    async def shown(text):
        screen = b""
        while text not in screen or not screen.endswith(b"\n"):
            screen += await asyncio.to_thread(os.read, ours, 4096)
        return screen

    assert b"terminal True" in await shown(b"terminal")
    os.write(ours, b"\x03")
    await shown(b"interrupted")
    os.write(ours, b"\n")
    assert b"ending 1 200" in await shown(b"ending")
    process.kill()
    await process.wait()
    await eventually(lambda: home.running_proxy() is None)
    os.close(ours)
