"""Each conversation twice over: straight to a provider, and through the proxy to its twin."""

import contextlib
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from bills.documents import notes_in, readable
from bills.harm import is_harmed
from senter_proxy.server import intake
from tests.support.providers import ALL, MARK_STYLES, client_for
from tests.support.proxy import RunningProxy

START = 1_767_258_000.0  # 1 January 2026, 09:00 UTC
SECONDS_BETWEEN_CONVERSATIONS = 12 * 3600
DEADLINE_MS = 120_000  # a busy machine must not change the figures
LONGEST_REPLY = 32_000  # tokens; Messages demands a limit, and no recorded reply may be cut


def _providers():
    for name, make in ALL.items():
        if make().format == "messages":
            for style in MARK_STYLES:
                yield f"{name}:{style}", (make, {"marks": style, "max_tokens": LONGEST_REPLY})
        else:
            yield name, (make, {})


PROVIDERS = dict(_providers())


class Clock:
    now = START

    def time(self):
        return self.now


@dataclass
class Bill:
    whole: float = 0
    input: float = 0
    notes: float = 0

    def add(self, charges):
        self.whole += sum(each.money for each in charges)
        self.input += sum(each.input_money for each in charges)


@dataclass
class Outcome:
    """Of one conversation, up to its first failure."""

    direct: Bill = field(default_factory=Bill)
    proxied: Bill = field(default_factory=Bill)
    requests: int = 0
    local: int = 0
    noted: int = 0  # requests that held a note
    failure: str = ""  # through the proxy, of a request that succeeded directly
    refusal: str = ""  # of the direct request
    harmed: list = field(default_factory=list)  # for each call
    evidence_sent: list = field(default_factory=list)  # for each question
    history_sent: list = field(default_factory=list)


class Stage:
    def __init__(self, proxy, clock, stack, default_prices, handoff):
        self._handoff = handoff
        self._proxy, self._clock, self._stack = proxy, clock, stack
        self._default_prices, self._runs = default_prices, 0

    async def play(self, conversations, provider):
        """With new owners and at a new address, so that nothing learned earlier applies."""
        make, options = PROVIDERS[provider]
        alone, behind = (make(clock=self._clock.time, keep_bodies=False) for _ in range(2))
        await self._stack.enter_async_context(behind.running())  # left open, to keep its port
        prices = {} if self._default_prices else {"prices": {"default": _listed(behind.prices)}}
        is_azure = behind.base.startswith("/openai")  # whose clients choose the path
        url = self._proxy.url + (behind.base if is_azure else "/v1")
        self._proxy.upstream_url = behind.origin if is_azure else behind.url
        self._proxy.configure(senter={"timeout_ms": DEADLINE_MS}, handoff=self._handoff, **prices)
        if error := (await self._proxy.health())["problems"].get("policy"):
            raise PolicyRefused(error)
        self._clock.now, self._runs, outcomes = START, self._runs + 1, []
        for each in conversations:
            self._clock.now += SECONDS_BETWEEN_CONVERSATIONS
            given = options | {"key": f"key-{self._runs}-{each.owner}", "system": each.system}
            direct = client_for(alone, **given)
            proxied = client_for(behind, url, session=self._proxy.http, **given)
            if each.functions:
                direct.offer(each.functions)
                proxied.offer(each.functions)
            outcome = await self._converse(each.steps, direct, proxied)
            outcomes += [outcome] * each.billed
        behind.reset()
        return outcomes

    async def _converse(self, steps, direct, proxied):
        outcome, said = Outcome(), []
        for number, step in enumerate(steps):
            self._clock.now += step.pause
            # As it would have in a real pause. Vectors are far quicker made in batches.
            searches_all = not number or step.evidence is not None
            await self._proxy.services.notebook.caught_up(vectors=searches_all)
            reply, plain = await _take(step, direct)
            if not reply.ok:
                outcome.refusal = reply.error
                break
            reply, billed = await _take(step, proxied)
            if not reply.ok:
                outcome.failure = reply.error
                break
            outcome.requests += 1
            outcome.local += not billed
            outcome.direct.add([charge for _, charge in plain])
            outcome.proxied.add([charge for _, charge in billed])
            notes = [
                charge.money_between(*span)
                for prompt, charge in billed
                for span in notes_in(prompt, proxied.provider.count)
            ]
            outcome.proxied.notes += sum(notes)
            outcome.noted += bool(notes)
            if step.says.calls and plain and billed:
                both = ["\n".join(p.text for p in each[-1][0].pieces) for each in (plain, billed)]
                outcome.harmed += [is_harmed(given, *both) for _, given in step.says.calls]
            if step.evidence is not None:
                texts = [piece.text for piece in billed[-1][0].pieces] if billed else [reply.text]
                sent = readable(texts)
                outcome.evidence_sent.append(all(text in sent for text in step.evidence))
                outcome.history_sent.append(all(text.strip() in sent for text in said))
            said += [*step.texts, reply.text]
        return outcome


class PolicyRefused(Exception):
    """The proxy would go on with the last provider's address."""


async def _take(step, client):
    """The reply, and each prompt that was billed for it, with its charge."""
    billed, provider = [], client.provider
    provider.script, provider.on_charge = step.says, lambda *pair: billed.append(pair)
    # A local answer in place of a recorded call leaves its results with nothing to answer.
    results = step.results if step.results and client.last.calls else ()
    if results or step.texts:
        await client.advance(results, step.texts)
        client.sent.clear()
    return client.last, billed


def _listed(prices):
    written = {"cache_write": prices.write} if prices.write else {}
    return {"input": prices.input, "cached_input": prices.cached, "output": prices.output} | written


@contextlib.asynccontextmanager
async def staged(default_prices, handoff):
    clock = Clock()
    async with contextlib.AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(mock.patch.object(intake, "time", clock))
        idle = await stack.enter_async_context(ALL["openai-chat"]().running())
        proxy = await stack.enter_async_context(RunningProxy(home, idle.url).running())
        await proxy.ready()
        yield Stage(proxy, clock, stack, default_prices, handoff)
