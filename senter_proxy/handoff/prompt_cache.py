"""A model of the provider's prompt cache: which prefixes it holds, and until when."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from senter_proxy.handoff.upstreams import SMALLEST_CACHED
from senter_proxy.notebook.history import digest

Marks = dict[str, float]  # a prefix's digest, and when it was last sent

MARKED_AT_END = 4  # the next request shares all but the last few messages, or only the opening


@dataclass(frozen=True)
class Prompt:
    """A request as the cache sees it: after each piece, a digest and a token count so far."""

    prefixes: tuple[tuple[str, int], ...]

    @classmethod
    def of(cls, pieces: Iterable[tuple[str, int]]) -> Self:
        prefixes, so_far, tokens = [], "", 0
        for identity, count in pieces:
            so_far, tokens = digest(so_far, identity)[:12], tokens + count
            prefixes.append((so_far, tokens))
        return cls(tuple(prefixes))

    @property
    def tokens(self) -> int:
        return self.prefixes[-1][1]

    def cached(self, marks: Marks, since: float) -> int:
        held = (n for prefix, n in reversed(self.prefixes) if marks.get(prefix, since) > since)
        tokens = next(held, 0)
        return tokens if tokens >= SMALLEST_CACHED else 0

    def sent(self, marks: Marks, now: float, since: float) -> Marks:
        """The marks once this has been sent. Those that it extends, or that have lapsed, go."""
        own = [prefix for prefix, _ in self.prefixes]
        extended = set(own)
        others = {mark: at for mark, at in marks.items() if at > since and mark not in extended}
        newest = sorted(others, key=others.__getitem__)[-60:]
        return {mark: others[mark] for mark in newest} | dict.fromkeys(
            own[:3] + own[-MARKED_AT_END:], now
        )
