"""Connections to upstreams, kept open between requests.

An idle connection can close just as a request is written, and nobody can then tell whether the
request was read. So one that must not be sent twice gets a connection that has never been used.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from types import SimpleNamespace

import aiohttp
from yarl import URL

from senter_proxy.policy.wiring.upstream import Upstream
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.large.aside import HUGE
from senter_proxy.wire.large.piecewise import slices

LONGEST_HEADER = 64 * 1024
KEPT_S = 60  # spans a person's pause, and is less than routers take to forget a connection
LINGER_S = 2  # for a body's end, after its stream's last event


class Failed(Exception):
    """No reply's headers came."""

    def __init__(self, error: aiohttp.ClientError, was_connected: bool) -> None:
        self.error, self.was_connected = error, was_connected
        self.was_retry = False


@dataclass
class _Progress:
    is_connected: bool = False
    is_reused: bool = False

    async def __call__(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """As middleware, since aiohttp would repeat a PUT or DELETE on an error that it knows."""
        try:
            return await send(request)
        except aiohttp.ClientError as error:
            raise Failed(error, self.is_connected) from None
        except OSError as error:
            raise Failed(aiohttp.ClientOSError(*error.args), self.is_connected) from None


class Connections:
    def __init__(self) -> None:
        self._warm = _session(aiohttp.TCPConnector(limit=0, keepalive_timeout=KEPT_S))
        self._unused = _session(aiohttp.TCPConnector(limit=0, force_close=True))
        self._lingering: set[asyncio.Task[None]] = set()

    async def request(
        self, asked: Asked, url: URL, proxy: URL | None, upstream: Upstream, only_once: bool
    ) -> aiohttp.ClientResponse:
        async def attempt(
            session: aiohttp.ClientSession, progress: _Progress
        ) -> aiohttp.ClientResponse:
            body: object = asked.body
            headers = asked.headers
            if len(asked.raw) > HUGE:  # aiohttp would copy it, and write it, in one go
                body, headers = _in_slices(asked.raw), headers.copy()
                headers["Content-Length"] = str(len(asked.raw))
            return await session.request(
                asked.method,
                url,
                data=body,
                headers=headers,
                proxy=proxy,
                timeout=aiohttp.ClientTimeout(
                    connect=upstream.connect_timeout_s, sock_read=upstream.idle_timeout_s
                ),
                allow_redirects=False,
                middlewares=(progress,),
                trace_request_ctx=progress,
            )

        first = _Progress()
        if only_once or isinstance(asked.body, aiohttp.StreamReader):
            return await attempt(self._unused, first)
        try:
            return await attempt(self._warm, first)
        except Failed as failed:
            if not (first.is_reused and _closed_in_silence(failed.error)):
                raise
        try:  # not from the pool, where the others may have closed too
            return await attempt(self._unused, _Progress())
        except Failed as failed:
            failed.was_retry = True
            raise

    def keep(self, response: aiohttp.ClientResponse) -> None:
        """A connection returns to the pool only once its reply has been read to the end."""

        async def linger() -> None:
            with contextlib.suppress(aiohttp.ClientError, TimeoutError):
                async with asyncio.timeout(LINGER_S):
                    while await response.content.readany():
                        pass

        self._lingering.add(task := asyncio.create_task(linger()))
        task.add_done_callback(self._lingering.discard)
        task.add_done_callback(lambda _: response.close())

    async def close(self) -> None:
        for task in self._lingering:
            task.cancel()
        await asyncio.gather(*self._lingering, return_exceptions=True)
        await asyncio.gather(self._warm.close(), self._unused.close())


async def _in_slices(raw: bytes) -> AsyncIterator[bytes]:
    for piece in slices(raw):
        yield piece
        await asyncio.sleep(0)  # a quick upstream never makes the writer wait


def _closed_in_silence(error: aiohttp.ClientError) -> bool:
    if isinstance(error, aiohttp.ServerDisconnectedError):
        return isinstance(error.message, str)  # otherwise it is as much of a reply as came
    return isinstance(error, aiohttp.ClientConnectionError) and not isinstance(error, TimeoutError)


def _session(connector: aiohttp.TCPConnector) -> aiohttp.ClientSession:
    async def connected(_: object, context: SimpleNamespace, event: object) -> None:
        progress: _Progress = context.trace_request_ctx
        progress.is_connected = True
        progress.is_reused = isinstance(event, aiohttp.TraceConnectionReuseconnParams)

    trace = aiohttp.TraceConfig()
    trace.on_connection_create_end.append(connected)  # after any tunnel and TLS handshake
    trace.on_connection_reuseconn.append(connected)
    return aiohttp.ClientSession(
        connector=connector,
        trace_configs=[trace],
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        max_line_size=LONGEST_HEADER,
        max_field_size=LONGEST_HEADER,
    )
