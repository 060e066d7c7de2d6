"""The parts of overhead.py in which connections matter: a distant upstream, and a refused one."""

import asyncio
import contextlib
import json
import ssl
import tempfile
import time
from pathlib import Path
from statistics import median

import contenders
import openai
from driving import configure, fill_notebook, logged, session, timed
from harness import percentile, scaled

PAUSE_S = 3  # between one client's requests; its SDK keeps a connection for 5
WARM_UP = 2
DIRECT, COLD, OURS = "direct", "direct, new connection", "ours, active"


async def first_byte(client, body, **options):
    """Milliseconds to the first byte of a streamed reply's body, and the route that it took."""
    request = json.loads(body) | {"stream": True}
    # As extra_body, which the SDK does not check: that takes it longer than the link does.
    fields = {"model": "m", "messages": [], "stream": True, "extra_body": request}
    began, arrivals = time.perf_counter(), []
    async with client.chat.completions.with_streaming_response.create(**fields, **options) as reply:
        arrivals += [time.perf_counter() async for _ in reply.iter_bytes()]
    return (arrivals[0] - began) * 1000, reply.headers.get("X-Senter-Route")


async def in_turns(clients, bodies, rounds, pause_s):
    """Each sends the same prompt, in turn, so that a busy spell slows them all."""
    kept = []
    for body in bodies:
        times, routes = {}, {}
        for name, client in clients.items():
            closing = {"Connection": "close"} if name == COLD else {}
            times[name], routes[name] = await first_byte(client, body, extra_headers=closing)
            await asyncio.sleep(pause_s / len(clients))
        if routes[OURS] == "escalate":  # a local answer never crosses the link
            kept.append(times)
        if len(kept) == WARM_UP + rounds:
            break
    return {name: [times[name] for times in kept[WARM_UP:]] for name in clients}


async def first_bytes(given, workloads):
    async with contextlib.AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        http, port = await stack.enter_async_context(session()), contenders.free_port()
        far, authority = f"https://127.0.0.1:{port}", contenders.certificate(folder)

        async def started(command, **env):
            running = contenders.running(http, command, env | {"SSL_CERT_FILE": str(authority)})
            return await stack.enter_async_context(running)

        await started(contenders.script("distant", port, folder))
        urls, clients = {DIRECT: far, COLD: far}, {}
        if given.litellm:
            command = contenders.litellm(given.litellm, folder, far)
            urls["LiteLLM"] = (await started(command, **contenders.LITELLM_ENV)).url
        (home := folder / "home").mkdir()
        configure(home)
        ours = await started(contenders.ours(home, far))
        await fill_notebook(http, ours, given.data, given.scale)
        for name, url in (urls | {OURS: ours.url}).items():
            trusting = ssl.create_default_context(cafile=authority)
            own = openai.DefaultAsyncHttpxClient(verify=trusting, trust_env=False)
            sdk = openai.AsyncOpenAI(
                base_url=f"{url}/v1", api_key=contenders.KEY, max_retries=0, http_client=own
            )
            clients[name] = await stack.enter_async_context(sdk)
        print(f"first byte over a {contenders.ROUND_TRIP_S * 1000:.0f} ms link: median, p95, ratio")
        rounds = scaled(given.rounds, given.scale)
        for workload, bodies in workloads.items():
            times = await in_turns(clients, bodies, rounds, PAUSE_S * given.scale)
            print(f"{workload}, {len(times[OURS])} rounds")
            for name, each in times.items():
                ratio = median(each) / median(times[DIRECT])
                row = f"{median(each):7.1f} {percentile(each, 0.95):7.1f} {ratio:6.2f}"
                print(f"  {name:24}{row}", flush=True)
            records = [each for each in logged(home, rounds) if each["route"] == "escalate"]
            deciding = median(each["decide_ms"] for each in records)
            encoded = sum(bool(each["encoder_ms"]) for each in records) / len(records)
            print(f"  we decided in {deciding:.1f} ms; {encoded:.0%} waited for the encoder")


async def failover(given, workloads):
    """An upstream that has refused is given a rest, so each request asks for one of its own."""
    pairs, nobody = scaled(given.rounds, given.scale), f"http://127.0.0.1:{contenders.free_port()}"
    down = [f"down-{workload}-{number}" for workload in workloads for number in range(pairs)]
    async with contextlib.AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        http = await stack.enter_async_context(session())
        up = await stack.enter_async_context(
            contenders.running(http, contenders.script("upstream"))
        )
        refusing = {name: {"url": f"{nobody}/{name}/v1", "fallback": "main"} for name in down}
        configure(home, upstreams=refusing)
        ours = await stack.enter_async_context(
            contenders.running(http, contenders.ours(home, up.url))
        )
        await fill_notebook(http, ours, given.data, given.scale)

        async def forwarded(bodies, upstream):
            for body in bodies:
                asked = json.dumps(json.loads(body) | {"model": f"m@{upstream}"}).encode()
                took = await timed(http, ours, asked)
                await asyncio.sleep(0.25)  # for it to be logged and stored
                (record,) = logged(home, 1)
                if record["route"] == "escalate":
                    met = {} if upstream == "main" else {upstream: "upstream-unreachable"}
                    assert record.get("failed", {}) == met, record
                    return took
            raise SystemExit("error: the data has too few requests for so many --rounds")

        print("failover from a refused connection, on loopback")
        for workload, bodies in workloads.items():
            # A tool loop stays with its upstream, so only its first request can be refused.
            openings, straight, refused = iter(bodies[:: 5 if workload == "agent" else 1]), [], []
            for number in range(pairs):
                straight.append(await forwarded(openings, "main"))
                refused.append(await forwarded(openings, f"down-{workload}-{number}"))
            usual = median(straight)
            print(
                f"{workload}, {pairs} refused: adds {median(refused) - usual:.1f} ms",
                f"to {usual:.1f}; the slowest took {max(refused):.1f},",
                f"of the others {max(straight):.1f}",
                flush=True,
            )
