"""A conversation's account against no proxy, and the rule that keeps it from going into debt.

A shortened history may be sent only while the savings so far would pay for going back to the
whole one on the next turn. The whole history is always allowed, and costs what no proxy would.

A first checkpoint costs more than it saves for a turn or two. A conversation that has already run
long, and so is likely to go on, may borrow a little of its bill so far to make one.
"""

from dataclasses import dataclass, replace

from propcache import cached_property

from senter_proxy.handoff.cost.ledger import Ledger
from senter_proxy.handoff.cost.prompt_cache import Cache, Prompt, Use
from senter_proxy.policy.wiring.upstream import MAIN, Price

OVERDRAFT = 0.015
LONG_RUNNING = 40  # requests
LATE = 1.5  # the next request may come this much later than usual
NEXT_TURN = 6  # blocks that it may add


@dataclass(frozen=True)
class Bill:
    """One request's prompt tokens, with and without the proxy. It holds no text."""

    price: Price  # of the model that it was sent to
    original_price: Price
    original: Use
    sent: Use
    memory: int = 0

    @property
    def cost(self) -> float:
        return self.price.of_prompt(*self.sent)

    @property
    def original_cost(self) -> float:
        return self.original_price.of_prompt(*self.original)


@dataclass(frozen=True)
class Forecast:
    """What a request will cost, and how the ledger will stand once it has been sent."""

    bill: Bill
    ledger: Ledger

    def with_ledger(self, **changes: object) -> "Forecast":
        return Forecast(self.bill, self.ledger.model_copy(update=changes))


