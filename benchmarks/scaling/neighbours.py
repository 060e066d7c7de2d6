"""What other owners feel while one sends a huge history. A process of its own sends it."""

import asyncio
import contextlib
import itertools
import json
import multiprocessing
import sqlite3
import time
import urllib.request
from concurrent.futures import ProcessPoolExecutor

import contenders
import tiktoken
from driving import timed, until_idle
from harness import OFFLINE_TOKENS, percentile, scaled
from workloads import chat_requests, encoded

TOKENS = 1_000_000
MESSAGE_TOKENS = (100, 2000)
OWNERS = 8
RATE = 15  # requests a second, sent whether or not the last has been answered
USUAL_S = 15
LONGEST_WAIT_S = 600
_STORED = """SELECT count(*) FROM moments
    WHERE owner_id = (SELECT id FROM owners WHERE user = 'huge')"""


async def measure(bench):
    tokens, loop = scaled(TOKENS, bench.scale), asyncio.get_running_loop()
    bodies = _chats(bench)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as sender:
        for each in MESSAGE_TOKENS:
            with bench.home() as home:
                count = await loop.run_in_executor(
                    sender, _write_history, home.path / "body", bench.said, tokens, each
                )
                async with bench.idle_proxy(home) as server:
                    for body in itertools.islice(bodies, 4 * OWNERS):
                        await timed(bench.http, server, body)
                    await until_idle(bench.http, server)
                    quiet = asyncio.sleep(USUAL_S * bench.scale)
                    usual = await _felt(bench, server, bodies, quiet)
                    sending = loop.run_in_executor(
                        sender, _send, server.url, contenders.KEY, home, count
                    )
                    during = await _felt(bench, server, bodies, sending)
            print(f"{tokens:,} tokens in {count:,} messages: stored in {sending.result():.1f} s")
            for name, (times, stall, noise) in {"usually": usual, "meanwhile": during}.items():
                print(
                    f"  {name}: p95 {percentile(times, 0.95):.0f} ms of {len(times)} requests; a "
                    f"stream's longest pause {stall:.0f} ms, and {noise:.0f} without the proxy"
                )
            print(
                f"  p95 grows {percentile(during[0], 0.95) / percentile(usual[0], 0.95):.1f} times"
            )


def _chats(bench):
    for number, body in enumerate(itertools.cycle(chat_requests(bench.data, 2000))):
        yield json.dumps(json.loads(body) | {"user": f"user {number % OWNERS}"}).encode()


async def _felt(bench, server, bodies, work):
    """While `work` lasts: each request's time, and the longest pause of two streams."""
    async with asyncio.TaskGroup() as group:
        streams = [await _dripping(bench.http, each) for each in (server, bench.upstream)]
        work, requests = asyncio.ensure_future(work), []
        pauses = [group.create_task(_longest_pause(stream, work)) for stream in streams]
        while not (requests and work.done()):
            requests.append(group.create_task(timed(bench.http, server, next(bodies))))
            await asyncio.sleep(1 / RATE)
        await work
    return [each.result() for each in requests], *(each.result() for each in pauses)


async def _dripping(http, server):
    body = encoded([{"role": "user", "content": "Write a long story."}], stream=True, user="reader")
    reply = await http.post(f"{server.url}/v1/chat/completions", data=body, headers={"X-Drip": "1"})
    assert reply.status == 200 and await reply.content.readany()
    return reply


async def _longest_pause(stream, work):
    longest, last = 0.0, time.perf_counter()
    with contextlib.closing(stream):
        while not work.done():
            assert await stream.content.readany(), "the stream ended"
            longest, last = max(longest, time.perf_counter() - last), time.perf_counter()
    return longest * 1000


def _write_history(path, said, tokens, each):
    """Returns how many messages it has."""
    encoding, messages = tiktoken.get_encoding(OFFLINE_TOKENS["encoding"]), []
    source = (f"{words} ({number})" for number, words in enumerate(itertools.cycle(said)))
    while tokens > 0 or len(messages) % 2 == 0:
        parts, size = [], 0
        while size < each:
            parts.append(next(source))
            size += len(encoding.encode_ordinary(f" {parts[-1]}"))
        role = ("user", "assistant")[len(messages) % 2]
        messages.append({"role": role, "content": " ".join(parts)})
        tokens -= size
    path.write_bytes(encoded(messages, user="huge"))
    return len(messages)


def _send(url, key, home, count):
    """Returns the seconds until the store held every message."""
    began, body = time.perf_counter(), (home.path / "body").read_bytes()
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{url}/v1/chat/completions", body, headers)
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read()
    with contextlib.closing(sqlite3.connect(home.notebook)) as db:
        while (stored := db.execute(_STORED).fetchall()[0][0]) < count:
            assert time.perf_counter() - began < LONGEST_WAIT_S, f"{stored} of {count} were stored"
            time.sleep(0.1)
    return time.perf_counter() - began
