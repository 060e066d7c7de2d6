"""Whether the proxy is too busy for work that can wait, which it does only through a burst."""

import asyncio
import time
from collections.abc import Callable

from senter_proxy.notebook.waiting import wait_at_most

WINDOW_S = 0.25
BUSY_RATE = 20  # exchanges a second
BUSY_SHARE = 0.25  # of one core
BURST_S = 8.0


class LoadMeter:
    def __init__(self, count_exchanges: Callable[[], int]) -> None:
        self._count = count_exchanges
        self._since = self._reading()
        self._quiet_at = time.monotonic()
        self._relaxed = asyncio.Event()

    def relax(self) -> None:
        """Somebody is waiting for the work."""
        self._relaxed.set()

    async def lull(self) -> None:
        self._relaxed.clear()
        while self._is_busy():
            await wait_at_most(self._relaxed, WINDOW_S)
            if self._relaxed.is_set():
                self._since = self._reading()

    def _is_busy(self) -> bool:
        now = self._reading()
        seconds, cpu, exchanges = (a - b for a, b in zip(now, self._since, strict=True))
        is_busy = exchanges > BUSY_RATE * max(seconds, WINDOW_S) and cpu > BUSY_SHARE * seconds
        if seconds >= WINDOW_S:
            self._since = now
            if exchanges < BUSY_RATE * seconds / 2:  # a dip in the load begins no new burst
                self._quiet_at = now[0]
        return is_busy and now[0] - self._quiet_at < BURST_S

    def _reading(self) -> tuple[float, float, float]:
        return time.monotonic(), time.process_time(), self._count()
