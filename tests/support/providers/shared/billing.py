"""List prices, and what one request costs at them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Prices:
    """Dollars for a million tokens. The higher tiers for very long prompts are left out."""

    input: float
    cached: float
    output: float
    write: float = 0.0
    long_write: float = 0.0


@dataclass(frozen=True)
class Charge:
    """`fresh`, `cached` and `written` add up to the prompt. `written_long` is part of `written`."""

    prices: Prices
    fresh: int
    cached: int
    written: int
    written_long: int
    output: int
    reasoning: int  # part of `output`

    @property
    def input(self):
        return self.fresh + self.cached + self.written

    @property
    def input_money(self):
        return (
            self.fresh * self.prices.input
            + self.cached * self.prices.cached
            + (self.written - self.written_long) * self.prices.write
            + self.written_long * self.prices.long_write
        ) / 1e6

    def money_between(self, start, end):
        """For these tokens of the prompt, whose start is cached, middle written and end fresh."""
        stretches = (
            (self.cached, self.prices.cached),
            (self.cached + self.written_long, self.prices.long_write),
            (self.cached + self.written, self.prices.write),
            (self.input, self.prices.input),
        )
        money = 0
        for limit, price in stretches:
            money += max(0, min(end, limit) - start) * price
            start = max(start, limit)
        return money / 1e6

    @property
    def money(self):
        return self.input_money + self.output * self.prices.output / 1e6
