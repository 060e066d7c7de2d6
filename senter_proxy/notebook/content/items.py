"""What the notebook hands to the rest of the proxy."""

from dataclasses import dataclass
from enum import StrEnum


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
