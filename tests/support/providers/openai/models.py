"""What OpenAI's two formats share: models, prices and the cache.

Cache: https://developers.openai.com/api/docs/guides/prompt-caching. Prices: genai-prices 0.4.
"""

from ..shared.answers import Refusal
from ..shared.billing import Prices
from ..shared.caches import BreakpointCache, PrefixCache

# `window` is the limit on input, which for the reasoning models is the context less the output.
PLAIN = {"model": "gpt-4.1", "prices": Prices(2, 0.5, 8), "window": 1_047_576, "max_output": 32_768}
REASONING = {"model": "gpt-5.4-mini", "prices": Prices(0.75, 0.075, 4.5), "window": 272_000}
BREAKPOINTS = {"model": "gpt-6-sol", "prices": Prices(2, 0.2, 10, 2.5, 5), "window": 922_000}

INSTRUCTIONS = ("definition", "system", "developer")


class OpenAIModel:
    """`breakpoints=True` is GPT-5.6 or later, which writes only at breakpoints, at a price."""

    breakpoints = False
    max_output = 128_000
    cache_lifetime = 1800  # what is typical of the default retention; `in_memory` is 300

    def __init__(self, **options):
        model = REASONING if options.get("thinking", True) else PLAIN
        super().__init__(**(BREAKPOINTS if options.get("breakpoints") else model) | options)

    def new_cache(self):
        if self.breakpoints:
            return BreakpointCache(self.cache_minimum, 1800, 12 * 3600, long_renews=False)
        return PrefixCache(self.cache_minimum, 128, self.cache_lifetime)

    def check_fields(self, fields, known, where=""):
        for name in fields:
            newer = name in ("prompt_cache_options", "prompt_cache_breakpoint")
            if name not in known or (newer and not self.breakpoints):
                message = f"Unknown parameter: '{where}{name}'."  # recalled
                raise Refusal(message, param=where + name, code="unknown_parameter")

    def use_cache(self, reading):
        if not self.breakpoints:
            return super().use_cache(reading)
        options = reading.body.get("prompt_cache_options") or {}
        pieces = reading.prompt.pieces
        marked = [piece for piece in pieces if piece.mark]
        lookups, writes = marked[:2] + marked[-50:], marked[-4:]
        if options.get("mode") != "explicit":
            instructions, endings = _eligible(pieces)
            lookups += instructions + endings[-21:]
            writes = marked[-3:] + (instructions + endings)[-1:]
        ttls = [(piece.mark or {}).get("ttl", options.get("ttl")) for piece in writes]
        writes = [(piece, ttl == "12h") for piece, ttl in zip(writes, ttls, strict=True)]
        return self.cache.use(lookups, writes, self.clock())


def _eligible(pieces):
    """The end of the opening instructions; the ends of user messages and of runs of results."""
    opening = next((n for n, p in enumerate(pieces) if p.kind not in INSTRUCTIONS), len(pieces))
    endings = [
        piece
        for piece, after in zip(pieces, [*pieces[1:], None], strict=False)
        if piece.kind in ("user", "tool")
        and not (after and after.kind == piece.kind and (piece.kind == "tool" or not after.opens))
    ]
    return pieces[:opening][-1:], endings
