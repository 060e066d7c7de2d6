"""A request's history as a chain of digests, by which the notebook knows it again."""

import hashlib
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

from senter_proxy.notebook.content.scope import is_apart
from senter_proxy.policy.schema import Notebook
from senter_proxy.turn import Message, Turn, once_per_message


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


@once_per_message
def content_hash(message: Message) -> str:
    """Leaves out what clients change between requests: their wrappers, and spacing in arguments."""
    calls = (call.id + call.name for call in message.tool_calls)
    return digest(message.role, message.words, *calls, *map(str, message.attachments))


def _chained(before: str, message: Message) -> str:
    return _digest_after(message, before)


@once_per_message
def _digest_after(message: Message, before: str) -> str:
    return digest(before, content_hash(message))


@dataclass(frozen=True)
class History:
    owner_key: str
    user: str
    has_id: bool
    apart: bool
    time: float
    messages: tuple[Message, ...]
    digests: tuple[str, ...]  # of each message with all before it
    follows_summary: bool = False  # the client has put one in the place of its start

    @classmethod
    def of(cls, turn: Turn, settings: Notebook) -> Self:
        apart = is_apart(settings, turn.inbound.exposed, turn.is_a_person)
        root = digest(turn.conversation_id or "", str(apart))
        return cls(
            owner_key=turn.owner_key,
            user=turn.user,
            has_id=turn.conversation_id is not None,
            apart=apart,
            time=round(turn.inbound.received_at, 3),
            messages=turn.spoken,
            digests=tuple(accumulate(turn.spoken, _chained, initial=root)),
            follows_summary=any(each.has_summary for each in turn.messages[:3]),
        )

    @property
    def root(self) -> str:
        return self.digests[0]

    @property
    def speaker(self) -> str | None:
        return next((said.speaker for said in reversed(self.messages) if said.role == "user"), None)

    def digest_at(self, index: int) -> str:
        """Of the history up to and including that message."""
        return self.digests[index + 1]

    def pair_at(self, index: int) -> str:
        return digest(self.root, *map(content_hash, self.messages[max(0, index - 1) : index + 1]))

    def followed_by(self, message: Message) -> "History":
        digests = (*self.digests, _chained(self.digests[-1], message))
        return replace(self, messages=(*self.messages, message), digests=digests)
