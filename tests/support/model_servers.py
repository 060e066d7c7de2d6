"""Real model servers, on the small model that SENTER_TEST_GGUF names."""

import asyncio
import contextlib
import os
import socket

import aiohttp

from tests.support.proxy import eventually

GGUF = os.environ.get("SENTER_TEST_GGUF")


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


@contextlib.asynccontextmanager
async def serving(command, ready_at, env=None):
    """Gives the process, once that address answers."""
    process = await asyncio.create_subprocess_exec(*command, env=env)

    async def is_ready():
        assert process.returncode is None
        try:
            async with aiohttp.request("GET", ready_at) as reply:
                return reply.ok
        except aiohttp.ClientError:
            return False

    try:
        await eventually(is_ready)
        yield process
    finally:
        if process.returncode is None:
            process.terminate()  # Ollama, if killed, would leave its runners behind
        await process.wait()


@contextlib.asynccontextmanager
async def running_llama_server():
    """Gives its base URL and its process."""
    port = free_port()
    arguments = ("-m", GGUF, "--port", str(port), "-c", "4096", "-t", "1", "--log-disable")
    url = f"http://127.0.0.1:{port}"
    async with serving(("llama-server", *arguments), f"{url}/health") as process:
        yield f"{url}/v1", process
