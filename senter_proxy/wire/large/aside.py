"""Work that grows with a request. For a large one it runs in a thread, so that streams flow on.

A thread helps only while no single C call holds the interpreter for long: see `piecewise`.
Every busy thread also slows the event loop, so a caller's huge requests stand in line.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Hashable, Iterator, Mapping
from contextvars import ContextVar
from functools import partial
from typing import Protocol, TypeVar, TypeVarTuple
from weakref import WeakValueDictionary

from senter_proxy.turn import Turn
from senter_proxy.wire.credentials import caller_of

LARGE, HUGE = 200_000, 2**20  # bytes

T = TypeVar("T")
Ts = TypeVarTuple("Ts")

_lines: WeakValueDictionary[Hashable, asyncio.Lock] = WeakValueDictionary()
_is_alone = ContextVar("is_alone", default=False)


class Carried(Protocol):
    @property
    def raw(self) -> bytes: ...

    @property
    def headers(self) -> Mapping[str, str]: ...


def is_large(request: Carried) -> bool:
    """A compressed body may inflate to any size."""
    return len(request.raw) > LARGE or "content-encoding" in request.headers


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """For work that keeps no stream waiting, and so would only lose time to threads."""
    token = _is_alone.set(True)
    try:
        yield
    finally:
        _is_alone.reset(token)


def is_middling(request: Carried) -> bool:
    """Large, but so that one pass over it takes about as long as a change of thread."""
    return LARGE < len(request.raw) <= HUGE and "content-encoding" not in request.headers


def alone_if(is_quick: bool) -> contextlib.AbstractContextManager[None]:
    return alone() if is_quick else contextlib.nullcontext()


async def aside(request: Carried, work: Callable[[*Ts], T], *given: *Ts) -> T:
    """For reading and sending, which have no deadline."""
    if not is_large(request) or _is_alone.get():
        return work(*given)
    return await in_line(request, partial(asyncio.to_thread, work, *given))


async def aside_to_decide(turn: Turn, work: Callable[[*Ts], T], *given: *Ts) -> T:
    if not is_large(turn.inbound) or _is_alone.get():
        return work(*given)
    return await in_line_to_decide(turn, partial(asyncio.to_thread, work, *given))


async def in_line(request: Carried, start: Callable[[], Awaitable[T]]) -> T:
    """For work that takes a thread by itself."""
    is_huge = len(request.raw) > HUGE
    return await (_after_others(caller_of(request.headers), start) if is_huge else start())


async def in_line_to_decide(turn: Turn, start: Callable[[], Awaitable[T]]) -> T:
    """A line of its own: what a deadline abandons runs on, and must not delay the sending."""
    is_huge = len(turn.inbound.raw) > HUGE
    return await (_after_others(("deciding", turn.owner_key), start) if is_huge else start())


async def _after_others(name: Hashable, start: Callable[[], Awaitable[T]]) -> T:
    """The next one waits until this has ended, even if nobody awaits it any more."""
    line = _lines.setdefault(name, asyncio.Lock())
    await line.acquire()
    running = asyncio.ensure_future(start())
    running.add_done_callback(lambda _: line.release())
    return await asyncio.shield(running)
