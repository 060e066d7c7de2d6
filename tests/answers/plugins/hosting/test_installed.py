import re
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import openai
import pytest
from aiohttp import web

from senter_proxy.answers.plugins.calculate.calculator import Calculator
from senter_proxy.answers.plugins.hosting.host import Plugins
from senter_proxy.plugin import Plugin
from senter_proxy.policy import installed
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import over_defaults
from tests.support.command import serving
from tests.support.proxy import Chat, eventually
from tests.support.upstream import Upstream

MANUAL = Path(__file__).parents[4] / "docs/plugins.md"


def install_the_manuals_example(source, target):
    source.mkdir()
    for name, text in re.findall(r"```\w+\n# (\S+)\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        (source / name).write_text(text)
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(target)


@pytest.mark.slow
async def test_the_manuals_example_installs_and_answers(own_proxy, upstream, tmp_path):
    install_the_manuals_example(tmp_path / "source", tmp_path / "site")
    with next(tmp_path.glob("site/*/entry_points.txt")).open("a") as points:
        points.write("broken = no_such_module:Plugin\n")
    async with (
        Upstream().running() as tracker,
        serving(
            "--home", own_proxy.home.path, env={"PYTHONPATH": str(tmp_path / "site")}
        ) as served,
        openai.AsyncOpenAI(base_url=f"{served.url}/v1", api_key="-") as client,
    ):
        tracker.answers(lambda _: web.Response(text="at the depot"))
        off = await Chat(client).say("has my parcel arrived")
        assert (off.intent, off.reason) == ("parcel", "plugin-off")

        own_proxy.configure(plugins={"parcel": {"enabled": True, "url": tracker.url}})

        async def answered():
            said = await Chat(client).say("Where is parcel AB123?")
            return said.route == "plugin" and said.text

        assert await eventually(answered) == "Parcel AB123 is at the depot."
        assert tracker.last.path == "/v1?id=AB123"
        health = await client.get(f"{served.url}/health", cast_to=object)
        assert "no_such_module" in health["problems"]["plugin broken"]


@pytest.mark.parametrize(
    "fault", [{"client_tools": ("*track",)}, {"examples": "roll a die"}, {"intent": "copy"}]
)
def test_one_that_would_spoil_the_policy_is_left_out(monkeypatch, fault):
    plugin = type("Dice", (Plugin,), {"intent": "dice"} | fault)
    point = SimpleNamespace(name="dice", value="games:Dice", load=lambda: plugin)
    monkeypatch.setattr(installed, "entry_points", lambda group: [point])
    found = installed.installed.__wrapped__()
    assert (found.plugins, list(found.problems)) == ({}, ["dice"])


class Faulty(Plugin):
    intent = "time"

    @classmethod
    def recognises(cls, words):
        raise IndexError


async def test_a_fault_in_one_plugin_is_named_and_spares_the_rest(tmp_path):
    plugins = Plugins(Home(tmp_path), models=None)
    plugins.known = {"time": Faulty, "calculate": Calculator}
    plugins.follow(over_defaults())  # Faulty has no `read`, and so cannot be made
    assert "cannot be set up" in plugins.problems["plugin time"]
    assert plugins.recognise("2 + 2") == "calculate"
    assert "IndexError" in plugins.problems["plugin time"]
    await plugins.close()


async def gives_a_number(_):
    return 4


async def times_out_by_itself(_):
    raise TimeoutError


@pytest.mark.parametrize("job", [gives_a_number, times_out_by_itself])
async def test_a_faulty_job_goes_upstream(proxy, services, monkeypatch, job):
    async def read(_):
        return job

    monkeypatch.setattr(proxy.services.plugins.slots["search"].plugin, "read", read)
    assert (await proxy.chat().say("search the web for tides")).reason == "plugin-failed"