@dataclass(frozen=True)
class Account:
    ledger: Ledger
    price: Price  # of the model that the request goes to
    cache: Cache
    original: Prompt
    original_price: Price  # of the one that it would go to with no proxy
    original_cache: Cache
    now: float
    upstream: str = MAIN
    elsewhere: Prompt | None = None  # the client's request at an upstream that it did not ask for

    @property
    def pause_s(self) -> float:
        ledger = self.ledger
        last = ledger.pause_s if ledger.time is None else self.now - ledger.time
        # A pause that emptied the cache says little about the next one.
        return max(last, ledger.pause_s * 0.8) if last < self.cache.seconds else ledger.pause_s

    @cached_property
    def pace(self) -> int:
        ledger, end = self.ledger, self.original.end
        if ledger.time is None or self.original.prefixes[end][0] == ledger.last_prompt:
            return ledger.pace
        earlier = (digest for digest, _ in reversed(self.original.prefixes[:end]))
        if self.now - ledger.time < self.cache.seconds and ledger.last_prompt in earlier:
            return max(ledger.pace, 0) + 1
        return min(ledger.pace, 0) - 1

    @property
    def available(self) -> float:
        ledger = self.ledger
        return ledger.credit + OVERDRAFT * ledger.unproxied_bill * (ledger.requests >= LONG_RUNNING)

    @cached_property
    def original_use(self) -> Use:
        return self.original_cache.use(self.original, self.ledger.cached_without_proxy, self.now)

    @cached_property
    def par(self) -> float:
        """What our edits are held against. What a move itself saves or costs is not theirs."""
        whole = self.elsewhere
        if whole is None:
            return self.original_price.of_prompt(*self.original_use)
        if self.ledger.upstream != self.upstream:
            return self.cost(whole)
        cacheable = self.cache.cacheable(whole)
        cached = min(cacheable, max(self.original_use.cached, self.use(whole).cached))
        return self.price.of_prompt(whole.tokens, cached, cacheable - cached)

    def after_a_missed_request(self, messages_since: int) -> "Account":
        """It went as the client sent it, so that is what the upstream has seen and cached."""
        ledger, sent = self.ledger.without_edits(), self.original.without_last(messages_since)
        then = max(ledger.time or 0.0, self.now - ledger.pause_s)
        held = {sent.prefixes[-1][0]: then}
        changes = {
            "cached": ledger.cached | held,
            "cached_without_proxy": ledger.cached_without_proxy | held,
            "credit": min(0.0, ledger.credit) if self.ledger.has_edits else ledger.credit,
            "unsigned": self.ledger.unsigned if self.ledger.is_missed else 0,
            "is_missed": False,
            "has_sent": True,
            "unsent": 0,
        }
        return replace(self, ledger=ledger.model_copy(update=changes))

    def last_heard_of(self, messages_since: int, then: float) -> "Account":
        """For a conversation that the notebook knows, and whose ledger has gone."""
        held = {self.original.without_last(messages_since).prefixes[-1][0]: then}
        changes = {"cached": held, "cached_without_proxy": held, "time": then}
        return replace(self, ledger=self.ledger.model_copy(update=changes))

    def use(self, prompt: Prompt) -> Use:
        return self.cache.use(prompt, self.ledger.cached, self.now)

    def cost(self, prompt: Prompt, extra_tokens: int = 0) -> float:
        return self.price.of_prompt(*self.use(prompt)) + self.price.of_prompt(extra_tokens, 0)

    def cost_over(self, prompt: Prompt, turns: int) -> float:
        """Now, and carried from the cache for some more turns."""
        return self.cost(prompt) + turns * self._when_warm(prompt)

    def goes_cold(self, whole: Prompt) -> bool:
        return self._next_turn(whole).cached < self.use(whole).cached / 2

    def is_cold(self, whole: Prompt) -> bool:
        return self.use(whole).cached < self.original_use.cached / 2

    def affords(
        self, short: Prompt, whole: Prompt, extra_tokens: int = 0, may_search: bool = False
    ) -> bool:
        """A search by the upstream sends the prompt again, at full price where it is uncached."""
        again = (short.tokens - self.cache.cacheable(short)) * may_search
        return self._credit_after(self.cost(short, extra_tokens + again)) >= self._way_back(whole)

    def affords_whole(self, whole: Prompt) -> bool:
        return self._credit_after(self.cost(whole)) >= 0

    def affords_silence(self) -> bool:
        """Whether answering here saves more than letting the cached history lapse would cost."""
        ledger, warm = self.ledger, self.original_use.cached
        if not (warm and ledger.went_whole and ledger.cached):
            return True
        idle_s, seconds = self.now - max(ledger.cached.values()), self.cache.assured_s
        expires = idle_s < seconds < idle_s + self.pause_s * LATE and self.pause_s < seconds
        lookback = self.cache.rules.lookback
        drifts = lookback is not None and ledger.unsent + NEXT_TURN >= lookback
        loss = self.price.of_prompt(warm, 0) - self.price.of_prompt(warm, warm)
        return not (expires or drifts) or self._credit_after(0.0) >= loss

    def forecast(self, sent: Prompt | None, memory: int = 0, bought: float = 0.0) -> Forecast:
        """None: nothing is sent. `bought` is the cost of memory and of decision requests."""
        ledger, now = self.ledger, self.now
        use = self.use(sent) if sent else Use()
        bill = Bill(self.price, self.original_price, self.original_use, use, memory)
        return Forecast(bill, ledger).with_ledger(
            upstream=self.upstream if sent else ledger.upstream,
            time=now,
            pause_s=self.pause_s,
            credit=ledger.credit + self.par - bill.cost + bought,
            unproxied_bill=ledger.unproxied_bill + bill.original_cost,
            requests=ledger.requests + 1,
            last_prompt=self.original.prefixes[self.original.end][0],
            pace=self.pace,
            cached=self.cache.after(sent, ledger.cached, now) if sent else ledger.cached,
            cached_without_proxy=self.original_cache.after(
                self.original, ledger.cached_without_proxy, now
            ),
            has_sent=ledger.has_sent or sent is not None,
            unsent=0 if sent else ledger.unsent + 2,
        )

    def _credit_after(self, cost: float) -> float:
        return self.available + self.par - cost

    def _next_turn(self, prompt: Prompt) -> Use:
        """At worst."""
        then = self.now + self.pause_s * LATE + self.cache.seconds - self.cache.assured_s
        return self.cache.use(prompt, self.ledger.cached, then, ahead=NEXT_TURN)

    def _when_warm(self, prompt: Prompt) -> float:
        return self.price.of_prompt(prompt.tokens, self.cache.cacheable(prompt), 0)

    def _way_back(self, whole: Prompt) -> float:
        """What the whole history would cost next turn, over what it would with no proxy."""
        return self.price.of_prompt(*self._next_turn(whole)) - self._when_warm(whole)
