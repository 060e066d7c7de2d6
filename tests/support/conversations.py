"""A seeded conversation, played through the proxy and, move for move, without it."""

import random
import secrets
from collections import Counter
from dataclasses import dataclass

import aiohttp

from tests.support.billing import filler
from tests.support.providers import Says, client_for
from tests.support.proxy import dialogue
from tests.support.strict import (
    ADVICE,
    DOCUMENT,
    QUESTIONS,
    asks_decision,
    checkpoint_in,
    decides,
    instructions,
    is_checkpoint,
    twin,
)

# Each kind holds all of its moves, in a random order, so that one seed meets them all.
MOVES = {
    "agent": "memory tool tool local regenerate plain",
    "resumed": "memory decision search search local regenerate plain",
    "chat": "memory memory decision decision local local regenerate edit plain plain",
    "growing": "memory decision search search local regenerate edit" + " long" * 20,
}
LOSSES = ("off", "shadow", "deadline", "forget")
LOCAL = ("What is 17 * 23?", "Convert 5 km to miles", "thanks")
PAUSES = (7, 7, 23, 23, 61, 130, 211, 410, 4000)  # seconds; the last two outlast caches
FACTS_TAUGHT = 3


@dataclass
class Account:
    """Dollars. `added` and `lost` are parts of `proxied`."""

    direct: float = 0
    proxied: float = 0
    added: float = 0  # memory and decision requests
    lost: float = (
        0  # the miss of the cache after each loss of the edits, and at an edit of that turn
    )

    @property
    def ratio(self):
        return (self.proxied - self.added - self.lost) / self.direct if self.direct else 0

    @property
    def ratio_with_losses(self):
        return (self.proxied - self.added) / self.direct if self.direct else 0


