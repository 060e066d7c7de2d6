"""What one conversation carries from request to request: our edits to it, and its account.

It is stored as JSON. A new field needs a default, so that earlier releases' ledgers still open.
"""

from collections.abc import Iterable, Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from senter_proxy.handoff.cost.prompt_cache import Held
from senter_proxy.notebook.content.ledgers import sources_in
from senter_proxy.notebook.content.sources import Source
from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.turn import Json

_NO_EDITS: Json = {
    "notes": {},
    "rounds": {},
    "masked": (),
    "pointed": (),
    "views": {},
    "folded": 0,
    "unsigned": 0,
    "has_tools": False,
    "went_whole": True,
}


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Checkpoint(_Record):
    cut: int  # spoken messages before this one are replaced
    # The handoff's fields. A moment may name messages in place of holding their text, which then
    # comes from each request: nothing unmasked is stored, and the bytes stay the same.
    fields: Json
    made_at: int = 0  # spoken messages; what was looked up before then is not sent with it

    @property
    def view(self) -> int:
        """Tells it from the conversation's other checkpoints, and from the whole history's 0."""
        return self.made_at or self.cut


class Note(_Record):
    """What one turn was given beside its question. It is sent again with every later request."""

    memory: Json = Field(default_factory=dict)  # from other conversations
    memory_tokens: int = 0
    retrieved: Json = Field(default_factory=dict)  # from what the checkpoint left out
    request: Json = Field(default_factory=dict)  # for a decision, and the subject that it names
    request_tokens: int = 0
    is_due: bool = False  # it is sent even with nothing in it but the question
    is_apart: bool = False  # the question follows it, since the reply's form was set
    is_brief: bool = False  # an earlier note has told the upstream what such a document is
    sources: tuple[Source, ...] = Field(default=(), exclude=True)  # the ledger keeps them

    @property
    def asks_decision(self) -> bool:
        return "expected_response" in self.request


class Ledger(_Record):
    checkpoint: Checkpoint | None = None
    went_whole: bool = True  # the last request was not sent on the checkpoint
    # Edits are anchored to spoken messages, by their place.
    notes: dict[int, Note] = Field(default_factory=dict)
    # Calls of our tools and their results, which came before that reply.
    rounds: dict[int, list[Json]] = Field(default_factory=dict)
    masked: tuple[int, ...] = ()  # messages whose long tool results are stubs
    pointed: tuple[int, ...] = ()  # messages whose tool results point to lines that they repeat
    folded: int = 0  # messages before this one stand in a note instead
    unsigned: int = 0  # messages before this one go without their signed reasoning
    # From each of these messages on, replies were written on that view, and are signed for it.
    views: dict[int, int] = Field(default_factory=dict)
    has_tools: bool = False  # of ours
    last_need: int | None = None  # the last message that needed older history
    session: str | None = None  # of an upstream that keeps the history itself
    session_holds: int = 0  # spoken messages
    plugin_answers: tuple[str, ...] = ()  # digests of the latest, by which they are known as ours
    answered: str = ""  # the digest of the history with its reply, if that was whole
    sources: tuple[Source, ...] = ()  # the notebook's items that the upstream has been told
    erasure: int = 0  # the owner's latest that has been found to spare this conversation

    upstream: str = MAIN  # that was last sent a request
    time: float | None = None
    pause_s: float = 30.0  # the likely wait for the next request
    credit: float = 0.0  # money saved so far against no proxy, memory and decisions apart
    unproxied_bill: float = 0.0
    requests: int = 0
    last_prompt: str = ""  # the digest of the client's last request
    pace: int = 0  # requests in a row that could have read a cache; below 0, that could not
    depth: int = 0  # spoken messages in the last request
    is_missed: bool = False  # a request has since gone upstream with no plan
    has_sent: bool = False
    unsent: int = 0  # messages that were answered here since the upstream last heard
    cached: Held = Field(default_factory=dict)
    cached_without_proxy: Held = Field(default_factory=dict)
    outline: Json = Field(default_factory=dict)  # of the last request sent, to explain a cache miss
    overruns: int = 0  # edited requests in a row that cost more than forecast and than no proxy
    is_stopped: bool = False  # its real bill ran ahead, so it gets no new edits
    refused_until: float = 0.0  # nor does it until then

    @model_validator(mode="before")
    @classmethod
    def _from_the_first_release(cls, stored: Json) -> Json:
        """It recorded no sources, nor that it offered tools with every checkpoint."""
        stored = stored | {"sources": sources_in(stored)}
        if "has_sent" in stored or not stored.get("cached"):
            return stored
        return stored | {"has_sent": True, "has_tools": not stored["went_whole"]}

    @property
    def sent_checkpoint(self) -> Checkpoint | None:
        return None if self.went_whole else self.checkpoint

    @property
    def has_edits(self) -> bool:
        edits = (self.sent_checkpoint, self.notes, self.folded, self.unsigned, self.has_tools)
        return any(edits) or bool(self.views or self.masked or self.pointed)

    @property
    def has_memory(self) -> bool:
        """Its edits may hold something from other conversations."""
        return bool(self.rounds) or any(note.memory for note in self.notes.values())

    def with_edits_of(self, other: "Ledger") -> Self:
        return self.model_copy(update={name: getattr(other, name) for name in _NO_EDITS})

    def having_told(self, sources: Iterable[Source]) -> Self:
        return self.model_copy(update={"sources": tuple(dict.fromkeys((*self.sources, *sources)))})

    def leads_to(self, digests: Sequence[str]) -> bool:
        """Whether that history goes on from our reply. Two that open alike differ from there on."""
        return len(digests) > self.depth + 1 and digests[self.depth + 1] == self.answered

    def for_history(self, digests: Sequence[str]) -> Self:
        """Without tool rounds that came before another reply than it has."""
        if self.depth not in self.rounds or self.leads_to(digests):
            return self
        rounds = {at: each for at, each in self.rounds.items() if at != self.depth}
        return self.model_copy(update={"rounds": rounds})

    def without_edits(self) -> Self:
        """Once the upstream has been sent the client's own request. The checkpoint may return."""
        if not self.has_edits:
            return self
        return self.model_copy(update=_NO_EDITS)

    def without_text(self, erasure: int) -> Self:
        """After forgetting, only the account is kept."""
        gone = {"checkpoint": None, "session": None, "plugin_answers": (), "erasure": erasure}
        return self.without_edits().model_copy(update=gone | {"sources": ()})
