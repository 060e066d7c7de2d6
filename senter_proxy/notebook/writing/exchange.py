"""One request and its reply, as they are handed to the notebook."""

from dataclasses import dataclass

from senter_proxy.language.statements import Statement
from senter_proxy.notebook.content.for_writer import Caller
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.sources import Source
from senter_proxy.turn import Message


@dataclass(frozen=True)
class Escalation:
    to: str
    reason: str
    handoff_bytes: int
    decision: str | None = None
    importance: float | None = None


@dataclass(frozen=True)
class Exchange:
    history: History
    reply: Message | None  # None unless it arrived whole
    intent: str
    answered_locally: bool = False
    by_plugin: bool = False
    firsthand: bool = True  # the user's messages are the person speaking for themselves
    escalation: Escalation | None = None
    facts: tuple[tuple[Statement, str], ...] = ()  # with their origins
    request_id: str = ""  # as in the decision log
    handoff: str = ""  # the documents that were sent
    sources: tuple[Source, ...] = ()  # what our answer quotes, or what the upstream has been told
    erasure: int = 0  # the owner's latest when its request began
    is_withdrawal: bool = False  # it has had something forgotten, and is itself not to be kept
    caller: Caller | None = None  # where `notebook.writer` is to read it

    @property
    def is_command(self) -> bool:
        """We have accounted for all of it, so the tagger need not read it."""
        return self.answered_locally and self.intent != "off-record"


@dataclass(frozen=True)
class Recorded:
    session_id: int
    new_moments: dict[int, Message]
    stopped_at: int = 0  # if more remains, how many of the history's messages are stored
