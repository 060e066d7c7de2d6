"""The admin API's way into the notebook. It works in every mode, `off` included."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.admin import NotebookAdmin
from senter_proxy.notebook.maintenance.browsing import Missing
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.notebook.store.location import Location
from senter_proxy.policy.access import ClientKey
from senter_proxy.policy.reload import LiveSettings

T = TypeVar("T")


class NotebookAccess:
    def __init__(self, live: LiveSettings, notebook: Notebook) -> None:
        self._live, self._notebook = live, notebook
        self._admin: NotebookAdmin | None = None
        self._opening = threading.Lock()
        # Its own, so that a store that hangs holds none of the threads that the relay needs.
        self._threads = ThreadPoolExecutor(4, "notebook-admin")

    async def read(self, work: Callable[[NotebookAdmin], T]) -> T:
        await self._notebook.written()
        await self._notebook.learned()
        location, keys = self._location(), self._live.current().policy.access.client_keys
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, lambda: work(self._opened(location, keys))
        )

    async def if_present(self, work: Callable[[NotebookAdmin], T]) -> T | None:
        try:
            return await self.read(work)
        except Missing:
            return None

    async def if_readable(self, work: Callable[[NotebookAdmin], T]) -> T | None:
        """For views that are of use without the notebook. /health says what is wrong with it."""
        try:
            return await self.if_present(work)
        except Unavailable:
            return None

    async def change(self, work: Callable[[NotebookAdmin], T]) -> T:
        done = await self.read(work)
        await self._notebook.notice_changes()
        return done

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._admin:
            self._admin.database.close()

    def _location(self) -> Location:
        settings = self._live.current().policy.notebook
        return self._notebook.location or Location.of(self._live.sources.home, settings)

    def _opened(self, location: Location, keys: Sequence[ClientKey]) -> NotebookAdmin:
        if self._notebook.database:
            return NotebookAdmin(self._notebook.database, keys)
        with self._opening:
            self._admin = self._admin or NotebookAdmin.at(location, may_create=False)
            return NotebookAdmin(self._admin.database, keys)
