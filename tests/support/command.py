"""The senter-proxy command, as a process of its own."""

import asyncio
import contextlib
import json
import os
import sys
from dataclasses import dataclass

from typer.testing import CliRunner

from senter_proxy.cli import app

COMMAND = (sys.executable, "-m", "senter_proxy")


@dataclass
class Ran:
    status: int
    out: str
    err: str


async def start(*arguments, env=None):
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(
        *COMMAND,
        *map(str, arguments),
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env=os.environ | (env or {}),
    )


async def run(*arguments, env=None, typed=""):
    process = await start(*arguments, env=env)
    out, err = await process.communicate(typed.encode())
    return Ran(process.returncode, out.decode(), err.decode())


async def invoke(*arguments, typed=""):
    """In this process, which is quicker, for commands that start no loop and no child."""
    result = await asyncio.to_thread(
        CliRunner().invoke, app, list(map(str, arguments)), typed, catch_exceptions=False
    )
    return Ran(result.exit_code, result.stdout, result.stderr)


@contextlib.asynccontextmanager
async def serving(*arguments, env=None):
    """Yields the process, with its `url` and the lines of its `log` so far."""
    process = await start("serve", "--port", 0, *arguments, env=env)
    process.log = []
    listening = asyncio.Event()

    async def read_log():
        while line := await process.stderr.readline():
            process.log.append(line.decode())
            if b"OPENAI_BASE_URL=" in line:
                process.url = json.loads(line)["event"].partition("=")[2].removesuffix("/v1")
                listening.set()
        listening.set()

    reading = asyncio.create_task(read_log())
    try:
        await listening.wait()
        assert hasattr(process, "url"), process.log
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.terminate()
        await process.wait()
        await reading
