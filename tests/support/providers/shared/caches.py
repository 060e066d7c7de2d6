"""The two kinds of prompt cache. Both hold prompts only, never what the model generated."""

import bisect
from typing import NamedTuple

from . import tokens


class Use(NamedTuple):
    cached: int = 0
    written: int = 0
    written_long: int = 0


class PrefixCache:
    """Holds every prefix for nothing, and matches into the middle of a message."""

    def __init__(self, minimum, step, lifetime):
        self.minimum, self.step, self.lifetime = minimum, step, lifetime
        self._after = {}  # a prefix's digest -> the pieces seen next, and when they expire

    def use(self, prompt, now):
        shared, matching = 0, True
        for piece in prompt.pieces:
            known = self._after.setdefault(piece.before, {})
            if matching and known.get(piece.digest, (None, now))[1] > now:
                shared = piece.end
            elif matching:
                matching = False
                rivals = (
                    rival.text
                    for rival, expires in known.values()
                    if expires > now and rival.kind == piece.kind
                )
                length = max((_common(piece.text, text) for text in rivals), default=0)
                shared = min(shared + tokens.count(piece.text[:length], prompt.factor), piece.end)
            known[piece.digest] = (piece, now + self.lifetime)
        shared -= shared % self.step
        return Use(cached=shared if shared >= self.minimum else 0)


def _common(one, other):
    lengths = range(1, min(len(one), len(other)) + 1)
    return bisect.bisect_left(lengths, True, key=lambda length: one[:length] != other[:length])


class BreakpointCache:
    """Holds a prefix only where a request paid to write it.

    With `long_renews`, a hit restarts a long entry's whole lifetime (Anthropic). Without, a hit
    assures only the short one, and a long write over a short entry is paid anew (OpenAI).
    """

    def __init__(self, minimum, short, long, long_renews):
        self.minimum, self.long_renews = minimum, long_renews
        self._lifetimes = {False: short, True: long}
        self._entries = {}  # a prefix's digest -> (when it expires, whether it is long)

    def use(self, lookups, writes, now):
        """`lookups` are pieces. `writes` are (piece, whether for the long lifetime)."""
        writes = [(piece, long) for piece, long in writes if piece.end >= self.minimum]
        long_end = max((piece.end for piece, long in writes if long), default=0)
        hits = [piece for piece in lookups if self._readable(piece, long_end, now)]
        hit = max(hits, key=lambda piece: piece.end, default=None)
        cached = hit.end if hit else 0
        if hit:
            self._hold(hit, now, long=False)
        for piece, _ in writes:
            # Not confirmed: that a mark inside the part that was read is held, and for nothing.
            self._hold(piece, now, long=cached < piece.end <= long_end)
        end = max((piece.end for piece, _ in writes), default=0)
        return Use(cached, max(0, end - cached), max(0, long_end - cached))

    def _readable(self, piece, long_end, now):
        expires, long = self._entries.get(piece.digest, (now, False))
        return expires > now and (long or self.long_renews or piece.end > long_end)

    def _hold(self, piece, now, long):
        expires, was_long = self._entries.get(piece.digest, (now, False))
        was_long = was_long and expires > now
        lifetime = self._lifetimes[long or (was_long and self.long_renews)]
        self._entries[piece.digest] = (max(expires, now + lifetime), long or was_long)
