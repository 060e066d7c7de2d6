"""A request's history as a chain of digests, by which the notebook knows it again."""

import hashlib
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Self

from senter_proxy.policy.schema import Notebook
from senter_proxy.turn import Message, Turn


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def content_hash(message: Message) -> str:
    """Leaves out what clients change between requests: their wrappers, and spacing in arguments."""
    calls = (call.id + call.name for call in message.tool_calls)
    return digest(message.role, message.words, *calls, *map(str, message.attachments))


@dataclass(frozen=True)
class History:
    owner_key: str
    user: str
    has_id: bool
    apart: bool
    time: float
    messages: tuple[Message, ...]
    hashes: tuple[str, ...]  # of each message alone
    digests: tuple[str, ...]  # of each message with all before it

    @classmethod
    def of(cls, turn: Turn, settings: Notebook) -> Self:
        hashes = tuple(map(content_hash, turn.spoken))
        strangers = settings.scope == "auto" and turn.inbound.exposed and not turn.user
        apart = strangers or settings.scope == "conversation"
        root = digest(turn.conversation_id or "", str(apart))
        return cls(
            owner_key=turn.owner_key,
            user=turn.user,
            has_id=turn.conversation_id is not None,
            apart=apart,
            time=round(turn.inbound.received_at, 3),
            messages=turn.spoken,
            hashes=hashes,
            digests=tuple(accumulate(hashes, digest, initial=root)),
        )

    @property
    def root(self) -> str:
        return self.digests[0]

    def digest_at(self, index: int) -> str:
        """Of the history up to and including that message."""
        return self.digests[index + 1]

    def pair_at(self, index: int) -> str:
        return digest(self.root, *self.hashes[max(0, index - 1) : index + 1])

    def followed_by(self, message: Message) -> "History":
        own = content_hash(message)
        return replace(
            self,
            messages=(*self.messages, message),
            hashes=(*self.hashes, own),
            digests=(*self.digests, digest(self.digests[-1], own)),
        )
