"""Carrying bytes to the upstream and back, unchanged."""

import secrets
from dataclasses import replace

import aiohttp
from aiohttp import web
from cachetools import TTLCache

from senter_proxy.failure import HttpError
from senter_proxy.upstreams.addresses import addressed
from senter_proxy.upstreams.outbound.connections import LONGEST_HEADER, Connections, Failed
from senter_proxy.upstreams.outbound.credentials import fit_to_show, with_key
from senter_proxy.upstreams.outbound.faults import MAINS_URL, broken_off, not_connected
from senter_proxy.upstreams.outbound.proxies import Proxies
from senter_proxy.upstreams.profiles import LESSON_S, MOST_PROFILES
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import SESSION_HEADER, Arriving, Asked, end_to_end
from senter_proxy.wire.large.aside import aside
from senter_proxy.wire.large.piecewise import holds

__all__ = ["LONGEST_HEADER", "UpstreamClient"]

SMALL_BODY = 2**20  # is held, so that it can be sent again
LONGEST_LAST_EVENT = 2**18  # in Responses, it repeats the instructions and tools


class UpstreamClient:
    def __init__(self, proxies: Proxies | None = None) -> None:
        self._via = f"1.1 senter-{secrets.token_hex(4)}"
        self._connections, self.proxies = Connections(), proxies or Proxies()
        self._named_a_session: TTLCache[str, bool] = TTLCache(MOST_PROFILES, LESSON_S)

    def check_for_loop(self, request: web.Request) -> None:
        if any(self._via in via for via in request.headers.getall("Via", ())):
            where = f"{MAINS_URL}, or a url under `upstreams`"
            message = f"senter-proxy's upstream is the proxy itself. Correct {where}."
            raise HttpError(508, "upstream_is_proxy", message)

    async def send(self, asked: Asked, target: Target) -> Arriving:
        asked = fit_to_show(await _held_if_small(asked), target)
        url, asked = await aside(asked, addressed, asked, target)
        asked, proxy = with_key(asked, url, target), self.proxies.to(url)
        asked.headers.add("Via", self._via)
        try:
            response = await self._connections.request(
                asked,
                url,
                proxy.url if proxy else None,
                target.settings,
                await self._may_run_tools(asked, target),
            )
        except Failed as failed:
            if failed.was_connected:
                raise broken_off(failed.error, target) from None
            raise not_connected(failed.error, target, proxy, was_sent=failed.was_retry) from None
        if SESSION_HEADER in response.headers:
            self._named_a_session[target.url] = True
        body = _Body(response, target, self._connections)
        headers = end_to_end(response.headers)
        return Arriving(response.status, response.reason, headers, body.read, body.close)

    async def close(self) -> None:
        await self._connections.close()

    async def _may_run_tools(self, asked: Asked, target: Target) -> bool:
        """The target alone cannot tell where the request was not read, as in `off`."""
        if target.is_hermes_agent or target.url in self._named_a_session:
            return True
        if target.settings.kind != "auto":
            return False
        return SESSION_HEADER in asked.headers or (
            not target.model and await aside(asked, holds, asked.raw, b'"hermes-agent"')
        )


class _Body:
    """Clients hang up at a stream's last event, which may come before the body's end."""

    def __init__(
        self, response: aiohttp.ClientResponse, target: Target, connections: Connections
    ) -> None:
        self._response, self._target, self._connections = response, target, connections
        self._is_stream = response.content_type == target.speaks.framing.content_type
        self._tail, self._is_closed = bytearray(), False

    async def read(self) -> bytes:
        try:
            chunk = await self._response.content.readany()
        except aiohttp.ClientError as error:
            raise broken_off(error, self._target) from None
        if self._is_stream:
            self._tail += chunk
            del self._tail[:-LONGEST_LAST_EVENT]
        return chunk

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        if not self._response.closed and self._target.speaks.has_ended(self._tail):
            self._connections.keep(self._response)
        else:
            self._response.close()  # in mid-reply, this is what stops the upstream's work


async def _held_if_small(asked: Asked) -> Asked:
    size = asked.headers.get("Content-Length", "")
    if isinstance(asked.body, aiohttp.StreamReader) and size.isdigit() and int(size) <= SMALL_BODY:
        return replace(asked, body=await asked.body.read())
    return asked
