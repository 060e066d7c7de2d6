"""Carrying a request to an upstream that speaks another format than the client."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

from multidict import CIMultiDict

from senter_proxy.failure import HttpError, NotSent, describe
from senter_proxy.turn import Json
from senter_proxy.upstreams.adapting import LONGEST_REFUSAL, PRECEDENTS, REFUSED, Adapted
from senter_proxy.upstreams.addresses import MOST_INFLATED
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
from senter_proxy.wire.credentials import CREDENTIAL_HEADERS, caller_of, credential_in
from senter_proxy.wire.formats import DEPLOYMENTS
from senter_proxy.wire.large.aside import aside, in_line
from senter_proxy.wire.large.piecewise import holds
from senter_proxy.wire.translation import signatures
from senter_proxy.wire.translation.bridge import Bridge, bridge_between
from senter_proxy.wire.translation.errors import as_told_to, error_in, refusal_in
from senter_proxy.wire.translation.losses import Untranslatable
from senter_proxy.wire.translation.stream import TranslatedStream

QUIET_S = 1.0  # before an upstream's sign of life is passed on
_OF_ONE_FORMAT = ("anthropic-", "openai-beta", "x-openai-", "x-codex-", *CREDENTIAL_HEADERS)
MISSHAPEN = (Unreadable, ValueError, IndexError, *OTHER_SHAPE)


def translating(inner: Transport) -> Transport:
    async def send(asked: Asked, target: Target) -> Arriving:
        if not target.is_translated:
            return await inner(await _without_traces(asked, target), target)
        # In a thread whatever its size, since the first also imports the library.
        bridge, adapted = await in_line(
            asked, partial(asyncio.to_thread, _translated, asked, target)
        )
        while True:
            body, headers = adapted.body, translated_headers(asked, target)
            headers.update(adapted.headers)
            sent = Asked(asked.method, target.speaks.prefix + target.speaks.path, headers, None)
            raw = await aside(asked, serialise, body, len(asked.raw))
            arriving = await inner(sent.with_body(raw), target)
            try:
                reply = UpstreamReply(arriving, target.speaks)
                if reply.status == 200:
                    adapted.accepted()
                if reply.status == 200 and reply.is_stream:
                    return await _streamed(arriving, reply, bridge, target)
                whole = await reply.whole() or b""
            except BaseException:
                arriving.close()
                raise
            arriving.close()
            refusal = whole[:LONGEST_REFUSAL].decode(errors="replace")
            if reply.status not in REFUSED or not adapted.concedes(refusal):
                return await _plain(reply, whole, bridge, target)

    return send


async def _without_traces(asked: Asked, target: Target) -> Asked:
    """A conversation may have been translated before the policy changed."""
    with contextlib.suppress(*MISSHAPEN):
        return await aside(asked, _repaired, asked, target)
    return asked


def _repaired(asked: Asked, target: Target) -> Asked:
    raw = inflated(asked)
    body = holds(raw, signatures.MARK) and signatures.without_translated(
        parse_request(raw), target.format
    )
    return asked.with_json(body) if body else asked


def inflated(asked: Asked) -> bytes:
    return decompress(asked.raw, asked.headers.get("Content-Encoding"), MOST_INFLATED)


def _translated(asked: Asked, target: Target) -> tuple[Bridge, Adapted]:
    bridge = bridge_between(target.format, target.speaks)
    formats = f"from the {target.format.name} format to {target.speaks.name}"
    try:
        body = parse_request(inflated(asked))
        if asked.path.startswith(DEPLOYMENTS) and not body.get("model"):
            body["model"] = unquote(asked.path.removeprefix(DEPLOYMENTS).partition("/")[0])
        caller = caller_of(asked.headers)
        return bridge, Adapted(
            bridge.request(body), bridge.left_out, target, caller, PRECEDENTS, len(asked.raw)
        )
    except Untranslatable as error:
        what = str(error)
    except MISSHAPEN as error:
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
        body = _error_body(refusal_in(whole), status, target)
    else:
        status, body = await asyncio.to_thread(_translated_reply, whole, bridge, target)
        reason = reason if status == 200 else None
    headers = reply.headers_for_another_body()
    headers.update({"Content-Type": "application/json", "Content-Length": str(len(body))})
    return Arriving(status, reason, headers, once(body), reply.close, tuple(bridge.left_out))


def _translated_reply(whole: bytes, bridge: Bridge, target: Target) -> tuple[int, bytes]:
    try:
        body = parse_object(whole)
        if not (error := error_in(body)):
            return 200, serialise(bridge.reply(body))
    except MISSHAPEN:
        message = f"The reply from {target.url} is not in the {target.speaks.name} format."
        raise HttpError(502, "untranslatable_reply", message) from None
    # OpenRouter has sent its 200 by the time that a provider fails, and puts the status in `code`.
    status = error["code"] if error["code"] in range(400, 600) else 502
    return status, _error_body(error, status, target)


def _error_body(error: Json, status: int, target: Target) -> bytes:
    return serialise(target.format.passed_error(as_told_to(target.format, error, status)))


async def _streamed(
    arriving: Arriving, reply: UpstreamReply, bridge: Bridge, target: Target
) -> Arriving:
    stream = TranslatedStream(bridge, target.format, target.speaks)
    source = once(await reply.whole() or b"") if reply.is_encoded else arriving.read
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
    return replace(arriving, headers=headers, read=read, left_out=bridge.left_out)


def once(body: bytes) -> Callable[[], Awaitable[bytes]]:
    rest = [body]

    async def read() -> bytes:
        return rest.pop() if rest else b""

    return read
