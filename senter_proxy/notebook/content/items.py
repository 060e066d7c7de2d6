"""What the notebook hands to the rest of the proxy."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Self, TypeVar

from senter_proxy.language.tags import PROFILE_TOPICS
from senter_proxy.language.text import normalise, stems

T = TypeVar("T")


class Origin(StrEnum):
    """Whose words a moment holds. Only the person's own are learned from, or quoted as theirs."""

    PERSON = "person"
    MATERIAL = "material"  # sent as the user, but input to an app, a role or a client's summary
    UPSTREAM = "upstream"
    LOCAL = "local"
    PLUGIN = "plugin"  # a result that was made or fetched here; unlike LOCAL, it can be found
    TOOL = "tool"
    WEEK = "week"
    MONTH = "month"


class Review(StrEnum):
    CONFIRMED = "confirmed"
    DOUBTED = "doubted"  # an earlier release learned it, and the tagger disagrees
    REJECTED = "rejected"


class Pin(StrEnum):
    PINNED = "pinned"
    UNPINNED = "unpinned"


def belongs_in_profile(topic: str | None, pin: str | None) -> bool:
    return pin == Pin.PINNED if pin else topic in PROFILE_TOPICS


@dataclass(frozen=True)
class Passage:
    """A moment, or one piece of a long one."""

    moment_id: int | None  # None until it is stored
    session_id: int | None
    position: int
    time: float
    role: str
    origin: str
    text: str
    multimodal_summary: str = ""
    message_index: int | None = None  # in the request, for a passage taken from one
    score: float = 0.0
    similarity: float = 0.0
    speaker: str | None = None
    start: int = 0  # in its moment


@dataclass(frozen=True, kw_only=True)
class Said:
    """Something that the person has said of themselves."""

    text: str
    time: float
    topic: str | None = None  # until the tagger has read it
    is_change: bool = False
    vector: bytes | None = None
    moment_id: int | None = None
    session_id: int | None = None
    speaker: str | None = None
    start: int = 0  # in its moment
    follows: int | None = None  # the person's message before that
    is_quotable: bool = True
    message_length: int = 0
    derived: dict[Any, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.text)

    @cached_property
    def wording(self) -> str:
        return normalise(self.text)

    @property
    def order(self) -> tuple[float, int, int]:
        """A history that is first seen whole has one time for all its messages."""
        return self.time, self.moment_id or 0, self.start

    def once(self, work: Callable[[Self], T]) -> T:
        """A fact is kept between requests, and so is what `work` makes of it."""
        if work not in self.derived:
            self.derived[work] = work(self)
        made: T = self.derived[work]
        return made


@dataclass(frozen=True, kw_only=True)
class Fact(Said):
    id: int
    kind: str
    origin: str
    own: bool = False  # from the conversation at hand
    asked: str | None = None
    pin: str | None = None

    @property
    def is_in_profile(self) -> bool:
        return belongs_in_profile(self.topic, self.pin)


@dataclass(frozen=True)
class Decided:
    what: str
    result: str
    time: float
    moment_id: int
    session_id: int
    own: bool


@dataclass(frozen=True)
class Escalated:
    reason: str
    topics: list[str]
    response_summary: str
    moment_id: int
