"""What a format must offer for the proxy to run tools of its own, unseen by the client."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any, ClassVar, NamedTuple

from senter_proxy.language.text import well_formed
from senter_proxy.turn import Json, ToolCall
from senter_proxy.wire.coding import Unreadable, parse_object, serialise
from senter_proxy.wire.framing import Frame

Cleaner = Callable[[str], str]
Results = Sequence[tuple[ToolCall, str]]
_READABLE = ("text", "thinking", "summary")


class Round(NamedTuple):
    """The upstream's message with our calls, and their results, as items of a request."""

    sent: list[Json]
    stored: list[Json]  # without what is signed and holds a secret


def cleaned(value: Any, clean: Cleaner, is_text: bool = True) -> Any:
    """Readable strings are cleaned, and all are made fit to store."""
    if isinstance(value, dict):
        return {well_formed(k): cleaned(each, clean, k in _READABLE) for k, each in value.items()}
    if isinstance(value, list):
        return [cleaned(each, clean, is_text) for each in value]
    if isinstance(value, str):
        return clean(well_formed(value)) if is_text else well_formed(value)
    return value


def cleaned_arguments(arguments: str, clean: Cleaner) -> str:
    try:
        given = parse_object(arguments)
    except Unreadable:
        return clean(well_formed(arguments))
    new = {key: cleaned(each, clean) for key, each in given.items()}
    return well_formed(arguments) if new == given else serialise(new).decode()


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
        self.sums_prompts = True  # an agent takes the prompt's size for that of its context
        self._hidden = hidden

    def as_shown(self, reply: Json) -> Json:
        """A plain reply that has called none of them. The same object if nothing need change."""
        return reply

    def id_in(self, chunks: Sequence[Json]) -> str | None:
        """By which a later request may go on from that round."""
        return None

    def _counted(self, usages: Sequence[Json]) -> list[Json]:
        if self.sums_prompts:
            return list(usages)
        output = ("output", "completion")
        earlier = ({k: n for k, n in each.items() if k.startswith(output)} for each in usages[:-1])
        return [*earlier, *usages[-1:]]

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
    def round_of(self, chunks: Sequence[Json], results: Results, clean: Cleaner) -> Round:
        """What is not signed is cleaned now, so that it is the same when it is sent again."""
