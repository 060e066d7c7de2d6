"""The notebook's store, SQLite or PostgreSQL, and the transactions in which it is used."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, MetaData
from sqlalchemy.exc import DBAPIError

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.store import locks, schema
from senter_proxy.notebook.store.location import shown
from senter_proxy.notebook.store.prepared import driver
from senter_proxy.notebook.store.slices import Sliced, Steps, pause_after
from senter_proxy.notebook.store.sqlite import SqliteStore, interrupted_after

if TYPE_CHECKING:
    from senter_proxy.notebook.store.postgres import PostgresStore

THREADS = 4  # for reading; as many again for writing
ANSWER_WAIT_S = 2.0
JOB_WAIT_S = 120.0  # for the write lock
ON_LOOP_S = 0.005  # after which a read gives the event loop back, and starts again in a thread
# The classes of the DB-API that blame the statement, and not the store.
_REFUSALS = ("DataError", "IntegrityError")

P = ParamSpec("P")
T = TypeVar("T")
Work = TypeVar("Work", bound=Callable[..., Any])

_brief: set[Callable[..., Any]] = set()
_usually_brief: set[Callable[..., Any]] = set()


def brief(work: Work) -> Work:
    """Marks a read of a few indexed rows, which costs SQLite less than a change of thread."""
    _brief.add(work)
    return work


def usually_brief(work: Work) -> Work:
    """Marks a read that is as quick as that in a small notebook."""
    _usually_brief.add(work)
    return work


class Refused(Unavailable):
    """The store works, and would not take this."""


class Busy(Unavailable):
    """The store works, and another writer has had it for long."""


class Absent(Unavailable):
    """The database holds no notebook."""


class Database:
    def __init__(self, place: Path | str, may_create: bool = True, as_found: bool = False) -> None:
        """`place` is a SQLite file, or PostgreSQL's URL. `as_found` leaves its format alone."""
        self.name = shown(place)
        self.shared = not isinstance(place, Path)
        self._store = SqliteStore(place) if isinstance(place, Path) else _postgres(place)
        self._on_loop: Connection | None = None
        self._lost: str | None = None
        self._closed = threading.Event()
        # Not asyncio's own threads, which the relay needs to look up the upstream's name.
        self._readers = ThreadPoolExecutor(THREADS, "notebook-read")
        self._writers = ThreadPoolExecutor(THREADS, "notebook-write")
        self._watcher = ThreadPoolExecutor(1, "notebook-watch")
        self._jobs = ThreadPoolExecutor(THREADS, "notebook-job")
        try:
            if not as_found:
                self._bring_up_to_date(may_create or not self.shared)
        except BaseException:
            self.close()
            raise

    def ensure(self, tables: MetaData) -> None:
        """For tables that are not the notebook's."""
        with self._connection(None) as db:
            self._store.prepare(db)
        with self.writing() as db:
            tables.create_all(db)

    async def read(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        is_brief = work in _brief
        if (is_brief or work in _usually_brief) and not self.shared:
            with (
                suppress(Unavailable),
                self.at_once(writing=False) as db,
                nullcontext() if is_brief else interrupted_after(db, ON_LOOP_S),
            ):
                return work(db, *args, **named)
        # On a server, a brief read saves the two round trips of a transaction.
        begin = None if is_brief and self.shared else self._store.begin_reading
        return await self._in(self._readers, begin, lambda db: work(db, *args, **named))

    async def write(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        begin = self._store.begin_writing
        return await self._in(self._writers, begin, lambda db: work(db, *args, **named))

    async def write_out_of_turn(self, work: Callable[[Connection], T]) -> T:
        """In a shared store, without waiting for other writers. `work` takes its own locks."""
        begin = locks.begin if self.shared else self._store.begin_writing
        return await self._in(self._writers, begin, work)

    def in_slices(self, work: Callable[[Connection], bool]) -> None:
        """Calls `work`, each time in a transaction of its own, until it says that none remains.

        Other writers have their turn in between. It blocks: on the event loop, use `job`.
        """
        with self._connection(None) as db:
            while True:
                self._begin_patiently(db)
                began = time.monotonic()
                if not work(db):
                    return
                driver(db).commit()
                if self._closed.wait(pause_after(time.monotonic() - began)):
                    raise Unavailable(f"{self.name} was closed before the work was done")

    def in_steps(
        self, job: Callable[Concatenate[Connection, P], Steps[T]], *args: P.args, **named: P.kwargs
    ) -> T:
        """`in_slices`, for a job that is written as a generator."""
        sliced = Sliced(lambda db: job(db, *args, **named))
        self.in_slices(sliced)
        return sliced.result

    async def job(self, work: Callable[P, T], *args: P.args, **named: P.kwargs) -> T:
        """Blocking work that opens its own transactions, in a thread that no writer needs."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._jobs, lambda: work(*args, **named))

    def reading(self) -> AbstractContextManager[Connection]:
        return self._connection(self._store.begin_reading)

    def writing(self) -> AbstractContextManager[Connection]:
        return self._connection(self._store.begin_writing)

    @contextmanager
    def at_once(self, writing: bool) -> Iterator[Connection]:
        """A SQLite transaction on the event loop, which fails where it would have to wait.

        A thread gives up the GIL at every statement, and a busy loop is slow to hand it back.
        """
        assert isinstance(self._store, SqliteStore)
        try:
            db = self._on_loop = self._on_loop or self._store.impatient_connection()
            (self._store.begin_writing if writing else self._store.begin_reading)(db)
            try:
                yield db
                driver(db).commit()
            finally:
                driver(db).rollback()
        except (DBAPIError, self._store.errors) as error:
            raise self._failure(error) from None

    async def flush(self) -> None:
        """Move to the file what `at_once` has left in the write-ahead log."""
        await self._in(self._writers, None, self._store.flush)

    async def clear_traces(self) -> None:
        await self.job(self.erase_traces)

    def erase_traces(self) -> None:
        """Of all that has been deleted so far. Raises `Unavailable` if some may remain."""
        with self._connection(None) as db:
            self._store.erase_traces(db, self.in_steps)

    def give_space_back(self) -> None:
        """Also erases traces."""
        with self._connection(None) as db:
            self._store.give_space_back(db, self.in_steps)

    def examine(self, db: Connection) -> str | None:
        """What is wrong with the store, though it opens."""
        return self._store.examine(db)

    async def watch(self) -> None:
        """Ask whether the server is there. Until it is again, all work on it fails at once."""

        def ask() -> None:
            with self._connection(None, even_if_lost=True) as db:
                driver(db).execute("SELECT 1")

        asking = asyncio.get_running_loop().run_in_executor(self._watcher, ask)
        try:
            await asyncio.wait_for(asking, ANSWER_WAIT_S)
        except (Unavailable, TimeoutError) as error:
            self._lost = str(error) or f"{self.name} does not answer"
            self._store.hang_up()
            raise Unavailable(self._lost) from None
        self._lost = None

    def close(self) -> None:
        self._closed.set()
        for threads in (self._readers, self._writers, self._watcher, self._jobs):
            threads.shutdown(wait=False, cancel_futures=True)
        if self._on_loop:
            self._on_loop.close()
            self._on_loop = None
        self._store.hang_up()

    async def _in(
        self,
        threads: ThreadPoolExecutor,
        begin: Callable[[Connection], None] | None,
        work: Callable[[Connection], T],
    ) -> T:
        def run() -> T:
            with self._connection(begin) as db:
                return work(db)

        if self._lost:
            raise Unavailable(self._lost)
        return await asyncio.get_running_loop().run_in_executor(threads, run)

    @contextmanager
    def _connection(
        self, begin: Callable[[Connection], None] | None, even_if_lost: bool = False
    ) -> Iterator[Connection]:
        if self._lost and not even_if_lost:
            raise Unavailable(self._lost)
        try:
            with self._store.engine.connect() as db:
                connection = driver(db)
                try:
                    if begin:
                        begin(db)
                    yield db
                    connection.commit()
                finally:
                    if getattr(connection, "broken", False):
                        db.invalidate()
                        self._store.engine.dispose()  # a restart has broken the idle ones too
        except (DBAPIError, self._store.errors) as error:
            raise self._failure(error) from None

    def _begin_patiently(self, db: Connection) -> None:
        until = time.monotonic() + JOB_WAIT_S
        while True:
            try:
                return self._store.begin_writing(db)
            except self._store.errors as error:
                is_over = self._closed.is_set() or time.monotonic() > until
                if is_over or not self._store.is_busy(error):
                    raise
                driver(db).rollback()

    def _failure(self, error: BaseException) -> Unavailable:
        cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
        refused = any(kind.__name__ in _REFUSALS for kind in type(cause).__mro__)
        kind = Refused if refused else Busy if self._store.is_busy(cause) else Unavailable
        return kind(f"{self.name}: {self._store.explain(cause)}")

    def _bring_up_to_date(self, may_create: bool) -> None:
        with self.reading() as db:
            revision = schema.revision_of(db, self.name)
        if revision is None and not may_create:
            raise Absent(f"there is no notebook in {self.name} yet")
        if revision != schema.REVISION:
            with self._connection(None) as db:
                self._store.prepare(db)
            with self.writing() as db:
                # Read again under the lock, as another process may have started with this one.
                schema.bring_up_to_date(db, schema.revision_of(db, self.name))
        with self.reading() as db:
            self.identity = schema.identity_of(db)


def _postgres(url: str) -> "PostgresStore":
    try:
        from senter_proxy.notebook.store.postgres import PostgresStore
    except ImportError:
        raise Unavailable(
            "notebook.database_url needs psycopg; install senter-proxy with the extra [postgres]"
        ) from None
    return PostgresStore(url)
