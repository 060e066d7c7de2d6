"""The part of overhead.py that holds the proxy against its speed targets, all in one run."""

import asyncio
import contextlib
import itertools
import tempfile
import time
from pathlib import Path
from statistics import linear_regression, median

import contenders
from driving import (
    configure,
    fill_notebook,
    health,
    latencies,
    logged,
    session,
    teach,
    throughput,
    timed,
    until_idle,
)
from harness import HERE, percentile, scaled
from long_talk import added_turns

ROUNDS = 5  # the contenders take turns, so that a slow spell of the machine hits them all
WARM_UP = 20
STEADY_S = 24
LONG = 100_000  # tokens
LATENCY, THROUGHPUT = {"chat": 1 / 4, "agent": 1 / 12}, {"chat": 4, "agent": 10}
OFF, LONG_TURN_MS = 1.5, 30


def verdict(what, figure, most=None, least=None):
    is_met = figure <= most if least is None else figure >= least
    target = f"at most {most:.3g}" if least is None else f"at least {least:.3g}"
    print(f"{what:52} {figure:7.3f}  {target:14} {'met' if is_met else 'MISSED'}", flush=True)


async def remembering(http, server, home, given):
    """1,000 messages from which nothing is learned, and then 50 facts, some for the profile."""
    configure(home, notebook={"learn": False})
    await fill_notebook(http, server, given.data, given.scale)
    configure(home)
    facts = (HERE / "cases/fifty-facts.txt").read_text().splitlines()
    await teach(http, server, facts[: scaled(len(facts), given.scale)])


async def added_latency(http, servers, bodies, given):
    """Each server's median, less that with no proxy."""
    warm_up, each = scaled(WARM_UP, given.scale), scaled(given.requests / ROUNDS, given.scale)
    times = {name: [] for name in servers}
    for number in range(ROUNDS):
        unmeasured = 0 if number else warm_up
        sent = list(itertools.islice(bodies, unmeasured + each))
        for name, server in servers.items():
            times[name] += await latencies(http, server, sent, unmeasured)
        await until_idle(http, servers["active"])
    floor = median(times.pop("no proxy"))
    return {name: median(own) - floor for name, own in times.items()}


async def backlogs(http, server, bodies, rate, seconds):
    """Requests come at a fixed rate, answered or not. Gives what waits after each second."""
    waiting, began = [], time.perf_counter()
    async with asyncio.TaskGroup() as requests:
        for number, body in enumerate(itertools.islice(bodies, rate * seconds), 1):
            requests.create_task(timed(http, server, body))
            await asyncio.sleep(began + number / rate - time.perf_counter())
            if number % rate == 0:
                waiting.append(requests.create_task(health(http, server)))
    return [each.result()["backlog"] for each in waiting]


async def latency_targets(http, servers, home, left, given):
    for workload, bodies in left.items():
        added = await added_latency(http, servers, bodies, given)
        print(f"{workload}, added ms:", ", ".join(f"{n} {ms:.2f}" for n, ms in added.items()))
        if workload == "chat":
            last = logged(home, scaled(given.requests, given.scale))
            told = sum(bool(record["handoff_bytes"]) for record in last) / len(last)
            waited = sum(bool(record["encoder_ms"]) for record in last) / len(last)
            print(f"  {told:.0%} were given memory, and {waited:.0%} waited for the encoder")
        if "LiteLLM" in added:
            ratio = added["active"] / added["LiteLLM"]
            verdict(f"  {workload}, active over LiteLLM", ratio, most=LATENCY[workload])
        verdict(f"  {workload}, off over the bare relay", added["off"] / added["bare relay"], OFF)


async def backlog_target(http, server, bodies, given):
    """Its growth is taken over the last two thirds, since the proxy first waits out a burst."""
    seconds = scaled(STEADY_S, given.scale, least=3)
    waiting = await backlogs(http, server, bodies, given.rate, seconds)
    print(f"backlog after each second of {given.rate} chats:", *waiting)
    later = waiting[len(waiting) // 3 :]
    growth = linear_regression(range(len(later)), later).slope / given.rate
    verdict("  its growth, in messages for each request", growth, most=0.05)
    await until_idle(http, server)


async def long_turn_target(http, server, given):
    """The last of all, since these histories bring far more than 50 facts."""
    tokens = scaled(LONG, given.scale)
    for kind, reaching_back in (("whole", True), ("shortened", False)):
        talk = (given.data, given.scale, tokens, reaching_back)
        times = await added_turns(http, server, *talk, is_indexed=True)
        print(f"a turn added to {tokens:,} tokens, {kind}: median {median(times):.1f} ms")
        verdict("  p95, ms", percentile(times, 0.95), most=LONG_TURN_MS)


async def throughput_targets(http, servers, home, left, given):
    """Ours is last, since it goes on indexing afterwards."""
    rates, rests = {}, {workload: list(bodies) for workload, bodies in left.items()}
    for name in (name for name in ("LiteLLM", "active") if name in servers):
        for workload, bodies in rests.items():
            await asyncio.sleep(2 * given.scale)
            rate = await throughput(http, servers[name], iter(bodies), given.seconds * given.scale)
            rates[name, workload] = rate
            print(f"{workload}, requests a second: {name} {rate:.0f}")
            if name == "active":
                last = logged(home, max(1, int(rate * given.seconds * given.scale)))
                late = sum(record["reason"] in ("deadline", "overloaded") for record in last)
                waiting = (await health(http, servers[name]))["backlog"]
                print(f"  {late} of {len(last)} passed the deadline; a backlog of {waiting}")
    await until_idle(http, servers["active"])
    for workload, least in THROUGHPUT.items() if "LiteLLM" in servers else ():
        ratio = rates["active", workload] / rates["LiteLLM", workload]
        verdict(f"  {workload}, active over LiteLLM", ratio, least=least)


async def against_targets(given, workloads):
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        http, servers = await stack.enter_async_context(session()), {}

        async def start(name, command, env=None):
            servers[name] = await stack.enter_async_context(contenders.running(http, command, env))

        await start("no proxy", contenders.script("upstream"))
        url = servers["no proxy"].url
        await start("bare relay", contenders.script("relay", url))
        if given.litellm:
            command = contenders.litellm(given.litellm, folder, url)
            await start("LiteLLM", command, contenders.LITELLM_ENV)
        for mode in ("off", "active"):
            (home := folder / mode).mkdir()
            configure(home, mode=mode)
            await start(mode, contenders.ours(home, url))
        ours, left = servers["active"], {name: iter(each) for name, each in workloads.items()}
        await remembering(http, ours, home, given)
        await latency_targets(http, servers, home, left, given)
        await backlog_target(http, ours, left["chat"], given)
        await throughput_targets(http, servers, home, left, given)
        await long_turn_target(http, ours, given)
