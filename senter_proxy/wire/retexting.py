"""Putting other text into an upstream's stream, while all else in it stays."""

from abc import ABC, abstractmethod

from senter_proxy.turn import Json, Turn


class Retexter(ABC):
    """Takes the stream's events, and holds them until the caller has text to show."""

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._before: list[Json] = []  # the text began
        self._after: list[Json] = []
        self._like: Json | None = None  # the first event with text

    def take(self, event: Json) -> str:
        """Returns the event's text."""
        text, rest = self._parted(event)
        if rest is not None:
            (self._before if self._like is None else self._after).append(rest)
        if text and self._like is None:
            self._like = event
        return text

    def saying(self, text: str) -> list[Json]:
        before, self._before = self._before, []
        return [*before, self._delta(self._like, text)] if text and self._like else before

    def ending(self, whole_text: str) -> list[Json]:
        """What came after the text. `whole_text` is all that has been said."""
        return self._after

    @abstractmethod
    def _parted(self, event: Json) -> tuple[str, Json | None]:
        """Its text, and what is left of it if that matters."""

    @abstractmethod
    def _delta(self, like: Json, text: str) -> Json: ...
