"""Splitting a prompt's cost by what its tokens were: tools, instructions, results or history."""

from bisect import bisect_right
from itertools import compress
from operator import sub

from senter_proxy.handoff.cost.prompt_cache import Prompt, Use
from senter_proxy.policy.wiring.upstream import Price
from senter_proxy.turn import Message

INSTRUCTIONS, TOOLS, RESULTS, HISTORY = "instructions", "tools", "results", "history"
OUTPUT, OTHER = "output", "other"
PARTS = (INSTRUCTIONS, TOOLS, RESULTS, HISTORY, OUTPUT, OTHER)


class Shape:
    """Where each part lies in a prompt. Its first piece is the list of tools."""

    def __init__(self, prompt: Prompt) -> None:
        self._prompt = prompt
        self._ends = [tokens for _, tokens in prompt.prefixes]
        self._sizes = list(map(sub, self._ends, [0, *self._ends]))
        self._parts = [TOOLS, *map(_part_of, prompt.messages[1:])]
        self._is_result = [part is RESULTS for part in self._parts]
        self._is_instruction = [part is INSTRUCTIONS for part in self._parts]
        self._whole = self._in_pieces(len(self._ends))

    def split(self, use: Use, price: Price, unseen: float = 0.0) -> dict[str, float]:
        """`use` may be in the provider's tokens, and the prompt is stretched to fit it.

        A prompt's start is read from the cache, its middle is written, and its end is plain.
        `unseen` is the share of `use` that is not in this prompt.
        """
        costs = dict.fromkeys(self._whole, 0.0)
        if not use.tokens:
            return costs
        scale = use.tokens / self._prompt.tokens
        rates = (price.of_prompt(1, 1, 0), price.of_prompt(1, 0, 1), price.of_prompt(1, 0, 0))
        counts = (use.cached, use.written, use.tokens - use.cached - use.written)
        start, position = dict(costs), 0
        for count, rate in zip(counts, rates, strict=True):
            if count:
                position += count
                end = self._whole if position == use.tokens else self._before(position / scale)
                for part in costs:
                    costs[part] += (end[part] - start[part]) * scale * rate
                start = end
        seen = {part: cost * (1 - unseen) for part, cost in costs.items()}
        return seen | {OTHER: sum(costs.values()) * unseen}

    def _before(self, position: float) -> dict[str, float]:
        whole = bisect_right(self._ends, position)
        if whole == len(self._ends):
            return self._whole
        tokens = self._in_pieces(whole)
        tokens[self._parts[whole]] += position - (self._ends[whole] - self._sizes[whole])
        return tokens

    def _in_pieces(self, count: int) -> dict[str, float]:
        sizes = self._sizes[:count]
        tokens: dict[str, float] = {
            INSTRUCTIONS: sum(compress(sizes, self._is_instruction)),
            TOOLS: sum(sizes[:1]),
            RESULTS: sum(compress(sizes, self._is_result)),
        }
        return tokens | {HISTORY: (self._ends[count - 1] if count else 0) - sum(tokens.values())}


def _part_of(message: Message | None) -> str:
    if message is None:  # a piece of the proxy's, which stands in for history
        return HISTORY
    if message.role == "tool":
        return RESULTS
    return INSTRUCTIONS if message.role == "system" or message.injected else HISTORY
