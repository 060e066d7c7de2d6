"""One request and its reply, whatever wire format they came in."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

from propcache import cached_property

Json = dict[str, Any]
T = TypeVar("T")
Ts = TypeVarTuple("Ts")


@dataclass(frozen=True)
class Attachment:
    kind: str  # image, audio, file, or the client's own name for it
    size: int  # in bytes; 0 for a link
    part: Json  # as the client sent it; empty for a file that it pasted into the text

    def __str__(self) -> str:
        return f"{self.kind}, {max(1, round(self.size / 1024))} KB" if self.size else self.kind


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Message:
    role: str  # system, user, assistant or tool
    text: str
    words: str  # the text without what the client wrapped around it
    client_notes: str = ""  # what it wrapped around it
    attachments: tuple[Attachment, ...] = ()
    tool_calls: tuple[ToolCall, ...] = ()
    injected: bool = False  # made up by the client, to carry files or its own rules
    has_summary: bool = False  # the client's own, of the history that it has dropped
    speaker: str | None = None  # the message's `name`, which tells the people in a group apart
    # As the client sent it. Empty for a system prompt outside the list, and for history that
    # the upstream holds.
    items: tuple[Json, ...] = field(default=(), compare=False, repr=False)
    # What has been worked out from it. The same object comes back with its conversation's requests.
    derived: dict[object, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def is_spoken(self) -> bool:
        """Part of the conversation, as opposed to the client's set-up."""
        return self.role != "system" and not self.injected

    @property
    def as_record(self) -> str:
        """What was said or done, as text."""
        if not (self.tool_calls or self.attachments):
            return self.words
        calls = (f"[called {call.name}: {call.arguments}]" for call in self.tool_calls)
        has_files = any(not attachment.part for attachment in self.attachments)
        return "\n".join(filter(None, [self.text if has_files else self.words, *calls]))


def once_per_message(work: Callable[[Message, *Ts], T]) -> Callable[[Message, *Ts], T]:
    """Worked out again only if its other arguments have changed."""

    @wraps(work)
    def kept(message: Message, *given: *Ts) -> T:
        known: tuple[object, T] | None = message.derived.get(work)
        if known is None or known[0] != given:
            known = message.derived[work] = given, work(message, *given)
        return known[1]

    return kept


@dataclass(frozen=True)
class Inbound:
    """A request before it is read."""

    raw: bytes = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)  # names in lower case
    received_at: float
    exposed: bool = False  # the proxy listens beyond loopback
    own_url: str = ""  # the proxy's address, as this client reached it
    format: str = "chat"  # or responses, messages or ollama
    deployment: str = ""  # Azure names the model in the path
    parsed: Json | None = field(default=None, repr=False)  # where `raw` was made from this
    id: str = field(default_factory=lambda: secrets.token_hex(8))


@dataclass(frozen=True)
class Turn:
    inbound: Inbound
    as_sent: Json
    body: Json  # the same, unless it held ids of ours
    messages: tuple[Message, ...]
    model: str
    owner_key: str  # a hash of the credential and the user's name
    user: str
    is_a_person: bool  # the owner is known to be no app with many people behind it
    conversation_id: str | None
    stream: bool
    tools: tuple[Json, ...]
    tool_names: tuple[str, ...]
    max_tokens: int | None
    stops: tuple[str, ...]
    demand: str | None  # something asked of the reply that only the upstream can give
    continues: str | None  # the id of a response whose history the upstream holds
    partial: bool  # some of the history is out of our sight, or of a kind that we do not know
    holds_rules: bool  # the client keeps instructions in its history, which no summary may replace

    @cached_property
    def spoken(self) -> tuple[Message, ...]:
        return tuple(message for message in self.messages if message.is_spoken)

    @property
    def latest(self) -> Message:
        return self.spoken[-1]

    @cached_property
    def history(self) -> tuple[Message, ...]:
        return self.spoken[:-1]

    @cached_property
    def words(self) -> str:
        """What the person last said. In a tool loop, that is the request that began it."""
        return next((said.words for said in reversed(self.spoken) if said.role == "user"), "")

    @cached_property
    def instructions(self) -> str:
        return "\n".join(said.text for said in self.messages if said.role == "system" and said.text)


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str | None = "stop"  # None when it was cut off on the way
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    usage: Json | None = None
    id: str | None = None
    model: str | None = None

    def as_message(self) -> Message:
        return Message("assistant", self.text, self.text.strip(), tool_calls=self.tool_calls)
