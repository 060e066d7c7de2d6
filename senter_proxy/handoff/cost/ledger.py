"""What one conversation carries from request to request."""

import asyncio
import contextlib
import time

from cachetools import LRUCache
from pydantic import BaseModel, ConfigDict, Field

from senter_proxy.failure import Unavailable
from senter_proxy.handoff.cost.prompt_cache import Marks
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.ledgers import LOOKBACK, Stored, load_ledger
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.turn import Json

REMEMBERED = 4096
# How long to wait for a ledger that another replica may still be writing: where the conversation
# is known, and where it may as well be one that no replica has seen.
LATE_S, PERHAPS_LATE_S = 0.2, 0.04
LOOK_AGAIN_S = 0.01


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Checkpoint(_Record):
    cut: int  # spoken messages before this one are replaced
    # The handoff's fields. A moment may name a message (`index`) in place of holding its text,
    # which then comes from each request: nothing unmasked is stored, and the bytes stay the same.
    fields: Json


class Note(_Record):
    """What one turn was given beside its question."""

    memory: Json = Field(default_factory=dict)  # from other conversations
    memory_tokens: int = 0
    retrieved: Json = Field(default_factory=dict)  # from what the checkpoint left out


class Ledger(_Record):
    time: float | None = None
    pause_s: float = 30.0  # the likely wait for the next request
    checkpoint: Checkpoint | None = None
    # By message. An agent's notes stay in place, or its whole tool loop would leave the cache.
    notes: dict[int, Note] = Field(default_factory=dict)
    credit: float = 0.0  # money saved so far against no proxy, memory apart
    unproxied_bill: float = 0.0
    requests: int = 0
    cached: Marks = Field(default_factory=dict)
    cached_without_proxy: Marks = Field(default_factory=dict)
    went_whole: bool = True  # the last request was not sent on the checkpoint
    last_need: int | None = None  # the last message that needed older history
    session: str | None = None  # of an upstream that keeps the history itself
    session_holds: int = 0  # spoken messages
    erasure: int = 0  # the owner's latest when this began; a later one makes it void


class Ledgers:
    """The latest ones are held here too, as the next request may come before the store has them."""

    def __init__(self, notebook: Notebook) -> None:
        self._notebook = notebook
        self._recent: LRUCache[tuple[bool, str, str], Ledger] = LRUCache(REMEMBERED)

    async def find(self, history: History, shadow: bool) -> Ledger:
        depth, own = self._held(history, shadow)
        stored = Stored(own.erasure if own else 0)
        with contextlib.suppress(Unavailable):
            stored = await self._stored(history, shadow, depth)
            if own and own.erasure < stored.erasure:  # it may hold what has been forgotten
                own, stored = None, await self._stored(history, shadow, 0)
        self._notebook.saw_erasure(stored.erasure)
        if stored.ledger:
            found = Ledger.model_validate_json(stored.ledger)
            is_newer = not own or (stored.depth, found.time or 0) > (depth, own.time or 0)
            if is_newer and found.erasure >= stored.erasure:
                return found
        return own if own and own.erasure >= stored.erasure else Ledger(erasure=stored.erasure)

    def keep(self, history: History, shadow: bool, ledger: Ledger) -> None:
        self._recent[shadow, history.owner_key, history.digests[-1]] = ledger
        if self._notebook.shared and not shadow:
            self._notebook.hand_on(history, ledger.model_dump_json())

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
        started, expected = time.monotonic(), _previous_request(history) * notebook.shared
        while True:
            stored = await notebook.store.read(load_ledger, history, held)
            known = max(held, stored.depth)
            patience = LATE_S if known else PERHAPS_LATE_S
            if known >= expected or time.monotonic() - started > patience:
                return stored
            await asyncio.sleep(LOOK_AGAIN_S)


def _previous_request(history: History) -> int:
    """How many messages came before the last reply."""
    said = history.messages
    depth = next((i for i in reversed(range(len(said))) if said[i].role == "assistant"), 0)
    while depth and said[depth - 1].role == "assistant":
        depth -= 1
    return depth
