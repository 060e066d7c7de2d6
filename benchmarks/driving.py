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
CLIENTS = 32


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


async def teach(http, server, facts):
    for fact in facts:
        said = {"role": "user", "content": f"Remember that {fact}"}
        await timed(http, server, encoded([said]))
    await until_idle(http, server)


async def latencies(http, server, bodies, warm_up):
    """One at a time, with a pause, as one person's requests come."""
    times = []
    for body in bodies:
        times.append(await timed(http, server, body))
        await asyncio.sleep(0.01)
    return times[warm_up:]


async def throughput(http, server, bodies, seconds):
    """Each client keeps to its own run of five, so that a tool loop's rounds come in order."""
    done, began = 0, time.perf_counter()

    async def client():
        nonlocal done
        while time.perf_counter() - began < seconds and (run := list(itertools.islice(bodies, 5))):
            for body in run:
                await timed(http, server, body)
                done += 1

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return done / (time.perf_counter() - began)


def logged(home, count):
    return [
        json.loads(line) for line in (home / "decisions.jsonl").read_text().splitlines()[-count:]
    ]
