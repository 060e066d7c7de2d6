"""A conversation's account against no proxy, and the rule that keeps it from going into debt.

A shortened history may be sent only while the savings so far would pay for going back to the
whole one on the next turn. The whole history is always allowed, and costs what no proxy would.

A first checkpoint costs more than it saves for a turn or two. A conversation that has already run
long, and so is likely to go on, may borrow a little of its bill so far to make one.
"""

from dataclasses import dataclass

from senter_proxy.handoff.cost.ledger import Ledger
from senter_proxy.handoff.cost.prompt_cache import Prompt
from senter_proxy.policy.schema import Price

OVERDRAFT = 0.03
LONG_RUNNING = 40  # requests
LATE = 1.5  # the next request may come this much later than usual


@dataclass(frozen=True)
class Bill:
    """One request's prompt tokens, with and without the proxy. It holds no text."""

    price: Price  # of the model that it was sent to
    original_price: Price
    original: int
    original_cached: int
    sent: int
    sent_cached: int
    memory: int = 0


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
    original_price: Price  # of the one that it would go to with no proxy
    now: float
    cache_seconds: float
    original: Prompt

    @property
    def pause_s(self) -> float:
        ledger = self.ledger
        last = ledger.pause_s if ledger.time is None else self.now - ledger.time
        # A pause that emptied the cache says little about the next one.
        return max(last, ledger.pause_s * 0.8) if last < self.cache_seconds else ledger.pause_s

    @property
    def available(self) -> float:
        ledger = self.ledger
        return ledger.credit + OVERDRAFT * ledger.unproxied_bill * (ledger.requests >= LONG_RUNNING)

    def cached(self, prompt: Prompt, after_s: float = 0.0) -> int:
        return prompt.cached(self.ledger.cached, self.now + after_s - self.cache_seconds)

    def cost(self, prompt: Prompt, extra_tokens: int = 0) -> float:
        return self.price.of_prompt(prompt.tokens + extra_tokens, self.cached(prompt))

    def cost_over(self, prompt: Prompt, turns: int) -> float:
        """Now, and carried from the cache for some more turns."""
        return self.cost(prompt) + turns * self.price.of_prompt(prompt.tokens, prompt.tokens)

    def goes_cold(self, whole: Prompt) -> bool:
        return self.cached(whole, self.pause_s * LATE) < self.cached(whole) / 2

    def affords(self, short: Prompt, whole: Prompt, extra_tokens: int = 0) -> bool:
        credit = self.available + self._original_cost() - self.cost(short, extra_tokens)
        return credit >= self._way_back(whole)

    def forecast(self, sent: Prompt | None, memory: int = 0, carried: int = 0) -> Forecast:
        """None: nothing is sent. Of its tokens of `memory`, some are `carried` from earlier."""
        bill = Bill(
            price=self.price,
            original_price=self.original_price,
            original=self.original.tokens,
            original_cached=self._original_cached(),
            sent=sent.tokens if sent else 0,
            sent_cached=self.cached(sent) if sent else 0,
            memory=memory,
        )
        return Forecast(bill, self._after(sent, bought=self.price.of_prompt(memory, carried)))

    def _after(self, sent: Prompt | None, bought: float) -> Ledger:
        ledger, since = self.ledger, self.now - self.cache_seconds
        saved = self._original_cost() - (self.cost(sent) - bought if sent else 0.0)
        changes = {
            "time": self.now,
            "pause_s": self.pause_s,
            "credit": ledger.credit + saved,
            "unproxied_bill": ledger.unproxied_bill + self._original_cost(),
            "requests": ledger.requests + 1,
            "cached": sent.sent(ledger.cached, self.now, since) if sent else ledger.cached,
            "cached_without_proxy": self.original.sent(
                ledger.cached_without_proxy, self.now, since
            ),
        }
        return ledger.model_copy(update=changes)

    def _original_cached(self) -> int:
        return self.original.cached(self.ledger.cached_without_proxy, self.now - self.cache_seconds)

    def _original_cost(self) -> float:
        return self.original_price.of_prompt(self.original.tokens, self._original_cached())

    def _way_back(self, whole: Prompt) -> float:
        """What the whole history would cost next turn, over what it would with no proxy."""
        later = self.cached(whole, self.pause_s * LATE)
        return self.price.of_prompt(whole.tokens, later) - self.price.of_prompt(
            whole.tokens, whole.tokens
        )
