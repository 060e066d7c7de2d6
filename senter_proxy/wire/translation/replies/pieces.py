"""A reply in no format: its pieces in order, and how it came out."""

import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field

from senter_proxy.turn import Json
from senter_proxy.wire.translation.losses import LeftOut


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Thought:
    text: str


@dataclass(frozen=True)
class Signature:
    """It closes the thoughts just before it, if there are any."""

    packed: str


@dataclass(frozen=True)
class Call:
    """Always whole: calls may arrive interleaved, and a custom tool's input comes inside JSON."""

    id: str
    name: str
    arguments: str
    namespace: str | None = None
    is_custom: bool = False


Piece = Text | Thought | Signature | Call


@dataclass(frozen=True)
class Usage:
    prompt: int = 0  # with those that were cached or written
    output: int = 0  # with reasoning
    cached: int | None = None  # None where the upstream does not say
    written: int = 0
    reasoning: int = 0


@dataclass
class Outcome:
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    created: int = field(default_factory=lambda: int(time.time()))
    model: str = ""
    finish: str | None = None  # stop, length or content_filter
    has_calls: bool = False
    usage: Usage | None = None

    @property
    def finish_reason(self) -> str:
        finish = self.finish or "stop"
        return "tool_calls" if finish == "stop" and self.has_calls else finish


class Reader(ABC):
    """Of an upstream's reply. It fills in `outcome` as it reads."""

    def __init__(self, left_out: LeftOut) -> None:
        self.outcome, self._left_out = Outcome(), left_out

    @abstractmethod
    def whole(self, body: Json) -> Iterable[Piece]: ...

    @abstractmethod
    def streamed(self, event: Json) -> Iterable[Piece]: ...

    def held(self) -> Iterable[Piece]:
        """What was not known to be whole until the end."""
        return ()


class Writer(ABC):
    """Of the client's reply: `opening`, `events` for each piece, and then `ending` or `whole`."""

    def __init__(self, request: Json, outcome: Outcome) -> None:
        self._request, self._outcome = request, outcome

    @abstractmethod
    def opening(self) -> list[Json]: ...

    @abstractmethod
    def events(self, piece: Piece) -> list[Json]: ...

    @abstractmethod
    def ending(self) -> list[Json]: ...

    @abstractmethod
    def whole(self) -> Json: ...

    @abstractmethod
    def failure(self, error: Json) -> list[Json]: ...
