"""The same results as `json` and `bytes` give, by short calls between which other threads run.

One call on a 30 MB string holds the interpreter for tenths of a second, in whichever thread.
"""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

SLICE = 2**18
LONG_STRING = 256  # bytes; shorter ones are left to the parser

# Part of a JSON string, of half a megabyte at most. It ends inside no character, escape or pair.
_PIECE = re.compile(
    rb'(?:[^"\\]{1,2048}[\x80-\xbf]{0,3}'
    rb"|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.){1,256}"
)
_AFTER_A_VALUE = re.compile(rb'"(?![ \t\r\n]*:)')
_encoded = json.JSONEncoder(ensure_ascii=False).encode


def slices(raw: bytes, overlap: int = 0) -> Iterator[bytes]:
    return (raw[start : start + SLICE + overlap] for start in range(0, len(raw), SLICE))


def holds(raw: bytes, mark: bytes) -> bool:
    return any(mark in piece for piece in slices(raw, overlap=len(mark)))


def loads(raw: bytes) -> Any:
    """Long strings are read apart. Each leaves a NaN, for which the parser asks us in order."""
    if json.detect_encoding(raw) != "utf-8":
        return json.loads(raw)
    outline, strings, copied = [], [], 0
    for cuts in _long_strings(raw):
        outline.append(raw[copied : cuts[0] - 1])
        strings.append("".join([_unescaped(raw[start:end]) for start, end in pairwise(cuts)]))
        copied = cuts[-1] + 1
    outline.append(raw[copied:])
    strings.reverse()
    try:
        # The hook is Python, so other threads get a turn after each object.
        return json.loads(
            b" NaN ".join(outline),
            parse_constant=lambda _: strings.pop(),
            object_hook=lambda each: each,
        )
    except IndexError:  # it has a NaN or an Infinity of its own
        return json.loads(raw)


def dumps(value: Any) -> bytes:
    return b"".join([piece.encode(errors="backslashreplace") for piece in _written(value)])


def _long_strings(raw: bytes) -> Iterator[list[int]]:
    """For each that is no key: its start, the places where it may be cut, and its end."""
    at = 0
    while (quote := raw.find(b'"', at)) >= 0:
        cuts = [quote + 1]
        while piece := _PIECE.match(raw, cuts[-1]):
            cuts.append(piece.end())
        if cuts[-1] - quote > LONG_STRING and _AFTER_A_VALUE.match(raw, cuts[-1]):
            yield cuts
        at = cuts[-1] + 1


def _unescaped(piece: bytes) -> str:
    text: str = json.loads((b'"%s"' % piece).decode(errors="surrogatepass"))
    return text


def _written(value: Any) -> Iterator[str]:
    if isinstance(value, str) and len(value) > SLICE:
        yield '"'
        yield from (_encoded(value[at : at + SLICE])[1:-1] for at in range(0, len(value), SLICE))
        yield '"'
    elif isinstance(value, dict) and value and all(isinstance(key, str) for key in value):
        for place, (key, each) in enumerate(value.items()):
            yield f"{', ' if place else '{'}{_encoded(key)}: "
            yield from _written(each)
        yield "}"
    elif isinstance(value, list | tuple) and value:
        for place, each in enumerate(value):
            yield ", " if place else "["
            yield from _written(each)
        yield "]"
    else:
        yield _encoded(value)
