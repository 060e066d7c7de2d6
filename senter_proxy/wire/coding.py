"""Bodies as JSON, through any content coding."""

import io
import json
from typing import Any

import urllib3

from senter_proxy.turn import Json


class Unreadable(Exception):
    """A body that is not ours to understand. It is relayed as it came."""


def decompress(raw: bytes, encoding: str | None, limit: int) -> bytes:
    if not encoding or encoding.lower() == "identity":
        return raw
    body = urllib3.HTTPResponse(
        io.BytesIO(raw), headers={"content-encoding": encoding}, preload_content=False
    )
    try:
        plain = body.read(limit + 1)
    except urllib3.exceptions.HTTPError:
        raise Unreadable from None
    if len(plain) > limit:
        raise Unreadable
    return plain


def parse_object(text: bytes | str) -> Json:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise Unreadable from None
    if not isinstance(value, dict):
        raise Unreadable
    return value


def serialise(value: Any) -> bytes:
    # backslashreplace gives half a surrogate pair back its JSON escape.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def error_body(message: str, code: str, kind: str = "senter_proxy_error") -> Json:
    """An error in OpenAI's shape, which SDKs show to the person."""
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}
