"""The command, run as a person runs it."""

import asyncio
import json
import socket

import aiohttp
import psutil
import pytest
import yaml
from yarl import URL

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.store.tables import moments
from senter_proxy.policy.home import Home
from tests.support import command
from tests.support.command import invoke, run
from tests.support.proxy import eventually, user
from tests.support.upstream import chunk, events, stream_of


async def test_init_then_mode_asks_for_acknowledgement_and_revokes_it(tmp_path):
    home = ("--home", tmp_path / "home")
    assert "created" in (await invoke("init", *home)).out
    assert (await invoke("mode", "shadow", *home)).out == "shadow\n"
    assert "kept" in (await invoke("init", *home)).out
    refused = await invoke("mode", "active", *home)
    assert (refused.status, (await invoke("mode", *home)).out) == (2, "shadow\n")
    assert (await invoke("mode", "active", *home, typed="y\n")).out.endswith("active\n")
    assert (tmp_path / "home").stat().st_mode & 0o077 == 0


async def test_mode_and_explain_reach_the_running_proxy(proxy):
    home = ("--home", proxy.home.path)
    assert yaml.safe_load((await invoke("explain", "2 + 2", *home)).out)["answer"] == "2 + 2 = 4"
    await invoke("mode", "off", *home)
    assert (await proxy.chat().say("hi")).reason == "mode-off"


@pytest.mark.slow
async def test_explain_works_with_no_proxy_and_leaves_nothing_behind(tmp_path):
    ran = await run(
        "explain", "thanks", "--after", "Shall I push?", "--json", "--home", tmp_path / "new"
    )
    assert json.loads(ran.out)["reason"] == "pending-question"
    assert not (tmp_path / "new").exists()


@pytest.mark.slow
async def test_what_keeps_it_from_starting_is_one_line(proxy, tmp_path):
    (tmp_path / "bad.yaml").write_text("mdoe: off")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, cause in (
            (("--home", tmp_path, "--port", taken.getsockname()[1], "--mode", "off"), "in use"),
            (("--home", proxy.home.path, "--port", 0), "another senter-proxy"),
            (("--home", tmp_path, "--policies", tmp_path / "bad.yaml"), "bad.yaml:1: mdoe"),
        ):
            ran = await run("serve", *arguments)
            assert (ran.status, len(ran.err.splitlines()), cause in ran.err) == (2, 1, True), (
                ran.err
            )


async def test_a_home_that_cannot_be_made_is_named(own_proxy):
    own_proxy.home = Home(own_proxy.home.policies / "below-a-file")
    with pytest.raises(Unavailable, match=r"^cannot write to .*below-a-file: Not a directory$"):
        async with own_proxy.running():
            pass


async def stream_across_sigterm(served, http, upstream):
    """The upstream ends its reply only once the proxy has stopped listening."""

    def has_stopped_listening():
        try:
            socket.create_connection((URL(served.url).host, URL(served.url).port)).close()
        except ConnectionError:
            return True

    async def hold(request, _):
        response = await stream_of(request, [events(chunk({"content": "A wren"}), done=False)])
        served.terminate()
        await eventually(has_stopped_listening)
        await response.write(events(chunk({"content": " sings."}, "stop")))
        return response

    upstream.script = hold
    body = {"messages": [user("Explain birdsong")], "stream": True}
    return await (await http.post("/v1/chat/completions", json=body)).read()


