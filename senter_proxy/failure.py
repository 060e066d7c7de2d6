"""Describing a failure without quoting anyone."""

import traceback
from collections.abc import Mapping
from pathlib import Path


class Quotable(Exception):
    """Its message is ours, holds no conversation text, and may be logged."""


class Unavailable(Quotable):
    """A local part cannot serve now."""


class HttpError(Exception):
    """What the client is told when the proxy itself cannot serve a request."""

    def __init__(
        self, status: int, code: str, message: str, headers: Mapping[str, str] | None = None
    ) -> None:
        self.status, self.code, self.message, self.headers = status, code, message, headers or {}


class NotSent(HttpError):
    """The upstream has seen nothing of the request."""


class Unreachable(NotSent):
    """No connection could be made."""


class Exhausted(NotSent):
    """The proxy has no file left to open. That says nothing about any upstream."""


def describe(error: BaseException) -> str:
    """Type and place only: a library's message may repeat the text that it was given."""
    if isinstance(error, Quotable):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return type(error).__name__ + place
