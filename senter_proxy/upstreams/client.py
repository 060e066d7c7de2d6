"""Carrying bytes to the upstream and back, unchanged."""

import io
import secrets
from collections.abc import AsyncIterator, Mapping

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, MultiMapping

from senter_proxy.failure import HttpError
from senter_proxy.policy.schema import Upstream
from senter_proxy.turn import Reply
from senter_proxy.upstreams.addresses import put_key_for_azure, upstream_url
from senter_proxy.upstreams.target import Target
from senter_proxy.wire import sse
from senter_proxy.wire.coding import Unreadable, decompress

LONGEST_HEADER = 64 * 1024
MOST_HELD = 16 * 2**20  # of a reply that is read rather than only passed on
_HOP_BY_HOP = frozenset(
    {
        "connection",
        "expect",
        "host",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    }
)
_WHICH_SETTING = "Set --upstream, SENTER_UPSTREAM, or upstream.url in policies.yaml."


def end_to_end(headers: MultiMapping[str]) -> CIMultiDict[str]:
    named = ",".join(headers.getall("Connection", ())).lower().replace(" ", "").split(",")
    return CIMultiDict(
        (name, value)
        for name, value in headers.items()
        if (lower := name.lower()) not in _HOP_BY_HOP
        and lower not in named
        and not lower.startswith("x-senter-")
    )


class UpstreamReply:
    def __init__(self, response: aiohttp.ClientResponse, target: Target, is_read: bool) -> None:
        """`is_read`: keep what passes, up to a limit, for `read`."""
        self.status, self.reason = response.status, response.reason
        self.headers = end_to_end(response.headers)
        self.is_stream = response.content_type == "text/event-stream"
        self._response, self._target, self._is_read = response, target, is_read
        self._seen = bytearray()
        self._given = 0  # bytes of it that have been handed on

    @property
    def is_encoded(self) -> bool:
        return self.headers.get("Content-Encoding", "identity") != "identity"

    @property
    def has_ended(self) -> bool:
        """A stream's last event has come, though the connection may still be open."""
        return sse.ends_with(self._seen, self._target.format.last_events)

    def read(self) -> Reply | None:
        """What has come so far, if it is a reply."""
        if self.status != 200 or not self._is_read or len(self._seen) > MOST_HELD:
            return None
        try:
            return self._target.format.read_reply(self._decoded() or b"", self.is_stream)
        except Unreadable:
            return None

    async def whole(self) -> bytes | None:
        """The body, decoded, or None if it cannot be. Either way it can still be relayed."""
        async for chunk in self._arriving():
            self._seen += chunk
            if len(self._seen) > MOST_HELD:
                return None
        return self._decoded()

    async def peek(self) -> bytes:
        """The next bytes, which `chunks` will give too. Empty at the end."""
        try:
            chunk = await self._response.content.readany()
        except aiohttp.ClientError as error:
            raise _explained(error, self._target.settings) from None
        self._seen += chunk
        return chunk

    def take(self, size: int) -> bytes:
        """Bytes that were peeked at, to be handed on ahead of `chunks`."""
        self._given += size
        return bytes(self._seen[self._given - size : self._given])

    async def frames(self) -> AsyncIterator[sse.Frame]:
        reader = sse.EventReader()
        if self.is_encoded:  # though it was asked not to be
            for frame in reader.frames(await self.whole() or b""):
                yield frame
        else:
            async for chunk in self.chunks():
                for frame in reader.frames(chunk):
                    yield frame
        for frame in reader.rest():
            yield frame

    async def chunks(self) -> AsyncIterator[bytes]:
        """What has not been handed on yet."""
        if held := self._seen[self._given :]:
            yield bytes(held)
        async for chunk in self._arriving():
            if self._is_read and len(self._seen) <= MOST_HELD:
                self._seen += chunk
            yield chunk

    def headers_for_another_body(self) -> CIMultiDict[str]:
        stale = ("content-length", "content-encoding", "content-type", "etag")
        return CIMultiDict((k, v) for k, v in self.headers.items() if k.lower() not in stale)

    def close(self) -> None:
        self._response.close()

    def _decoded(self) -> bytes | None:
        try:
            return decompress(bytes(self._seen), self.headers.get("Content-Encoding"), MOST_HELD)
        except Unreadable:
            return None

    async def _arriving(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._response.content.iter_any():
                yield chunk
        except aiohttp.ClientError as error:
            raise _explained(error, self._target.settings) from None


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

    async def send(
        self,
        request: web.Request,
        target: Target,
        body: bytes | aiohttp.StreamReader | None,
        rewritten: bool = False,
        uncompressed: bool = False,
        added: Mapping[str, str] | None = None,
        is_read: bool = False,
    ) -> UpstreamReply:
        upstream, headers = target.settings, end_to_end(request.headers)
        headers.add("Via", self._via)
        headers.update(added or {})
        if rewritten:
            for name in ("Content-Length", "Content-Encoding", "Content-MD5", "Content-Digest"):
                headers.popall(name, None)
        if uncompressed:
            headers["Accept-Encoding"] = "identity"
        if target.key is not None:
            headers.update(target.format.swapped_key(target.key, [n.lower() for n in headers]))
        url = upstream_url(target.url, request.rel_url.raw_path_qs)
        put_key_for_azure(url, headers, is_ours=target.key is not None)
        timeout = aiohttp.ClientTimeout(
            connect=upstream.connect_timeout_s, sock_read=upstream.idle_timeout_s
        )
        try:
            response = await self._session.request(
                request.method,
                url,
                # aiohttp writes bytes in one go, and asks for a file where they are many.
                data=io.BytesIO(body) if isinstance(body, bytes) and len(body) > 2**20 else body,
                headers=headers,
                timeout=timeout,
                allow_redirects=False,
            )
        except aiohttp.ClientError as error:
            raise _explained(error, upstream) from None
        return UpstreamReply(response, target, is_read)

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
        return HttpError(502, "upstream_unreachable", message)
    message = f"The upstream at {upstream.url} broke off its reply ({type(error).__name__})."
    return HttpError(502, "upstream_broke_off", message)
