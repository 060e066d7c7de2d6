"""What the notebook hands to the rest of the proxy."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeVar

from senter_proxy.language.text import stems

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


@dataclass(frozen=True)
class Fact:
    id: int
    text: str
    kind: str
    origin: str
    time: float
    own: bool  # from the conversation at hand
    vector: bytes | None  # once it has been indexed
    derived: dict[Any, Any] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def stems(self) -> frozenset[str]:
        return stems(self.text)

    def once(self, work: Callable[["Fact"], T]) -> T:
        """A fact is kept between requests, and so is what `work` makes of it."""
        if work not in self.derived:
            self.derived[work] = work(self)
        made: T = self.derived[work]
        return made


@dataclass(frozen=True)
class Decided:
    what: str
    result: str
    time: float
    moment_id: int
    own: bool


@dataclass(frozen=True)
class Escalated:
    reason: str
    topics: list[str]
    response_summary: str
    moment_id: int
