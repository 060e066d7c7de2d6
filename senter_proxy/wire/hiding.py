"""What a format must offer for the proxy to run tools of its own, unseen by the client."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar

from senter_proxy.turn import Json, ToolCall
from senter_proxy.wire.framing import Frame


class CallFilter(ABC):
    """Events pass as they came until a hidden tool is called. From then on each round's ending is
    held back, and only the last one's is given.

    A round's `chunks` are its stream's events, or its one plain reply.
    """

    no_more_calls: ClassVar[Json] = {}  # fields that forbid them, if the format has any
    chunks: list[Json]
    ended: bool

    def __init__(self, hidden: Collection[str]) -> None:
        self.altered = False
        self._hidden = hidden

    @abstractmethod
    def begin_round(self) -> None: ...

    @abstractmethod
    def passing(self, frame: Frame) -> list[Frame]: ...

    @abstractmethod
    def ending(self) -> list[Frame]: ...

    @abstractmethod
    def one_reply(self, rounds: Sequence[Json]) -> Json:
        """Of plain replies."""

    @abstractmethod
    def calls_in(self, chunks: Sequence[Json]) -> Sequence[ToolCall]:
        """Raises `Unreadable` if they are no reply."""

    @abstractmethod
    def message_in(self, chunks: Sequence[Json]) -> Json:
        """As a chat-completions request takes it."""

    def as_items(self, chat_items: list[Json]) -> list[Json]:
        return chat_items
