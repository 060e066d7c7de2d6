"""A model of the provider's prompt cache: which prefixes it holds, and until when."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from senter_proxy.notebook.content.history import digest
from senter_proxy.turn import Message, once_per_message
from senter_proxy.upstreams.profiles import SMALLEST_CACHED

Marks = dict[str, float]  # a prefix's digest, and when it was last sent

MARKED_AT_END = 4  # the next request shares all but the last few messages, or only the opening


@dataclass(frozen=True)
class Prompt:
    """A request as the cache sees it: after each piece, a digest and a token count so far."""

    prefixes: tuple[tuple[str, int], ...]

    @classmethod
    def of(cls, pieces: Iterable[tuple[str, Message | None, int]]) -> Self:
        """Each piece is some text of ours, the message that goes with it, and their tokens."""
        prefixes, so_far, tokens = [], "", 0
        for text, message, count in pieces:
            so_far = _after(message, so_far, text) if message else digest(so_far, text)[:12]
            tokens += count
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
        extended = dict(self.prefixes)
        others = {mark: at for mark, at in marks.items() if at > since and mark not in extended}
        newest = sorted(others, key=others.__getitem__)[-60:]
        own = self.prefixes[:3] + self.prefixes[-MARKED_AT_END:]
        return {mark: others[mark] for mark in newest} | {prefix: now for prefix, _ in own}


@once_per_message
def _after(message: Message, before: str, text: str) -> str:
    return digest(before, text, message.text, str(message.tool_calls))[:12]
