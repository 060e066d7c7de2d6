"""Bodies as JSON, through any content coding."""

import contextlib
import io
import json
from itertools import accumulate
from typing import Any

from pydantic_core import PydanticSerializationError, from_json, to_json

from senter_proxy.turn import Json
from senter_proxy.wire.large import piecewise

MOST_VALUES = 2_000_000  # counted by commas and brackets, also those in text
DEEPEST = 200
AT_ONCE = 2**21  # bytes; more are read and written piece by piece
_DEPTH_STEP = dict(zip(b"{[]}", (1, 1, -1, -1), strict=True))
_ALL_BUT_BRACKETS = bytes(set(range(256)) - set(_DEPTH_STEP))
# What reading JSON raises where it has another shape than was expected.
OTHER_SHAPE = (AttributeError, KeyError, TypeError, OverflowError)


class Unreadable(Exception):
    """A body that is not ours to understand. It is relayed as it came."""


class TooMuch(Unreadable):
    """Past a limit on what is read. Its message is the decision's reason."""


def decompress(raw: bytes, encoding: str | None, limit: int) -> bytes:
    if not encoding or encoding.lower() == "identity":
        return raw
    import urllib3  # few bodies are compressed, and start-up is quicker without it

    body = urllib3.HTTPResponse(
        io.BytesIO(raw), headers={"content-encoding": encoding}, preload_content=False
    )
    pieces, size = [], 0
    try:
        while size <= limit and (piece := body.read(piecewise.SLICE)):
            pieces.append(piece)
            size += len(piece)
    except urllib3.exceptions.HTTPError:
        raise Unreadable from None
    if size > limit:
        raise TooMuch("inflates-too-far")
    return b"".join(pieces)


def parse_object(text: bytes | str) -> Json:
    try:
        if isinstance(text, bytes) and len(text) > AT_ONCE:
            value = piecewise.loads(text)
        else:
            value = json.loads(text)
    except (ValueError, RecursionError):
        raise Unreadable from None
    if not isinstance(value, dict):
        raise Unreadable
    return value


def parse_request(body: bytes) -> Json:
    """Within limits that bound the time and memory spent on it, and let it be written again."""
    if len(body) > MOST_VALUES and _values_in(body) > MOST_VALUES:
        raise TooMuch("too-many-values")
    # This parser is twice as quick, and has the same limit on depth. What it refuses, such as half
    # a surrogate pair, may yet be JSON.
    with contextlib.suppress(ValueError):
        if len(body) <= AT_ONCE and type(quick := from_json(body, cache_strings="keys")) is dict:
            return quick
    value = parse_object(body)
    if (len(body) > AT_ONCE or _bracket_depth(body) > DEEPEST) and _is_too_deep(value):
        raise TooMuch("nested-too-deeply")
    return value


def _values_in(body: bytes) -> int:
    return sum(piece.count(sign) for piece in piecewise.slices(body) for sign in b"{[,")


def _bracket_depth(body: bytes) -> int:
    """Brackets in text count here too, so this only says where it is worth looking."""
    return max(accumulate(map(_DEPTH_STEP.__getitem__, body.translate(None, _ALL_BUT_BRACKETS))))


def _is_too_deep(value: Json) -> bool:
    level: list[Any] = [value]
    for _ in range(DEEPEST):
        inner = (each.values() if type(each) is dict else each for each in level)
        level = [child for each in inner for child in each if type(child) in (dict, list)]
    return bool(level)


def serialise(value: Any, about: int = 0) -> bytes:
    """`about`: the bytes that it may well come to."""
    if about > AT_ONCE:
        return piecewise.dumps(value)
    # backslashreplace gives half a surrogate pair back its JSON escape.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def serialise_request(body: Json, about: int) -> bytes:
    """With no spaces, by a writer that is several times as quick but refuses half a surrogate."""
    with contextlib.suppress(PydanticSerializationError):
        if about <= AT_ONCE:
            return to_json(body)
    return serialise(body, about)


def error_body(message: str, code: str, kind: str = "senter_proxy_error") -> Json:
    """In a shape that OpenAI's and Anthropic's SDKs both show to the person."""
    error = {"message": message, "type": kind, "param": None, "code": code}
    return {"type": "error", "error": error}
