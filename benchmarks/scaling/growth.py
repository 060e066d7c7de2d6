"""What a request costs the processor as one owner's notebook grows tenfold."""

import asyncio
import itertools

from driving import logged, timed, until_idle
from harness import scaled
from workloads import chat_requests, encoded

SIZES = ((2000, 100), (20_000, 1000))  # moments and facts
REQUESTS = 200
WARM_UP = 20
# Among the facts, and asked about in turn.
_THINGS = """locker postbox berth cabin desk room seat gate platform plot flat office badge member
account policy invoice ticket table stall shelf bay booth pitch lane kennel garage studio ward bunk
passport licence permit parcel order case claim contract serial route"""
THINGS = _THINGS.split()


def _chat(words):
    return encoded([{"role": "user", "content": words}])


async def measure(bench):
    small, large = [await _costs(bench, *(scaled(n, bench.scale) for n in size)) for size in SIZES]
    for kind in small:
        own, whole = (
            after / before for before, after in zip(small[kind], large[kind], strict=True)
        )
        print(f"a {kind} grows {own:.2f} times in the proxy, {whole:.2f} with its children")


async def _costs(bench, moments, facts):
    count, warm_up = scaled(REQUESTS, bench.scale, least=10), scaled(WARM_UP, bench.scale)
    things = THINGS[: scaled(len(THINGS), bench.scale)]
    kinds = {
        "recall": itertools.cycle(_chat(f"What's my {thing} number?") for thing in things),
        "chat": iter(chat_requests(bench.data, warm_up + count)),
    }
    costs = {}
    with bench.home() as home:
        bench.write(home, moments, facts - len(things))
        async with bench.idle_proxy(home) as server:
            for number, thing in enumerate(things, 7001):
                fact = f"my {thing} number is {number}"
                await timed(bench.http, server, _chat(f"Remember that {fact}."), "recall")
            for kind, bodies in kinds.items():
                await _spent(bench, server, itertools.islice(bodies, warm_up))
                spent = await _spent(bench, server, itertools.islice(bodies, count))
                own, whole = costs[kind] = [1000 * seconds / count for seconds in spent]
                local = sum(line["route"] == "recall" for line in logged(home.path, count))
                print(
                    f"a {kind} at {moments:,} moments and {facts:,} facts: {own:.1f} ms of "
                    f"processor time in the proxy, {whole:.1f} with its children; "
                    f"{local} of {count} answered from the notebook"
                )
    return costs


async def _spent(bench, server, bodies):
    """Seconds in the proxy's process, and in all, until the turns are stored and indexed too."""

    def reading():
        return [sum(each.cpu_times()[:2]) for each in server.family()]

    before = reading()
    for body in bodies:
        await timed(bench.http, server, body)
        await asyncio.sleep(0.01)
    await until_idle(bench.http, server)
    after = reading()
    return after[0] - before[0], sum(after) - sum(before)
