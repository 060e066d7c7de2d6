"""Finding a conversation's ledger, in memory or in the notebook."""

import asyncio
import contextlib
import time
from typing import NamedTuple

from cachetools import LRUCache

from senter_proxy.failure import Unavailable
from senter_proxy.handoff.cost.ledger import Ledger
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.ledgers import LOOKBACK, Stored, is_overtaken, load_ledger
from senter_proxy.notebook.notebook import Notebook

REMEMBERED = 8192  # each is held under its request, and under that with its reply
# How long to wait for a ledger that another replica may still be writing: where the conversation
# is known, and where it may as well be one that no replica has seen.
LATE_S, PERHAPS_LATE_S = 0.2, 0.04
LOOK_AGAIN_S = 0.01


class Found(NamedTuple):
    ledger: Ledger
    missed: bool = False  # the request before this one left none, and so went as it came
    voided: bool = False  # its edits may hold what has been forgotten since


class Ledgers:
    """The latest ones are held here too, as the next request may come before the store has them."""

    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self.edited_at = 0.0  # when a ledger with edits was last kept
        self._recent: LRUCache[tuple[bool, str, str], Ledger] = LRUCache(REMEMBERED)

    async def find(self, history: History, shadow: bool) -> Found:
        depth, own = self._held(history, shadow)
        stored = Stored(own.erasure if own else 0)
        with contextlib.suppress(Unavailable):
            stored = await self._stored(history, shadow, depth)
        self._notebook.saw_erasure(stored.erasure)
        expected, checked = previous_request(history), {"erasure": stored.erasure}
        if alike := list(map(Ledger.model_validate_json, stored.ledgers)):
            found = next((each for each in alike if each.leads_to(history.digests)), alike[0])
            if not own or (stored.depth, found.time or 0) > (depth, own.time or 0):
                depth, own = stored.depth, found
        if own is None:
            return Found(Ledger(erasure=stored.erasure))
        missed = own.is_missed or depth < expected
        if own.erasure < stored.erasure and await self._is_void(own, history):
            return Found(own.without_text(stored.erasure), missed, voided=own.has_edits)
        return Found(own.for_history(history.digests).model_copy(update=checked), missed)

    def keep(self, history: History, shadow: bool, ledger: Ledger, private: bool) -> None:
        for key in filter(None, (history.digests[-1], ledger.answered)):
            self._recent[shadow, history.owner_key, key] = ledger
        if ledger.has_edits and not shadow:
            self.edited_at = history.time
        if self._notebook.shared and not (shadow or private):
            self._notebook.hand_on(history, ledger.model_dump_json())

    def drop_edits(self, history: History, unsigned: int, private: bool) -> None:
        """It went upstream as it came, less the signed reasoning of that many messages."""
        depth, own = self._held(history, shadow=False)
        if own is None or not own.has_edits:
            return
        changes = {"unsigned": unsigned, "is_missed": True, "answered": ""}
        ledger = own.without_edits().model_copy(update=changes)
        # Where it was found too, so that an edit of this turn does not bring them back.
        for each in (own.depth, depth):
            if each <= len(history.messages):
                self._recent[False, history.owner_key, history.digests[each]] = ledger
        latest = ledger.model_copy(update={"depth": len(history.messages)})
        self._recent[False, history.owner_key, history.digests[-1]] = latest
        self.edited_at = history.time
        if not private:
            self._notebook.hand_on(history, ledger.model_dump_json())

    async def _is_void(self, ledger: Ledger, history: History) -> bool:
        with contextlib.suppress(Unavailable):
            return await self._notebook.store.read(
                is_overtaken, history, ledger.sources, ledger.erasure
            )
        return True

    def _held(self, history: History, shadow: bool) -> tuple[int, Ledger | None]:
        end = len(history.messages)
        for depth in range(end, max(0, end - LOOKBACK), -1):
            if ledger := self._recent.get((shadow, history.owner_key, history.digests[depth])):
                return depth, ledger
        return 0, None

    async def _stored(self, history: History, shadow: bool, held: int) -> Stored:
        """`held` is the depth of the ledger in memory, which only another replica can better."""
        notebook, end = self._notebook, len(history.messages)
        if end > 1:
            await notebook.opening()  # just after a restart, the checkpoint is only there
        if shadow or end == 1 or (held and not notebook.shared):
            return await notebook.store.read(load_ledger, history, end + 1)
        started, expected = time.monotonic(), previous_request(history) * notebook.shared
        while True:
            stored = await notebook.store.read(load_ledger, history, held)
            known = max(held, stored.depth)
            patience = LATE_S if known else PERHAPS_LATE_S
            if known >= expected or time.monotonic() - started > patience:
                return stored
            await asyncio.sleep(LOOK_AGAIN_S)


def previous_request(history: History) -> int:
    """How many messages came before the last reply."""
    said = history.messages
    depth = next((i for i in reversed(range(len(said))) if said[i].role == "assistant"), 0)
    while depth and said[depth - 1].role == "assistant":
        depth -= 1
    return depth
