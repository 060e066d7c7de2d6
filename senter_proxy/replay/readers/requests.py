"""What every reader gives."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from senter_proxy.failure import Quotable
from senter_proxy.turn import Json

Count = Annotated[int, Field(ge=0, lt=2**53)]
NOT_TOKENS = "`usage` must hold whole numbers of tokens"


class Billed(BaseModel, frozen=True):
    """The provider's own count of one request, as an agent logged it."""

    prompt: Count  # with what was read from the cache and written to it
    cached: Count = 0
    output: Count = 0
    written: Count | None = None  # None: the log does not say
    written_for_an_hour: Count = 0

    @classmethod
    def of(cls, **counts: object) -> "Billed":
        try:
            return cls.model_validate({k: each for k, each in counts.items() if each is not None})
        except ValidationError:
            raise Quotable(NOT_TOKENS) from None


@dataclass(frozen=True)
class Request:
    session: str
    owner: str
    time: float
    body: Json
    reply: Json | None = None  # the recorded assistant message
    usage: Json | None = None
    headers: dict[str, str] = field(default_factory=dict)
    upstream: str | None = None
    failed: bool = False
    format: str = "chat"
    reply_id: str | None = None
    # Only for a request that was rebuilt from an agent's log:
    billed: Billed | None = None
    stretch: str | None = None  # its part of the session, which a compaction ends


@dataclass
class Reading:
    requests: list[Request] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    asides: list[Billed] = field(default_factory=list)  # calls that a log has no request for
