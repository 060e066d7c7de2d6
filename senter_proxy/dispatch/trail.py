"""Which upstream gave a conversation's earlier replies. Each reply is known again by a hash."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from cachetools import LRUCache
from pydantic import BaseModel, ConfigDict
from sqlalchemy import Connection, select

from senter_proxy.dispatch.store import DispatchStore
from senter_proxy.dispatch.tables import DAY, marks
from senter_proxy.failure import Unavailable
from senter_proxy.notebook.content.history import digest
from senter_proxy.notebook.store.database import brief
from senter_proxy.notebook.store.prepared import Prepared, among
from senter_proxy.turn import Message, Reply, Turn, once_per_message
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.formats import format_of

LOOKBACK = 128  # messages; older replies matter only for their reasoning
KEPT_S = 90 * DAY  # unless it is private
REMEMBERED = 20_000
ENDING = 200  # characters; clients strip reasoning from the start of a reply

_READ = Prepared(select(marks.c.key, marks.c.mark).where(among(marks.c.key, "keys")))


class Mark(BaseModel):
    """It is stored as JSON, so a new field needs a default."""

    model_config = ConfigDict(frozen=True)

    upstream: str
    meant: str  # another, where that one stood in for it
    model: str  # a hash of the client's name for it
    subject: str | None = None  # the rule that the conversation stays with
    is_private: bool = False
    private_rule: str | None = None


@dataclass(frozen=True)
class Trail:
    replies: dict[int, Mark] = field(default_factory=dict)  # by place among the spoken messages
    continued: Mark | None = None  # of the reply that the request names by its id
    session: Mark | None = None  # of the conversation's id, if that is private
    with_reasoning: tuple[int, ...] = ()
    is_whole: bool = True  # the store could be read

    @property
    def last(self) -> Mark | None:
        return self.continued or self.replies.get(max(self.replies, default=0))

    @property
    def private(self) -> list[Mark]:
        found = (self.session, *self.replies.values(), self.continued)
        return [mark for mark in found if mark and mark.is_private]

    @property
    def authors(self) -> set[str]:
        return {mark.upstream for mark in self.replies.values()}

    def foreign_to(self, upstream: str, presumed: str) -> frozenset[int]:
        """The messages that hold another upstream's reasoning. One with no mark is `presumed`'s."""
        authors = {at: mark.upstream for at, mark in self.replies.items()}
        return frozenset(at for at in self.with_reasoning if authors.get(at, presumed) != upstream)


class Trails:
    def __init__(self, store: DispatchStore) -> None:
        self._store = store
        self._recent: LRUCache[str, Mark] = LRUCache(REMEMBERED)

    async def find(self, turn: Turn, shadow: bool) -> Trail:
        salt, wire, start = (
            _salt(turn, shadow),
            format_of(turn.inbound),
            len(turn.spoken) - LOOKBACK,
        )
        keys, signed = {}, []
        for at, asked, reply in _replies(turn):
            if has_reasoning := _has_reasoning(reply, wire):
                signed.append(at)
            if has_reasoning or at >= start:
                keys[at] = _key_of(reply, salt, asked)
        continued = turn.continues and digest(salt, "reply", turn.continues)
        session = turn.conversation_id and digest(salt, "session", turn.conversation_id)
        found, is_whole = await self._marks([*keys.values(), *filter(None, (continued, session))])
        return Trail(
            replies={at: found[key] for at, key in keys.items() if key in found},
            continued=found.get(continued or ""),
            session=found.get(session or ""),
            with_reasoning=tuple(signed),
            is_whole=is_whole,
        )

    def keep(self, turn: Turn, reply: Reply | None, mark: Mark, shadow: bool) -> None:
        salt, keys = _salt(turn, shadow), []
        if reply and (reply.text or reply.tool_calls):
            keys.append(_key_of(reply.as_message(), salt, turn.words))
        if reply and reply.id and format_of(turn.inbound).is_stored(turn.body):
            keys.append(digest(salt, "reply", reply.id))
        if turn.conversation_id and mark.is_private:
            keys.append(digest(salt, "session", turn.conversation_id))
        until = None if mark.is_private else turn.inbound.received_at + KEPT_S
        for key in keys:
            if not ((known := self._recent.get(key)) and known.is_private):
                self._recent[key] = mark
                self._store.mark(key, mark.model_dump_json(), until)

    async def _marks(self, keys: list[str]) -> tuple[dict[str, Mark], bool]:
        found = {key: self._recent[key] for key in keys if key in self._recent}
        if missing := [key for key in keys if key not in found]:
            try:
                rows = await self._store.read(_stored, missing) or []
            except Unavailable:
                return found, False
            for key, mark in rows:
                found[key] = self._recent[key] = Mark.model_validate_json(mark)
        return found, True


@brief
def _stored(db: Connection, keys: list[str]) -> list[tuple[str, str]]:
    return _READ.all(db, keys=keys)


def _salt(turn: Turn, shadow: bool) -> str:
    return digest(turn.owner_key, str(shadow))


def _replies(turn: Turn) -> Iterator[tuple[int, str, Message]]:
    """Each with its place, and what the person had last said."""
    asked = ""
    for at, message in enumerate(turn.spoken):
        if message.role == "user":
            asked = message.words
        elif message.role == "assistant":
            yield at, asked, message


@once_per_message
def _key_of(reply: Message, salt: str, asked: str) -> str:
    """Of this exchange alone, so that it still holds once a client has dropped older ones."""
    calls = [call.id + call.name for call in reply.tool_calls]
    ending = "".join(reply.text.rpartition("</think>")[2].split())[-ENDING:]
    return digest(salt, asked, *(calls or [ending]))


@once_per_message
def _has_reasoning(reply: Message, wire: Format) -> bool:
    return wire.for_another_upstream(reply.items) != list(reply.items)
