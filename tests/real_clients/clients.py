"""How to point each real client at a base URL, and how to talk to it."""

import asyncio
import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.real_clients.provider import MODEL, Call

KEY = "sk-dummy-key-for-tests"
NOTE, NOTE_TEXT = "note.txt", "The parcel is in locker 4417."
HANG_SECONDS = 240


class Client:
    """Has a home and a git project of its own, and none of the tester's variables but PATH."""

    name: str
    required = True  # those that CI installs

    def __init__(self, folder, url):
        self.program = Path(os.environ["SENTER_TEST_CLIENTS"]).resolve() / "bin" / self.name
        if not self.program.exists():
            (pytest.fail if self.required else pytest.skip)(f"{self.program} is not installed")
        self.home, self.project, temporary = (folder / name for name in ("home", "project", "tmp"))
        for each in (self.home, self.project, temporary):
            each.mkdir()
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "TMPDIR": str(temporary),
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "OPENAI_API_KEY": KEY,
        }
        self.write(".gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n")
        (self.project / NOTE).write_text(f"{NOTE_TEXT}\n")
        for arguments in (["init", "-q"], ["add", NOTE], ["commit", "-m", "Add a note"]):
            self.git(*arguments)
        self.point_at(url)

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def git(self, *arguments):
        command = ["git", *arguments]
        return subprocess.check_output(command, cwd=self.project, env=self.env, text=True)

    @contextlib.asynccontextmanager
    async def started(self, *arguments, **streams):
        process = await asyncio.create_subprocess_exec(
            self.program,
            *arguments,
            cwd=self.project,
            env=self.env,
            start_new_session=True,
            **streams,
        )
        try:
            yield process
        finally:
            # The whole group, since some clients are launchers for another program.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()

    async def run(self, *arguments, typed=""):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        async with self.started(*arguments, **pipes) as process, asyncio.timeout(HANG_SECONDS):
            out, err = await process.communicate(typed.encode())
        assert process.returncode == 0, (out + err).decode()
        return out.decode()

    async def converse(self, *turns):
        """All that it printed."""
        return "".join([await self.say(words, bool(index)) for index, words in enumerate(turns)])


class Hermes(Client):
    name = "hermes"
    reads_note = Call("terminal", {"command": f"cat {NOTE}"})

    def point_at(self, url, **settings):
        self.env["TIRITH_ENABLED"] = "false"
        config = {
            "model": {"provider": "custom", "base_url": url, "api_key": KEY, "default": MODEL},
            "model_catalog": {"enabled": False},
            "security": {"allow_lazy_installs": False},
        }
        self.write(".hermes/config.yaml", yaml.safe_dump(config | settings))

    async def say(self, words, continuing):
        return await self.run("chat", "-Q", "-q", words, *["-c"] * continuing)


class Llm(Client):
    name = "llm"
    reads_note = Call("read_file", {"path": NOTE})
    FUNCTIONS = "def read_file(path: str) -> str:\n    return open(path).read()\n"

    def point_at(self, url):
        self.env["OPENAI_BASE_URL"] = url

    async def say(self, words, continuing):
        return await self.run(words, "--functions", self.FUNCTIONS, *["-c"] * continuing)


class Codex(Client):
    name = "codex"
    reads_note = Call("exec", f'text(await tools.exec_command({{cmd: "cat {NOTE}"}}))')

    def point_at(self, url):
        lines = [
            'model_provider = "senter"',
            "[model_providers.senter]",
            'name = "senter-proxy"',
            f'base_url = "{url}"',
            'wire_api = "responses"',
            'env_key = "OPENAI_API_KEY"',
        ]
        self.write(".codex/config.toml", "\n".join(lines))

    async def say(self, words, continuing):
        return await self.run("exec", *["resume", "--last"] * continuing, words)


class ClaudeCode(Client):
    name = "claude"

    def point_at(self, url):
        self.env |= {
            "ANTHROPIC_BASE_URL": url.removesuffix("/v1"),
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    async def say(self, words, continuing, *flags):
        return await self.run("-p", words, *["-c"] * continuing, *flags)


class Pi(Client):
    name = "pi"
    required = False

    def point_at(self, url):
        self.env |= {"ANTHROPIC_API_KEY": KEY, "PI_OFFLINE": "1"}
        providers = {"anthropic": {"baseUrl": url.removesuffix("/v1")}}
        self.write(".pi/agent/models.json", json.dumps({"providers": providers}))

    async def say(self, words, continuing, *flags):
        model = ("--model", "anthropic/claude-sonnet-4-6")
        return await self.run(*model, *["-c"] * continuing, *flags, "-p", words)


class Aider(Client):
    name = "aider"
    required = False

    def point_at(self, url):
        self.env |= {"OPENAI_BASE_URL": url, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}

    async def converse(self, *turns):
        flags = ["--no-analytics", "--no-check-update", "--no-show-release-notes", "--no-pretty"]
        typed = "".join(f"{words}\n" for words in turns)
        return await self.run("--model", "openai/gpt-4o", "--yes-always", *flags, NOTE, typed=typed)


class Opencode(Client):
    name = "opencode"
    required = False
    reads_note = Call("bash", {"command": f"cat {NOTE}", "description": "Read the note"})

    def point_at(self, url):
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS"):
            self.env[f"OPENCODE_DISABLE_{feature}"] = "1"
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": url, "apiKey": "{env:OPENAI_API_KEY}"},
            "models": {MODEL: {}},
        }
        config = {"model": f"senter/{MODEL}", "provider": {"senter": provider}}
        self.write(".config/opencode/opencode.json", json.dumps(config))

    async def say(self, words, continuing):
        return await self.run("run", *["--continue"] * continuing, *words.split())
