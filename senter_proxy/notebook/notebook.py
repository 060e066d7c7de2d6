"""The notebook as a request uses it. What goes on in the background is in `upkeep`."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

import structlog

from senter_proxy.failure import Unavailable
from senter_proxy.models.roster import Models
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.models.vectors import Vector
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.items import Passage
from senter_proxy.notebook.content.ledgers import save_ledger
from senter_proxy.notebook.content.sessions import Place, locate
from senter_proxy.notebook.search.finding import find
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.vector_index import VectorIndex
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.location import Location
from senter_proxy.notebook.upkeep import Upkeep
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.lanes import Pending
from senter_proxy.policy.home import Home
from senter_proxy.policy.schema import Policy
from senter_proxy.supervision import reported, stop

log = structlog.get_logger()

WRITE_WAIT_S = 0.2
READ_WAIT_S = 0.1
CLOSE_WAIT_S = 10.0  # for a store that takes nothing
USUAL_REQUEST = 20_000  # bytes
MOST_LEDGERS_WAITING = 256


class Notebook:
    def __init__(
        self, home: Home, models: Models, indexed: bool, clock: Callable[[], float], home_only: bool
    ) -> None:
        """Only one process may open the index. Without it, searches read the stored vectors."""
        self.location: Location | None = None  # fixed once the store is in use
        self.upkeep = Upkeep(home.path, models, indexed, clock)
        self.orders = self.upkeep.orders
        self._home, self._home_only, self._models = home, home_only, models
        self._handing_on: set[asyncio.Task[None]] = set()

    def follow(self, policy: Policy, may_create: bool) -> None:
        self.upkeep.follow(policy, may_create)
        wanted = self._wanted(policy)
        if self.location is None and (may_create or wanted.may_exist):
            self.location = wanted
            self.upkeep.start(wanted)
        elif self.location is not None and wanted != self.location:
            log.warning("notebook.database_url and chroma_url take effect at the next start")

    def may_exist(self, policy: Policy) -> bool:
        return self._wanted(policy).may_exist

    @property
    def problem(self) -> str | None:
        return self.upkeep.problems.first

    @property
    def shared(self) -> bool:
        return self.location is not None and self.location.database_url is not None

    @property
    def ready(self) -> bool:
        """Nothing is still loading. A part that failed to load is among the problems."""
        return self.upkeep.ready

    @property
    def store(self) -> Database:
        """Raises `Unavailable` where `database` is None."""
        return self.upkeep.store()

    @property
    def database(self) -> Database | None:
        return self.upkeep.database

    @property
    def index(self) -> VectorIndex | None:
        return self.upkeep.index

    async def opening(self) -> None:
        """Wait for the first attempt to open the store, if that is under way."""
        await self.upkeep.opening()

    async def settled(self) -> None:
        await self.opening()
        if self.index:
            await self.index.child.settled()

    async def backlog(self) -> int:
        return await self.upkeep.backlog()

    async def caught_up(self, vectors: bool = True, facts: bool = True) -> None:
        """For a replay, whose result must not depend on how far indexing has got."""
        await self._all_written()
        if facts:
            await self.upkeep.finish_learning()
        if vectors:
            await self.upkeep.finish_indexing()

    def note(
        self,
        owner_key: str,
        exchange: Callable[[], Awaitable[Exchange]],
        ledger: str | None,
        size: int = USUAL_REQUEST,
    ) -> None:
        """`exchange` is awaited just before it is written. `size` is its request's, in bytes."""
        # In a shared store the ledger has gone ahead, by `hand_on`.
        unsaved = None if self.shared else ledger
        self.upkeep.queue.add(Pending(owner_key, exchange, unsaved, size, self.upkeep.erasure))

    async def room(self, owner_key: str) -> None:
        """Wait while the store works, but is far behind with that owner's exchanges."""
        await self.upkeep.queue.room(owner_key)
        await self.upkeep.pacing.wait_for_turn(owner_key)

    def hand_on(self, history: History, ledger: str) -> None:
        """Store a ledger now, ahead of the queue: another replica may have the next request."""

        async def save() -> None:
            try:
                await self.store.write_out_of_turn(lambda db: save_ledger(db, history, ledger))
            except Unavailable as error:
                losses.count("ledger", str(error))

        losses = self.upkeep.queue.losses
        if len(self._handing_on) < MOST_LEDGERS_WAITING:
            self._handing_on.add(saving := reported("ledger", save()))
            saving.add_done_callback(self._handing_on.discard)
        else:
            losses.count("ledger", "too many are waiting for the store")

    async def notice_changes(self) -> None:
        await self.upkeep.notice_changes()

    def saw_erasure(self, erasure: int) -> None:
        self.upkeep.saw_erasure(erasure)

    async def written(self, owner_key: str | None = None) -> bool:
        """Wait briefly for what that owner said before now. A correction may be among it."""
        try:
            async with asyncio.timeout(WRITE_WAIT_S):
                return await self.upkeep.queue.drained(owner_key)
        except TimeoutError:
            return False

    async def understood(self, history: History, patience: float = READ_WAIT_S) -> bool:
        return await self.upkeep.understood(history.owner_key, patience)

    async def learned(self) -> None:
        """The same for all owners."""
        with contextlib.suppress(TimeoutError, Unavailable):
            async with asyncio.timeout(WRITE_WAIT_S):
                await self.upkeep.finish_learning()

    @property
    def models(self) -> Understanding:
        return self._models.understanding

    async def locate(self, history: History) -> Place:
        with contextlib.suppress(Unavailable):
            return await self.locate_surely(history)
        return Place(None, history.apart)

    async def locate_surely(self, history: History) -> Place:
        """Raises if the store fails, which `locate` does not tell from an unknown owner."""
        if self.database is None:
            return Place(None, history.apart)
        return await self.database.read(locate, history)

    async def embed(self, text: str) -> Vector:
        return await self._models.embed(text[:600])

    async def query(self, text: str, now: float) -> Query:
        try:
            return Query(text, now, await self.embed(text))
        except Unavailable:
            return Query(text, now)

    async def search(self, place: Place, query: Query) -> list[Passage]:
        return [] if place.owner_id is None else await find(self.store, self.index, place, query)

    async def close(self) -> None:
        """Writes what is waiting, for as long as the store makes headway."""
        queue = self.upkeep.queue
        if len(queue):
            log.info("writing what is waiting", exchanges=len(queue))
        writing = reported("last writes", self._all_written())
        await asyncio.wait([writing], timeout=CLOSE_WAIT_S)
        while not writing.done() and len(queue) and queue.stalled_s < CLOSE_WAIT_S:
            await asyncio.wait([writing], timeout=CLOSE_WAIT_S - queue.stalled_s)
        await stop(writing)
        await self.upkeep.close()

    async def _all_written(self) -> None:
        await self.upkeep.queue.drained()
        await self.orders.settled()
        await asyncio.gather(*self._handing_on)

    def _wanted(self, policy: Policy) -> Location:
        home = self._home
        return Location(home) if self._home_only else Location.of(home, policy.notebook)
