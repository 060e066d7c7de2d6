"""How a stream's events are told apart in its bytes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from senter_proxy.turn import Json


class Frame(NamedTuple):
    raw: bytes
    data: str | None  # None for a comment or a keep-alive


class FrameReader(Protocol):
    def frames(self, chunk: bytes) -> list[Frame]:
        """Those that this chunk completes. Their raw bytes add up to the stream."""

    def rest(self) -> list[Frame]:
        """At the stream's end, a last one that was not closed."""


class Framing(ABC):
    content_type: str
    data_prefix: bytes  # of a line that holds JSON
    keep_alive: Frame

    @abstractmethod
    def reader(self) -> FrameReader: ...

    @abstractmethod
    def frame(self, data: Json) -> Frame: ...

    @abstractmethod
    def ends_with(self, stream: bytes | bytearray, kinds: Sequence[str]) -> bool:
        """Whether the last whole event so far is of one of those kinds."""
