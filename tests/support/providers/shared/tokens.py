"""A token count of the imitations' own: near to real, and owing nothing to the proxy's."""

import functools
import itertools
import re

_PIECE = re.compile(r"[ _.]?[A-Za-z][a-z]{0,9}| ?[!-/:-@\[-`{-~]{1,3}\n*|\d{1,3}|\s+| ?.", re.S)


@functools.lru_cache(maxsize=2**15)  # a history comes again with every request
def _pieces(text):
    return len(_PIECE.findall(text))


def count(text, factor=1.0):
    return round(_pieces(text) * factor)


def first(text, limit, factor=1.0):
    """As much of the text as fits in `limit` tokens."""
    pieces = itertools.islice(_PIECE.finditer(text), max(0, int(limit / factor)))
    return "".join(piece[0] for piece in pieces)


def slices(text, size=7):
    """A text as a stream delivers it, with no regard for words."""
    return [text[start : start + size] for start in range(0, len(text), size)]
