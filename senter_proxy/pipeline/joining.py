"""Joining the owners that 0.1.0 made of one person's sessions.

It took a whole field for the user, where a profile now names a part of it. Only hashes of keys are
stored, so this waits for a request, whose key shows which of those owners are the caller's.
"""

import asyncio
from collections.abc import Collection
from functools import partial

import structlog
from cachetools import LRUCache

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.content import owners
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.policy.loading import Settings
from senter_proxy.supervision import reported, stop
from senter_proxy.turn import Turn
from senter_proxy.wire.asker import asker_of, usual_user, with_usual_user
from senter_proxy.wire.credentials import credential_in, owner_key

log = structlog.get_logger()

PATIENCE_S = 2.0
REMEMBERED = 4096


class Joining:
    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._done: LRUCache[int, bool] = LRUCache(REMEMBERED)
        self._running: dict[int, asyncio.Task[None]] = {}

    async def joined(self, turn: Turn, settings: Settings) -> None:
        """Raises TimeoutError while it goes on, as half a notebook might give an old answer."""
        whole = usual_user(turn.inbound.format, turn.body)
        if not (turn.user and whole.startswith("{") and turn.user in whole and turn.user != whole):
            return
        which = hash((turn.owner_key, whole[owners.LONGEST_USER :]))
        if which in self._done:
            return
        if which not in self._running:
            self._running[which] = reported("joining owners", self._join(which, turn, settings))
        async with asyncio.timeout(PATIENCE_S):
            await asyncio.wait([self._running[which]])

    async def close(self) -> None:
        await stop(*self._running.values())

    async def _join(self, which: int, turn: Turn, settings: Settings) -> None:
        """One owner in each transaction. What a failure leaves, the next request takes up."""
        notebook, is_theirs = self._notebook, partial(_is_theirs, turn, settings)
        try:
            await notebook.opening()
            split = await notebook.store.read(owners.with_user_holding, turn.user, is_theirs)
            for owner_id in split:
                whose = (turn.owner_key, turn.user, round(turn.inbound.received_at, 3))
                await notebook.store.write(owners.join_owner, owner_id, *whose)
            if split:
                await notebook.notice_changes()
                log.info("joined the owners of one person's sessions", owners=len(split))
            self._done[which] = True
        except Unavailable:
            return  # /health names the store's fault
        finally:
            del self._running[which]


def _is_theirs(turn: Turn, settings: Settings, stored: str, keys: Collection[str]) -> bool:
    inbound, longest = turn.inbound, owners.LONGEST_USER
    # A long user was stored without its end, which is the same from session to session.
    ending = usual_user(inbound.format, turn.body)[longest:] if len(stored) == longest else ""
    for user in {stored, stored + ending}:
        then = asker_of(inbound, with_usual_user(inbound.format, user), settings)
        if then.owner_key != turn.owner_key:
            continue
        if then.stands_on and all(then.stands_on):  # its token is gone, but the account is known
            return all(each in stored for each in then.stands_on)
        if owner_key(credential_in(inbound.headers), user) in keys:
            return True
    return False
