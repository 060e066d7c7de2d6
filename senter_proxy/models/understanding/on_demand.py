"""A model that is fetched and loaded when it is needed, and unloaded when it is not."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Iterator
from contextvars import ContextVar
from typing import Any

import structlog

from senter_proxy.models.child import Child
from senter_proxy.models.understanding.recipes import converted_folder
from senter_proxy.supervision import stop, supervised

log = structlog.get_logger()

WAKING_S = 3.0
STALL_S = 20.0
IN_HAND = 16
_deadline: ContextVar[asyncio.Timeout | None] = ContextVar("deadline", default=None)


@contextlib.contextmanager
def pausing_for_models(deadline: asyncio.Timeout) -> Iterator[None]:
    """The time that a model takes to load does not count, or it would never be in time."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


class OnDemand:
    def __init__(self, name: str, worker: str, source: str, idle_s: float | None) -> None:
        self._name, self._worker, self._source, self._idle_s = name, worker, source, idle_s
        self.child: Child | None = None
        self.waits_for_download = False
        self._has_loaded = False
        self._used_at = 0.0
        self._keeper: asyncio.Task[None] | None = None

    @property
    def ready(self) -> bool:
        """It is loaded, or was until it fell idle."""
        return bool(self.child and self.child.ready) or (self._has_loaded and not self.problem)

    async def settled(self) -> None:
        if self.child:
            await self.child.settled()

    @property
    def is_downloaded(self) -> bool:
        return converted_folder(self._name, self._source).exists()

    @property
    def problem(self) -> str | None:
        return self.child.problem if self.child else None

    @property
    def state(self) -> str:
        if self.child is None or self.child.ready:
            return "loaded" if self.child else "unloaded"
        return "failed" if self.problem else "loading" if self.is_downloaded else "downloading"

    def wake(self) -> Child:
        self._used_at = time.monotonic()
        if self.child is None:
            if not self.is_downloaded:
                log.info("downloading a model in the background", model=self._source)
            name = self._name
            label = f"{name} model" if name == "multilingual" else name
            worker = f"senter_proxy.models.understanding.workers:{self._worker}"
            self.child = Child(label, worker, name, self._source, stall_s=STALL_S, in_hand=IN_HAND)
            if self._idle_s:
                self._keeper = supervised(f"{name} unloader", self._unload_when_idle)
        return self.child

    async def call(self, method: str, *arguments: Any, background: bool = False) -> Any:
        child = self.wake()
        if not child.ready and not child.problem:
            if self.waits_for_download:
                await uncounted(child.settled(), None)
            elif self.is_downloaded:
                await uncounted(child.settled(), WAKING_S)
        return await child.call(method, *arguments, background=background)

    async def close(self) -> None:
        if self._keeper:
            await stop(self._keeper)
        if self.child:
            await self.child.close()

    async def _unload_when_idle(self) -> None:
        child = self.child
        assert child and self._idle_s
        await child.settled()
        self._used_at = time.monotonic()  # a download may have taken longer than that
        # One that has failed stays, so that it is tried again and its problem is still shown.
        while (left := self._used_at + self._idle_s - time.monotonic()) > 0 or not child.ready:
            await asyncio.sleep(left if left > 0 else self._idle_s)
        self.child, self._has_loaded = None, True
        await child.close()


async def uncounted(loading: Awaitable[None], patience: float | None) -> None:
    deadline, clock = _deadline.get(), asyncio.get_running_loop().time
    left = (deadline.when() or 0) - clock() if deadline else 0
    if deadline:
        deadline.reschedule(None)
    try:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await loading
    finally:
        if deadline:
            deadline.reschedule(clock() + left)