@pytest.mark.slow
async def test_with_no_hub_it_forwards_says_what_is_missing_prints_its_link_and_drains(
    own_proxy, upstream, tmp_path
):
    """A whole run in one test, since each start of the command takes seconds."""
    offline = {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    arguments = ("--home", own_proxy.home.path, "--senter-model", tmp_path / "gone.gguf")
    async with (
        command.serving(*arguments, env=offline) as served,
        aiohttp.ClientSession(served.url) as http,
    ):

        async def problems():
            health = await (await http.get("/health")).json()
            return {"encoder", "llm"} <= health["problems"].keys() and health

        health = await eventually(problems)
        assert not health["ready"] and "cannot download" in health["problems"]["encoder"]
        for words, route in (("hi", "trivial"), ("much gratitude to you", "escalate")):
            reply = await http.post("/v1/chat/completions", json={"messages": [user(words)]})
            assert (reply.status, reply.headers["X-Senter-Route"]) == (200, route)
        link, _, token = (await served.stdout.readline()).decode().strip().partition("#token=")
        status = await http.get("/senter/api/status", headers={"Authorization": f"Bearer {token}"})
        assert (link, status.status) == (f"Dashboard: {served.url}/senter/", 200)
        children = psutil.Process(served.pid).children()
        assert (await stream_across_sigterm(served, http, upstream)).endswith(b"[DONE]\n\n")
        assert await served.wait() == 0
    assert not any(child.is_running() for child in children)
    assert token not in "".join(served.log)
    shown = await invoke("notebook", "show", "s_3", "--home", own_proxy.home.path)
    assert "A wren sings." in shown.out


@pytest.mark.slow
async def test_after_kill_9_committed_notes_survive_and_no_child_stays(own_proxy):
    async with command.serving("--home", own_proxy.home.path) as served:
        await eventually(lambda: any("index is ready" in line for line in served.log))
        body = {"messages": [user("remember that my locker is 214")]}
        async with aiohttp.request("POST", f"{served.url}/v1/chat/completions", json=body) as reply:
            assert reply.headers["X-Senter-Intent"] == "remember"
        children = psutil.Process(served.pid).children()
        served.kill()

    def is_gone(child):
        return not child.is_running() or child.status() == psutil.STATUS_ZOMBIE

    await eventually(lambda: all(map(is_gone, children)))
    assert "214" in (await invoke("notebook", "facts", "--home", own_proxy.home.path)).out


@pytest.fixture
async def notebook(proxy):
    """Runs `senter-proxy notebook` for this test's owner, beside the running proxy."""
    await proxy.chat().say("My stall number is 41. We sell honey and candles.")
    await proxy.chat().say("Explain how to fix a flat tyre")
    await proxy.caught_up()
    owner = (await proxy.stored(moments))[0].owner_id

    async def call(*arguments):
        return await invoke("notebook", *arguments, "--home", proxy.home.path, "--owner", owner)

    call.owner = owner
    return call


async def test_search_finds_by_meaning_and_show_gives_the_session(notebook):
    best = json.loads((await notebook("search", "bicycle puncture", "--json")).out)[0]
    assert "flat tyre" in best["text"]
    assert (
        "flat tyre" in yaml.safe_load((await notebook("show", f"s_{best['session']}")).out)["task"]
    )


async def test_what_is_taught_and_forgotten_at_the_command_line_reaches_the_proxy(proxy, notebook):
    taught, _ = await asyncio.gather(
        notebook("remember", "My van is called Zephyrine"), proxy.chat().say("Name a bird")
    )
    assert taught.status == 0
    await proxy.caught_up()  # recall waits only briefly for a message that is still unread
    assert "Zephyrine" in (await proxy.chat().say("What is my van called?")).text
    await proxy.caught_up()
    assert (await notebook("forget", "van")).status == 0
    assert proxy.files_holding("ephyrine") == []
    assert (await notebook("forget", "Zephyrine")).status == 2


async def test_with_several_owners_one_must_be_named_and_merging_follows_a_new_key(proxy, notebook):
    rotated = f"{proxy.key}-2"
    await proxy.chat(key=rotated).say("Name a bird")
    new_owner = (await proxy.stored(moments, rotated))[0].owner_id
    assert "--owner" in (await invoke("notebook", "facts", "--home", proxy.home.path)).err
    await invoke("notebook", "merge", notebook.owner, new_owner, "--home", proxy.home.path)
    for key in (proxy.key, rotated):
        assert "41" in (await proxy.chat(key=key).say("What's my stall number?")).text


async def test_export_and_import_make_a_full_round_trip(proxy, notebook, tmp_path):
    await proxy.chat().say("My stall number is now 7.\r\n\x85 no: [odd] 'text' 東京")
    await proxy.caught_up()
    exported, file, other = (
        (await notebook("export")).out,
        tmp_path / "n.yaml",
        ("--home", tmp_path / "other"),
    )
    file.write_text("\ufeff" + exported.replace("\n", "\r\n"))
    assert "3 sessions" in (await invoke("notebook", "import", file, *other)).out
    assert "0 sessions, 0 moments" in (await invoke("notebook", "import", file, *other)).out
    assert (await invoke("notebook", "export", *other)).out == exported
    assert "honey" in (await invoke("notebook", "search", "honey", *other)).out


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("importance: ", "importance: very "),
        ("  role: ", "  rolle: "),
        ("  moment_id: ", "  moment_id: 99999"),
        ("  origin: ", "\torigin: "),
    ],
)
async def test_a_bad_import_names_the_line_and_changes_nothing(notebook, tmp_path, good, bad):
    exported = (await notebook("export")).out
    (tmp_path / "n.yaml").write_text(exported.replace(good, bad, 1))
    ran = await invoke("notebook", "import", tmp_path / "n.yaml", "--home", tmp_path / "other")
    line = exported[: exported.index(good)].count("\n") + 1
    assert (ran.status, f"n.yaml:{line}:" in ran.err, (tmp_path / "other").exists()) == (
        2,
        True,
        False,
    ), ran.err


async def test_purge_removes_our_state_and_nothing_else(proxy, tmp_path):
    assert "stop it first" in (await invoke("purge", "--yes", "--home", proxy.home.path)).err
    for name in (
        "notebook.db",
        "decisions.jsonl",
        "notebook.index/x",
        "policies.yaml",
        "index/mine",
        "notes.txt",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    await invoke("purge", "--yes", "--home", tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "index",
        "notes.txt",
        "policies.yaml",
    ]
