"""Carrying a request to an upstream that speaks another format than the client."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from urllib.parse import unquote

from multidict import CIMultiDict

from senter_proxy.failure import HttpError, NotSent, describe
from senter_proxy.turn import Json
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Arriving, Asked, Transport
from senter_proxy.wire.coding import (
    OTHER_SHAPE,
    Unreadable,
    decompress,
    parse_object,
    parse_request,
    serialise,
)
from senter_proxy.wire.credentials import CREDENTIAL_HEADERS, credential_in
from senter_proxy.wire.formats import DEPLOYMENTS
from senter_proxy.wire.translation.bridge import Bridge, bridge_between
from senter_proxy.wire.translation.concessions import conceded
from senter_proxy.wire.translation.errors import error_in, refusal_in
from senter_proxy.wire.translation.losses import Untranslatable
from senter_proxy.wire.translation.stream import TranslatedStream

MOST_INFLATED = 128 * 2**20
QUIET_S = 1.0  # before an upstream's sign of life is passed on
_OF_ONE_FORMAT = ("anthropic-", "openai-beta", "x-openai-", "x-codex-", *CREDENTIAL_HEADERS)
_MISSHAPEN = (Unreadable, ValueError, IndexError, *OTHER_SHAPE)


def translating(inner: Transport) -> Transport:
    async def send(asked: Asked, target: Target) -> Arriving:
        if not target.is_translated:
            return await inner(asked, target)
        # In a thread whatever its size, since the first also imports the library.
        bridge, body = await asyncio.to_thread(_translated, asked, target)
        headers = translated_headers(asked, target)
        while True:
            sent = Asked(asked.method, target.speaks.prefix + target.speaks.path, headers, None)
            arriving = await inner(sent.with_body(await asyncio.to_thread(serialise, body)), target)
            try:
                reply = UpstreamReply(arriving, target.speaks)
                if reply.status == 200 and reply.is_stream:
                    return await _streamed(arriving, reply, bridge, target)
                whole = await reply.whole() or b""
            except BaseException:
                arriving.close()
                raise
            arriving.close()
            is_refused = reply.status in (400, 422)
            if not (less := is_refused and conceded(body, whole.decode(errors="replace"))):
                return await _plain(reply, whole, bridge, target)
            body, names = less
            bridge.left_out += names

    return send


def _translated(asked: Asked, target: Target) -> tuple[Bridge, Json]:
    bridge = bridge_between(target.format, target.speaks)
    formats = f"from the {target.format.name} format to {target.speaks.name}"
    try:
        raw = asked.body if isinstance(asked.body, bytes) else b""
        body = parse_request(decompress(raw, asked.headers.get("Content-Encoding"), MOST_INFLATED))
        if asked.path.startswith(DEPLOYMENTS) and not body.get("model"):
            body["model"] = unquote(asked.path.removeprefix(DEPLOYMENTS).partition("/")[0])
        return bridge, bridge.request(body)
    except Untranslatable as error:
        what = str(error)
    except _MISSHAPEN as error:
        what = f"a request of this shape ({describe(error)})"
    message = f"senter-proxy cannot translate {what} {formats}, which {target.setting} speaks."
    raise NotSent(400, "untranslatable", message)


def translated_headers(asked: Asked, target: Target) -> CIMultiDict[str]:
    given = asked.headers
    headers = CIMultiDict(
        (k, v) for k, v in given.items() if not k.lower().startswith(_OF_ONE_FORMAT)
    )
    key = credential_in(given) if target.key is None else ""
    key = key[7:] if key.lower().startswith("bearer ") else key
    headers.update(target.speaks.own_headers(key.strip()))
    headers.update({"Content-Type": "application/json", "Accept-Encoding": "identity"})
    return headers


async def _plain(reply: UpstreamReply, whole: bytes, bridge: Bridge, target: Target) -> Arriving:
    status, reason = reply.status, reply.reason
    if status != 200:
        body = serialise(target.format.passed_error(refusal_in(whole)))
    else:
        status, body = await asyncio.to_thread(_translated_reply, whole, bridge, target)
        reason = reason if status == 200 else None
    headers = reply.headers_for_another_body()
    headers.update({"Content-Type": "application/json", "Content-Length": str(len(body))})
    return Arriving(status, reason, headers, _once(body), reply.close, tuple(bridge.left_out))


def _translated_reply(whole: bytes, bridge: Bridge, target: Target) -> tuple[int, bytes]:
    try:
        body = parse_object(whole)
        if not (error := error_in(body)):
            return 200, serialise(bridge.reply(body))
    except _MISSHAPEN:
        message = f"The reply from {target.url} is not in the {target.speaks.name} format."
        raise HttpError(502, "untranslatable_reply", message) from None
    # OpenRouter has sent its 200 by the time that a provider fails, and puts the status in `code`.
    status = error["code"] if error["code"] in range(400, 600) else 502
    return status, serialise(target.format.passed_error(error))


async def _streamed(
    arriving: Arriving, reply: UpstreamReply, bridge: Bridge, target: Target
) -> Arriving:
    stream = TranslatedStream(bridge, target.format, target.speaks)
    source = _once(await reply.whole() or b"") if reply.is_encoded else arriving.read
    last_sent = time.monotonic()

    async def read() -> bytes:
        """It keeps nothing across an `await`, and so loses nothing if cancelled."""
        nonlocal last_sent
        while not (stream.has_ended or stream.is_broken):
            sent = stream.feed(await source())
            is_quiet = time.monotonic() - last_sent >= QUIET_S and not stream.is_broken
            if sent := sent or (stream.keep_alive() if is_quiet else b""):
                last_sent = time.monotonic()
                return sent
        if stream.is_broken:
            message = f"The upstream at {target.url} broke off its reply."
            raise HttpError(502, "upstream_broke_off", message)
        with contextlib.suppress(HttpError):
            while await source():  # a connection is reused only if it was read to its end
                pass
        return b""

    headers = reply.headers_for_another_body()
    headers["Content-Type"] = target.format.framing.content_type
    return replace(arriving, headers=headers, read=read, left_out=tuple(bridge.left_out))


def _once(body: bytes) -> Callable[[], Awaitable[bytes]]:
    rest = [body]

    async def read() -> bytes:
        return rest.pop() if rest else b""

    return read