class Conversation:
    def __init__(self, stage, clock, name, options, kind, seed, restarts=0):
        self.label = f"{name} {options} {kind}, seed {seed}"
        self.setup = f"{name} {options}"
        self.stage, self.clock, self.now = stage, clock, clock.now
        self.chance = chance = random.Random(self.label)
        self.key, self.direct = f"key-{secrets.token_hex(6)}", twin(name, clock)
        self.account, self.events, self.failures = Account(), Counter(), []
        self._moves = [*MOVES[kind].split(), chance.choice(LOSSES), *["restart"] * restarts]
        chance.shuffle(self._moves)
        self._moves = ["memory" if kind == "agent" else "plain", *self._moves, "plain"]
        self._said, self._policy, self._faults = set(), None, []
        self._has_edits = self._is_lost = self._was_lost = False

        system = chance.choice([None, instructions(100), instructions(2000)])
        tools = {"read": filler(seed, chance.choice([2, 60]))} if kind == "agent" else None
        options = options | {"system": system, "tools": tools}
        self.ours = stage.client(key=self.key, **options)
        self.theirs = client_for(self.direct, **options)
        for client in (self.ours, self.theirs) if kind == "resumed" else ():
            for day in range(60):
                client.history += dialogue(f"It rained on day {day}.", filler(day % 3, 25))
        stage.provider.script = self.direct.script = self._script
        self._watch(stage.provider)

    async def play(self):
        """Goes on up to the next restart, and tells whether there is one."""
        self.clock.now, self.stage.proxy.key = self.now, self.key
        self.ours.url, self._policy = self.stage.url, None
        if not self.ours.replies:
            self._configure({})
            await self.stage.teach(FACTS_TAUGHT)
        while self._moves and not self.failures:
            match move := self._moves.pop(0):
                case "restart":
                    self.events[move] += 1
                    self.now = self.clock.now
                    return True
                case "off" | "shadow":
                    self._faults += [{"mode": move}] * self.chance.randint(1, 2)
                    await self._turn("plain")
                case "deadline":
                    self._faults.append({"senter": {"timeout_ms": 1}})
                    await self._turn("plain")
                case "forget":
                    self._configure({})
                    await self.stage.locally("Forget my locker")
                    self._lose(move)
                case _:
                    await self._turn(move)
        return False

    def _configure(self, policy):
        if policy != self._policy:
            self._policy, prices = policy, self.direct.prices
            # A server of one's own has no list price for the proxy to look up.
            own = {"input": prices.input, "cached_input": prices.cached, "output": prices.output}
            self.stage.configure(
                **policy, **({} if prices.cached else {"prices": {"default": own}})
            )

    def _lose(self, cause):
        self.events[cause] += 1
        self._is_lost |= self._has_edits

    def _words(self, move):
        chance = self.chance
        return {
            "memory": chance.choice(QUESTIONS[:FACTS_TAUGHT]),
            "decision": ADVICE,
            "local": chance.choice(LOCAL),
            "tool": f"Open part {chance.randrange(1000)} and tidy it",
            "search": f"Dig a pond by the {chance.randrange(4, 20)}th post",
        }.get(move) or f"It rained on day {chance.randrange(100, 1000)}."

    def _script(self, asked):
        wanted = {"Open": "read", "Dig": "search_notebook"}.get(self._latest.split()[0])
        if wanted in asked.tools and not asked.after_tool:
            self.events["search" if wanted == "search_notebook" else "client's tool"] += 1
            return Says(calls=[(wanted, {"query": "the pond by the willow"})])
        if not asks_decision(asked):
            return self._answer
        self.events["decision"] += 1
        provider = self.stage.provider
        wrapping = provider.count(decides(self._answer)) - provider.count(self._answer)
        self.account.added += wrapping * provider.prices.output / 1e6
        return decides(self._answer)

    async def _turn(self, move):
        chance, provider, account = self.chance, self.stage.provider, self.account
        self.clock.now += chance.choice(PAUSES[:5] if move == "long" else PAUSES)
        self._configure(self._faults.pop(0) if self._faults else {})
        self.ours.stream = self.theirs.stream = chance.random() < 0.5
        self._answer = filler(
            chance.randrange(5), 50 if move == "long" else chance.choice([2, 8, 25])
        )
        if move != "regenerate":
            self._latest = self._words(move)
            self._said.add(self._latest)

        def act(client):
            if move == "regenerate":
                return client.regenerate()
            return (client.edit if move == "edit" else client.say)(self._latest)

        sent, charged, added = len(provider.received), len(self.direct.charges), account.added
        try:
            reply = await act(self.ours)
        except aiohttp.ClientPayloadError:
            self.failures.append(f"{self.label}, {move}: the stream broke off")
            return
        attempts = provider.received[sent:]
        if reply.ok and not attempts:
            self.events["local answer"] += 1
            self._answer = reply.text  # so that the two histories stay the same
        baseline = await act(self.theirs)
        assert baseline.ok, f"{self.label}: {baseline.error}"
        if not reply.ok or reply.text != baseline.text:
            self.failures.append(f"{self.label}, {move}: {reply.error or reply.text}")
            return

        self.events.update(["turn", "streamed" if self.ours.stream else "not streamed"])
        self.events.update({move} & {"regenerate", "edit"})
        if "mode" in self._policy:
            self._lose(self._policy["mode"])
        elif reply.headers.get("X-Senter-Reason") == "deadline":
            self._lose("deadline")
        ours = provider.bill() - account.proxied
        theirs = self.direct.bill() - account.direct
        account.proxied, account.direct = provider.bill(), self.direct.bill()
        if attempts:
            # The history before a lost turn was never cached as the client sends it.
            self._is_lost |= self._was_lost and move == "edit"
            self._was_lost = self._is_lost or (self._was_lost and move == "regenerate")
            self._settle(ours - (account.added - added) - theirs, self.direct.charges[charged])
            self._has_edits = DOCUMENT in str(attempts[-1].body)
            self.events["cut"] += bool(checkpoint_in(attempts[-1].body))

    def _settle(self, excess, direct):
        """A loss excuses one write of the history at most. Any more counts against the proxy."""
        if self._is_lost:
            one_write = direct.input * max(direct.prices.write, direct.prices.input) / 1e6
            self.account.lost += min(max(excess, 0), one_write)
            self.events["loss"] += 1
        self._is_lost = False

    def _watch(self, provider):
        """Prices each added document by where it lies in the prompt: read, written or fresh."""
        use_cache, prices = provider.use_cache, provider.prices

        def watching(reading):
            use = use_cache(reading)
            written = use.cached + use.written
            bands = [
                (0, use.cached, prices.cached),
                (use.cached, written, prices.write),
                (written, reading.prompt.tokens, prices.input),
            ]
            start = 0
            for piece in reading.prompt.pieces:
                if DOCUMENT in piece.text and (
                    piece.kind == "tool" or not is_checkpoint(piece.text)
                ):
                    end = piece.end - self._own_tokens(piece.text)
                    self.events["note"] += "\n  facts:" in piece.text
                    self.account.added += sum(
                        max(0, min(end, high) - max(start, low)) * price / 1e6
                        for low, high, price in bands
                    )
                start = piece.end
            return use

        provider.use_cache = watching

    def _own_tokens(self, text):
        """Of the person's message, where a document holds it: they would be paid for anyway."""
        _, _, rest = text.rpartition("\n  question:" if "\n  question:" in text else "# End of the")
        rest = " ".join(rest.split())
        own = max((words for words in self._said if words in rest), key=len, default="")
        return self.stage.provider.count(own)
