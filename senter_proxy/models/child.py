"""A supervised child process, so that native code can crash or hang without the relay.

The child builds one worker object and runs its methods, one at a time. A caller that gives up
leaves the call running; a call that stalls has the child killed and started again.
"""

import asyncio
import contextlib
import heapq
import itertools
import os
import pickle
import signal
import sys
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import structlog

from senter_proxy.failure import Unavailable, describe
from senter_proxy.models.child_main import FRAME_LENGTH, frame
from senter_proxy.supervision import stop, supervised

log = structlog.get_logger()

FIRST_RESTART_S = 0.2
FIRST_RELOAD_S = 30.0  # a worker that could not load, perhaps for want of a network
LONGEST_PAUSE_S = 600.0
HEALTHY_AFTER_S = 10.0
EXIT_WAIT_S = 5.0


@dataclass(order=True)
class _Call:
    background: bool
    number: int
    request: bytes = field(compare=False)
    result: asyncio.Future[Any] = field(compare=False)


class Child:
    def __init__(
        self, name: str, worker: str, *arguments: Any, stall_s: float, in_hand: int = 1
    ) -> None:
        """`worker` is `module:Class`, named as text so that only the child imports it.

        The child is given `in_hand` urgent calls at a time, so that quick ones need not each wait
        for a busy event loop to pass on the next. None of those can be withdrawn or overtaken.
        """
        self.name = name
        self.problem: str | None = None
        self.starts = 0
        self.pid: int | None = None
        self._setup = frame((worker, arguments))
        self._stall_s = stall_s
        self._in_hand = in_hand
        self._serving: tuple[asyncio.StreamWriter, asyncio.Timeout] | None = None
        self._settled = asyncio.Event()
        self._waiting: list[_Call] = []  # a heap
        self._given: deque[_Call] = deque()
        self._numbers = itertools.count()
        self._supervisor = supervised(name, self._supervise)

    @property
    def ready(self) -> bool:
        return self._serving is not None

    async def settled(self) -> None:
        """Wait until the first attempt to load has ended, well or badly."""
        await self._settled.wait()

    async def call(self, method: str, *arguments: Any, background: bool = False) -> Any:
        return await self.begin(method, *arguments, background=background)

    def begin(self, method: str, *arguments: Any, background: bool = False) -> asyncio.Future[Any]:
        if not self.ready:
            raise Unavailable(f"the {self.name} is not loaded")
        result = asyncio.get_running_loop().create_future()
        request = frame((method, arguments))
        heapq.heappush(self._waiting, _Call(background, next(self._numbers), request, result))
        self._give_calls()
        return result

    async def close(self) -> None:
        await stop(self._supervisor)

    async def _supervise(self) -> None:
        pause = 0.0
        while True:
            started = time.monotonic()
            try:
                problem, first_pause = await self._run_process(), FIRST_RESTART_S
            except (Unavailable, OSError) as error:
                problem, first_pause = str(error), FIRST_RELOAD_S
            except Exception as error:
                self.problem = describe(error)
                self._settled.set()
                raise
            else:
                if self.problem is None and time.monotonic() - started > HEALTHY_AFTER_S:
                    pause = 0.0
            if problem != self.problem:
                log.warning(f"the {self.name} is unavailable; going on without it", cause=problem)
            self.problem = problem
            self._settled.set()
            pause = min(max(first_pause, pause * 1.5), LONGEST_PAUSE_S)
            await asyncio.sleep(pause)

    async def _run_process(self) -> str:
        """Returns why it ended."""
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-P",
            "-m",
            "senter_proxy.models.child_main",
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env={"MALLOC_ARENA_MAX": "2", **os.environ},  # glibc would keep a heap for each thread
        )
        serving = asyncio.create_task(self._serve(process))
        ending = asyncio.create_task(process.wait())
        try:
            await asyncio.wait([serving, ending], return_when=asyncio.FIRST_COMPLETED)
            if serving.done():
                serving.result()
        except TimeoutError:
            return f"its process gave no answer for {self._stall_s:g} s, and was killed"
        finally:
            self._serving = None
            serving.cancel()
            if process.returncode is None:
                # `process.kill` may collect the exit status, which asyncio then reports as 255.
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process.pid, signal.SIGKILL)
            for call in (*self._given, *self._waiting):
                self._fail(call, "stopped")
            self._given, self._waiting = deque(), []
            # It never ends while a pipe holds unread data, or the process hangs in the kernel.
            await asyncio.wait([ending], timeout=EXIT_WAIT_S)
            ending.cancel()
        status = process.returncode or 0
        return "its process ended with " + (
            f"signal {-status}" if status < 0 else f"status {status}"
        )

    async def _serve(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            process.stdin.write(self._setup)
            loaded, cause = await _result_from(process.stdout)
            if not loaded:
                raise Unavailable(cause)
            self.starts, self.pid, self.problem = self.starts + 1, process.pid, None
            self._settled.set()
            log.info(f"the {self.name} is ready", pid=process.pid)
            async with asyncio.timeout(None) as stall:
                self._serving = process.stdin, stall
                try:
                    while True:
                        self._take_result(*await _result_from(process.stdout), stall=stall)
                finally:
                    self._serving = None

    def _take_result(self, succeeded: bool, value: Any, *, stall: asyncio.Timeout) -> None:
        call = self._given.popleft()
        if not succeeded:
            self._fail(call, f"failed: {value}")
        elif not call.result.done():
            call.result.set_result(value)
        stall.reschedule(self._stalled_at() if self._given else None)
        self._give_calls()

    def _give_calls(self) -> None:
        if self._serving is None:
            return
        (pipe, stall), waiting = self._serving, self._waiting
        if pipe.is_closing() or stall.expired():
            return
        while waiting and len(self._given) < (1 if waiting[0].background else self._in_hand):
            if not (call := heapq.heappop(waiting)).result.done():
                if not self._given:
                    stall.reschedule(self._stalled_at())
                self._given.append(call)
                pipe.write(call.request)

    def _stalled_at(self) -> float:
        return asyncio.get_running_loop().time() + self._stall_s

    def _fail(self, call: _Call, what_happened: str) -> None:
        if not call.result.done():
            call.result.set_exception(Unavailable(f"the {self.name} {what_happened}"))


async def _result_from(pipe: asyncio.StreamReader) -> tuple[bool, Any]:
    (length,) = FRAME_LENGTH.unpack(await pipe.readexactly(FRAME_LENGTH.size))
    succeeded, value = pickle.loads(await pipe.readexactly(length))
    return succeeded, value
