"""Sending requests to a running server, and preparing our proxy for them."""

import asyncio
import itertools
import json
import time

import aiohttp
import contenders
from harness import OFFLINE_TOKENS, rows, scaled
from workloads import encoded

MOMENTS = 1000


def session():
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),
        headers={"Authorization": f"Bearer {contenders.KEY}", "Content-Type": "application/json"},
    )


async def timed(http, server, body, route=None):
    """Milliseconds to the reply's last byte."""
    began = time.perf_counter()
    async with http.post(f"{server.url}/v1/chat/completions", data=body) as reply:
        content = await reply.read()
    took = (time.perf_counter() - began) * 1000
    assert reply.status == 200, content
    assert route in (None, reply.headers.get("X-Senter-Route")), dict(reply.headers)
    return took


async def health(http, server):
    async with http.get(f"{server.url}/health") as reply:
        return await reply.json()


async def until_idle(http, server):
    while not (state := await health(http, server))["ready"] or state["backlog"]:
        assert not state["problems"], state
        await asyncio.sleep(0.5)


def configure(home, **policy):
    (home / "policies.yaml").write_text(json.dumps({"tokens": OFFLINE_TOKENS} | policy))


async def fill_notebook(http, server, data, scale):
    """With people's talk of their lives, so that there are facts to weigh on every turn."""
    said = [message for chat in rows(data / "long-chats.jsonl") for message in chat["messages"]]
    await until_idle(http, server)
    for start in range(0, min(len(said), scaled(MOMENTS, scale)), 50):
        chosen, roles = said[start : start + 49], itertools.cycle(["user", "assistant"])
        talk = [message | {"role": role} for message, role in zip(chosen, roles, strict=False)]
        await timed(http, server, encoded(talk))
    await until_idle(http, server)


def logged(home, count):
    return [
        json.loads(line) for line in (home / "decisions.jsonl").read_text().splitlines()[-count:]
    ]
