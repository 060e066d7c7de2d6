"""What passes between the proxy and an upstream, whichever way it is carried."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Self

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, MultiMapping

from senter_proxy.turn import Json
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.coding import serialise_request

SESSION_HEADER = "X-Hermes-Session-Id"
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
_ABOUT_THE_BODY = ("Content-Length", "Content-Encoding", "Content-MD5", "Content-Digest")


def end_to_end(headers: MultiMapping[str]) -> CIMultiDict[str]:
    named = ",".join(headers.getall("Connection", ())).lower().replace(" ", "").split(",")
    return CIMultiDict(
        [
            (name, value)
            for name, value in headers.items()
            if (lower := name.lower()) not in _HOP_BY_HOP
            and lower not in named
            and not lower.startswith("x-senter-")
        ]
    )


@dataclass(frozen=True)
class Asked:
    """A request as it would reach the proxy. The upstream's address and key are not yet in it."""

    method: str
    path: str  # with its query
    headers: CIMultiDict[str]
    body: bytes | aiohttp.StreamReader | None

    @classmethod
    def of(cls, request: web.Request, body: bytes | aiohttp.StreamReader | None) -> Self:
        return cls(request.method, request.rel_url.raw_path_qs, end_to_end(request.headers), body)

    @property
    def raw(self) -> bytes:
        """Empty where it is not held."""
        return self.body if isinstance(self.body, bytes) else b""

    def with_json(self, body: Json) -> "Asked":
        return self.with_body(serialise_request(body, about=len(self.raw)))

    def with_body(self, body: bytes) -> "Asked":
        headers = self.headers.copy()
        for name in _ABOUT_THE_BODY:
            headers.popall(name, None)
        return Asked(self.method, self.path, headers, body)


@dataclass(frozen=True)
class Arriving:
    """A reply whose headers have come."""

    status: int
    reason: str | None
    headers: CIMultiDict[str]
    # The next bytes, or none at the end. It raises `HttpError`, and loses nothing if cancelled.
    read: Callable[[], Awaitable[bytes]]
    close: Callable[[], None]
    left_out: Sequence[str] = ()  # by translation: names, and never text; a stream may add to it


Transport = Callable[[Asked, Target], Awaitable[Arriving]]
