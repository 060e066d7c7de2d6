"""Carrying bytes to the upstream and back, unchanged."""

import io
import secrets

import aiohttp
from aiohttp import web

from senter_proxy.failure import HttpError, Unreachable
from senter_proxy.policy.wiring.upstream import Upstream
from senter_proxy.upstreams.addresses import put_key_for_azure, upstream_url
from senter_proxy.upstreams.outbound.credentials import fit_to_show
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Arriving, Asked, end_to_end

LONGEST_HEADER = 64 * 1024
_WHICH_SETTING = "Set --upstream, SENTER_UPSTREAM, or upstream.url in policies.yaml."


class UpstreamClient:
    def __init__(self) -> None:
        self._via = f"1.1 senter-{secrets.token_hex(4)}"
        self._session = aiohttp.ClientSession(
            # A kept-alive socket can close just as a request is written, and nobody can then tell
            # whether it was processed. A connection of its own needs neither failure nor retry.
            connector=aiohttp.TCPConnector(limit=0, force_close=True),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            max_line_size=LONGEST_HEADER,
            max_field_size=LONGEST_HEADER,
        )

    def check_for_loop(self, request: web.Request) -> None:
        if any(self._via in via for via in request.headers.getall("Via", ())):
            message = f"senter-proxy's upstream is the proxy itself. {_WHICH_SETTING}"
            raise HttpError(508, "upstream_is_proxy", message)

    async def send(self, asked: Asked, target: Target) -> Arriving:
        asked = fit_to_show(asked, target)
        upstream, headers, body = target.settings, asked.headers.copy(), asked.body
        headers.add("Via", self._via)
        if target.key:
            headers.update(target.speaks.swapped_key(target.key, [n.lower() for n in headers]))
        url = upstream_url(target.url, asked.path)
        put_key_for_azure(url, headers, is_ours=bool(target.key))
        timeout = aiohttp.ClientTimeout(
            connect=upstream.connect_timeout_s, sock_read=upstream.idle_timeout_s
        )
        try:
            response = await self._session.request(
                asked.method,
                url,
                # aiohttp writes bytes in one go, and asks for a file where they are many.
                data=io.BytesIO(body) if isinstance(body, bytes) and len(body) > 2**20 else body,
                headers=headers,
                timeout=timeout,
                allow_redirects=False,
            )
        except aiohttp.ClientError as error:
            raise _explained(error, upstream) from None

        async def read() -> bytes:
            try:
                return await response.content.readany()
            except aiohttp.ClientError as error:
                raise _explained(error, upstream) from None

        given = end_to_end(response.headers)
        return Arriving(response.status, response.reason, given, read, response.close)

    async def close(self) -> None:
        await self._session.close()


def _explained(error: aiohttp.ClientError, upstream: Upstream) -> HttpError:
    if isinstance(error, aiohttp.SocketTimeoutError):
        message = (
            f"The upstream sent nothing for {upstream.idle_timeout_s:g} s. "
            "Raise upstream.idle_timeout_s in policies.yaml if it needs longer."
        )
        return HttpError(504, "upstream_timeout", message)
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
        cause = error.strerror or "timed out"
        message = f"senter-proxy cannot reach {upstream.url} ({cause}). {_WHICH_SETTING}"
        return Unreachable(502, "upstream_unreachable", message)
    message = f"The upstream at {upstream.url} broke off its reply ({type(error).__name__})."
    return HttpError(502, "upstream_broke_off", message)
