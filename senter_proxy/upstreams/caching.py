"""How a provider's prompt cache works, as far as its docs and its replies tell.

Sources: platform.claude.com/docs/en/build-with-claude/prompt-caching,
developers.openai.com/api/docs/guides/prompt-caching and ai.google.dev/gemini-api/docs/caching.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

LARGEST_MINIMUM = 4096  # tokens; every provider that caches at all caches a prefix this long
WRITE_PREMIUM, LONG_WRITE_PREMIUM = 1.25, 2.0
LONG_LIFETIME_S = 3600.0


class Writes(Enum):
    EVERYWHERE = auto()  # any prefix that was sent can be read back
    AT_THE_END = auto()  # only where an earlier request ended
    AT_MARKS = auto()  # only where the client put a `cache_control` mark


@dataclass(frozen=True)
class Caching:
    writes: Writes = Writes.EVERYWHERE
    smallest: int = 1024  # tokens
    seconds: float = 300.0  # how long it keeps a prefix, as a rule
    assured_s: float = 300.0  # and at the least
    read_share: float | None = None  # of the input price, for a model with no listed price

    @property
    def lookback(self) -> int | None:
        """How many blocks before a write an earlier one is looked for."""
        # OpenAI counts 20 of the user's and tools' messages, and a reply stands between each two.
        return {Writes.AT_MARKS: 20, Writes.AT_THE_END: 40}.get(self.writes)


_BY_MODEL = (
    (r"(fable|mythos)-5", Caching(Writes.AT_MARKS, 512, read_share=0.025)),
    (r"(opus|sonnet)-5[-.][5-9]", Caching(Writes.AT_MARKS, 512, read_share=0.05)),
    (r"opus-5|haiku-5", Caching(Writes.AT_MARKS, 512)),
    (r"opus-4[-.]7", Caching(Writes.AT_MARKS, 2048)),
    (r"opus-4[-.][56]|haiku-4", Caching(Writes.AT_MARKS, 4096)),
    (r"claude", Caching(Writes.AT_MARKS)),
    (r"gemini", Caching(smallest=4096)),
    (r"gpt-(5\.[6-9]|[6-9])", Caching(Writes.AT_THE_END, seconds=1800, assured_s=1800)),
    (r"gpt-(4\.1|5)", Caching(seconds=1800)),
)


@lru_cache(maxsize=256)
def documented_for(model: str) -> Caching:
    known = (caching for name, caching in _BY_MODEL if re.search(name, model, re.IGNORECASE))
    return next(known, Caching())
