"""Clients' connections: closing those that never ask, and refusing in words when files run out.

At the limit itself the event loop drops a new connection without a word, so we stop short of it.
"""

import asyncio
import contextlib
from itertools import islice

import structlog
from aiohttp import web
from cachetools import TTLCache

from senter_proxy.upstreams.outbound import open_files
from senter_proxy.wire.coding import error_body, serialise

log = structlog.get_logger()

FIRST_REQUEST_S = 20
# Longer than SDKs keep an idle connection (90 s at most), so that they are the ones to close it.
KEPT_ALIVE_S = 120
RESERVE = 48  # files, for the notebook, the logs and these refusals
WARN_EVERY_S = 10


class ClientConnections:
    def __init__(self) -> None:
        self._silent: dict[web.RequestHandler, asyncio.TimerHandle] = {}  # the oldest first
        self._warned: TTLCache[str, bool] = TTLCache(1, WARN_EVERY_S)

    def opened(self, server: web.Server) -> web.RequestHandler:
        """The protocol for a new connection."""
        if self._silent and open_files.spare() < 2 * RESERVE:
            self._make_room()
        connection, loop = server(), asyncio.get_running_loop()
        self._silent[connection] = loop.call_later(FIRST_REQUEST_S, self._close, connection)
        return connection

    def asked(self, request: web.Request) -> None:
        """A probe of /health is still answered: restarting the proxy would end every stream."""
        if timer := self._silent.pop(request.protocol, None):
            timer.cancel()
        if request.method == "POST" and open_files.spare() < RESERVE:
            self._warn()
            raise open_files.exhausted()

    def _make_room(self) -> None:
        """For a request and its upstream. One that was just about to ask is told why."""
        self._warn()
        refusal = open_files.exhausted()
        body = serialise(error_body(refusal.message, refusal.code))
        head = (
            "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
        )
        transports = ((each, each.transport) for each in self._silent if each.transport)
        for connection, transport in list(islice(transports, 2)):
            with contextlib.suppress(RuntimeError):  # uvloop's, where the client has just left
                transport.write(head.encode() + body)
            self._close(connection)

    def _close(self, connection: web.RequestHandler) -> None:
        self._silent.pop(connection).cancel()
        connection.force_close()

    def _warn(self) -> None:
        if not self._warned:
            self._warned["open files"] = True
            log.warning("open files are running out", limit=open_files.limit())
