"""Spacing out the requests of an owner who sends more than the models can ever read.

It bounds what waits to be indexed and learned from. A person, who reads each reply, never waits.
"""

from asyncio import sleep
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic

from cachetools import LRUCache
from sqlalchemy import BigInteger, Connection, bindparam, false, func, select

from senter_proxy.notebook.content.owners import find_owner
from senter_proxy.notebook.store.database import usually_brief
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import passages, unread

FAR_BEHIND = 20_000  # passages and messages of one owner's, which are a few minutes' work
WIDEST_GAP_S = 0.25  # between requests, at twice that
LONGEST_WAIT_S = 5.0
LOOK_EVERY = 100  # requests
MOST_OWNERS = 1024

_OWNER = bindparam("owner", type_=BigInteger)
# Not in WHERE, which might have all of the owner's passages read.
_UNINDEXED = Prepared(
    select(func.count().filter(passages.c.owner_id == _OWNER)).where(~passages.c.indexed)
)
_UNREAD = Prepared(
    select(func.count()).where(unread.c.owner_id == _OWNER, unread.c.is_foreign == false())
)


@dataclass
class _Pace:
    requests: int = 0
    gap_s: float = 0.0
    next_at: float = 0.0


class Pacing:
    def __init__(self, backlog_of: Callable[[str], Awaitable[int]]) -> None:
        self._backlog_of = backlog_of
        self._paces: LRUCache[str, _Pace] = LRUCache(MOST_OWNERS)

    async def wait_for_turn(self, owner_key: str) -> None:
        if (pace := self._paces.get(owner_key)) is None:
            pace = self._paces[owner_key] = _Pace()
        pace.requests += 1
        if pace.requests % LOOK_EVERY == 0:
            excess = await self._backlog_of(owner_key) / FAR_BEHIND - 1
            pace.gap_s = WIDEST_GAP_S * min(1.0, max(0.0, excess))
        if pace.gap_s:
            now = monotonic()
            wait_s = min(LONGEST_WAIT_S, max(0.0, pace.next_at - now))
            pace.next_at = now + wait_s + pace.gap_s
            await sleep(wait_s)


@usually_brief
def backlog_of(db: Connection, owner_key: str, indexing: bool, learning: bool) -> int:
    """Only of the work that is going on, since waiting would not lessen the rest."""
    owner_id = find_owner(db, owner_key) or 0
    counted = (query for query, is_on in ((_UNINDEXED, indexing), (_UNREAD, learning)) if is_on)
    return sum(query.scalar(db, owner=owner_id) for query in counted)
