"""A large model, which is fetched and loaded when it is needed, and unloaded when it is not."""

import asyncio
import contextlib
import time
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

import structlog

from senter_proxy.models.child import Child
from senter_proxy.models.understanding.recipes import converted_folder
from senter_proxy.supervision import stop, supervised

log = structlog.get_logger()

IDLE_S = 300.0
WAKING_S = 3.0
STALL_S = 20.0
_deadline: ContextVar[asyncio.Timeout | None] = ContextVar("deadline", default=None)


@contextlib.contextmanager
def pausing_for_models(deadline: asyncio.Timeout) -> Iterator[None]:
    """The time that a model takes to load does not count, or it would never be in time."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def child_for(name: str, worker: str, source: str) -> Child:
    worker = f"senter_proxy.models.understanding.workers:{worker}"
    return Child(
        f"{name} model" if name == "multilingual" else name, worker, name, source, stall_s=STALL_S
    )


class OnDemand:
    def __init__(self, name: str, worker: str, source: str) -> None:
        self._name, self._worker, self._source = name, worker, source
        self.child: Child | None = None
        self.waits_for_download = False
        self._used_at = 0.0
        self._keeper: asyncio.Task[None] | None = None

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
            self.child = child_for(self._name, self._worker, self._source)
            self._keeper = supervised(f"{self._name} unloader", self._unload_when_idle)
        return self.child

    async def call(self, method: str, *arguments: Any, background: bool = False) -> Any:
        child = self.wake()
        if not child.ready and not child.problem:
            if self.waits_for_download:
                await _uncounted(child, None)
            elif self.is_downloaded:
                await _uncounted(child, WAKING_S)
        return await child.call(method, *arguments, background=background)

    async def close(self) -> None:
        if self._keeper:
            await stop(self._keeper)
        if self.child:
            await self.child.close()

    async def _unload_when_idle(self) -> None:
        child = self.child
        assert child
        await child.settled()
        self._used_at = time.monotonic()  # a download may have taken longer than that
        while (left := self._used_at + IDLE_S - time.monotonic()) > 0:
            await asyncio.sleep(left)
        self.child = None
        await child.close()


async def _uncounted(child: Child, patience: float | None) -> None:
    deadline, clock = _deadline.get(), asyncio.get_running_loop().time
    left = (deadline.when() or 0) - clock() if deadline else 0
    if deadline:
        deadline.reschedule(None)
    try:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await child.settled()
    finally:
        if deadline:
            deadline.reschedule(clock() + left)
