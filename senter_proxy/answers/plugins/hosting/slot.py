"""One plugin as the proxy runs it: starting, serving, or resting after failures."""

import asyncio
import time
from typing import Any

import structlog

from senter_proxy.failure import Quotable, describe
from senter_proxy.plugin import Job, Plugin, Work
from senter_proxy.supervision import supervised

log = structlog.get_logger()

FAILURES_BEFORE_REST = 3
REST_S = 60.0


class Unanswered(Quotable):
    """The plugin gave no answer, so the turn is the upstream's."""

    def __init__(self, reason: str, cause: str) -> None:
        super().__init__(cause)
        self.reason = reason


class Slot:
    def __init__(self, plugin: Plugin[Any]) -> None:
        self.plugin = plugin
        self.problem: str | None = None
        self.tried = asyncio.Event()  # its first start has ended, well or badly
        self.failures, self.rests_until = 0, 0.0
        self._starting = supervised(f"starting {plugin.intent}", self._start)
        self._jobs: set[asyncio.Event] = set()  # each is set as its job ends

    @property
    def hindrance(self) -> str | None:
        if not self._starting.done():
            return "plugin-unavailable"
        return "plugin-resting" if time.monotonic() < self.rests_until else None

    async def run(self, job: Job, work: Work) -> str:
        seconds = self.plugin.settings.timeout_s
        self._jobs.add(ended := asyncio.Event())
        try:
            async with asyncio.timeout(seconds) as deadline:
                text = await job(work)
        except Exception as error:
            if not deadline.expired():
                raise self.failed("plugin-failed", describe(error)) from None
            cause = f"it took over {seconds:g} s; see plugins.{self.plugin.intent}.timeout_s"
            raise self.failed("plugin-timeout", cause) from None
        finally:
            self._jobs.remove(ended)
            ended.set()
        if not isinstance(text, str | None):
            raise self.failed("plugin-failed", f"its job gave {type(text).__name__}, not text")
        self.failures, self.problem = 0, None
        if not text:
            raise Unanswered("nothing-found", "it found nothing")
        return text

    def failed(self, reason: str, cause: str) -> Unanswered:
        self.failures, self.problem = self.failures + 1, cause
        rests = self.failures >= FAILURES_BEFORE_REST
        self.rests_until = time.monotonic() + REST_S * rests
        log.warning(f"the {self.plugin.intent} plugin failed", cause=cause, rests_s=REST_S * rests)
        return Unanswered(reason, cause)

    async def retire(self) -> None:
        """Close, once the jobs that began under its settings have ended."""
        await asyncio.gather(*(ended.wait() for ended in self._jobs))
        await self.close()

    async def close(self) -> None:
        self._starting.cancel()
        await asyncio.gather(self.plugin.close(), self._starting, return_exceptions=True)

    async def _start(self) -> None:
        while True:
            try:
                await self.plugin.start()
                self.problem = None
                return
            except Exception as error:
                if self.problem is None:
                    log.warning(
                        f"the {self.plugin.intent} plugin is unavailable", cause=describe(error)
                    )
                self.problem = describe(error)
                await asyncio.gather(self.plugin.close(), return_exceptions=True)
            finally:
                self.tried.set()
            await asyncio.sleep(REST_S / 4)
