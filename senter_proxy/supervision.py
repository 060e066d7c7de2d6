"""Background tasks that cannot end unseen. Each failure is in the log and in /health."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import structlog

from senter_proxy.failure import describe

log = structlog.get_logger()

FIRST_PAUSE_S = 0.1
LONGEST_PAUSE_S = 30.0
HEALTHY_AFTER_S = 10.0

failures: Counter[str] = Counter()  # by task, since the process began
_troubled: dict[object, tuple[str, str, float]] = {}  # a task's name, its failure, and until when


def supervised(name: str, work: Callable[[], Awaitable[object]]) -> asyncio.Task[None]:
    """Runs `work` until it returns or is stopped. Whenever it raises, it is called again."""
    task = asyncio.create_task(_keep_running(name, work), name=name)
    task.add_done_callback(lambda _: _troubled.pop(task, None))
    return task


def reported(name: str, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """For work that is done once, and that nobody waits for."""

    def ended(task: asyncio.Task[None]) -> None:
        if not task.cancelled() and (error := task.exception()):
            failures[name] += 1
            log.error("a background task failed", task=name, cause=describe(error))

    task = asyncio.create_task(work, name=name)
    task.add_done_callback(ended)
    return task


async def stop(*tasks: asyncio.Task[None]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def problems() -> dict[str, str]:
    """The tasks that have failed, and have not run well for a while since."""
    now = time.monotonic()
    return {f"task {name}": cause for name, cause, until in _troubled.values() if now < until}


async def _keep_running(name: str, work: Callable[[], Awaitable[object]]) -> None:
    task, pause = asyncio.current_task(), 0.0
    assert task
    while True:
        began = time.monotonic()
        try:
            await work()
            return
        # A cancellation that nobody asked of this task has leaked from something it awaited.
        except (Exception, asyncio.CancelledError) as error:
            if task.cancelling():
                raise
            cause = describe(error)
        was_healthy = time.monotonic() - began > HEALTHY_AFTER_S
        pause = (
            FIRST_PAUSE_S if was_healthy else min(max(FIRST_PAUSE_S, 2 * pause), LONGEST_PAUSE_S)
        )
        failures[name] += 1
        _troubled[task] = (
            name,
            f"restarted after {cause}",
            time.monotonic() + pause + HEALTHY_AFTER_S,
        )
        log.error("a background task failed; restarting it", task=name, cause=cause, after_s=pause)
        await asyncio.sleep(pause)
