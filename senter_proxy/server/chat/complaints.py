"""Finding out whether an upstream has refused a request, which some say inside a 200."""

import asyncio
import contextlib
import json

from senter_proxy.failure import HttpError
from senter_proxy.server.chat.outlet import Outlet
from senter_proxy.server.chat.sender import text_of
from senter_proxy.turn import Json
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object

PATIENCE_S = 1.0  # how long the client may be kept waiting for what has already arrived
LONGEST_COMPLAINT = 64 * 1024
# The key, the time and the rate have nothing to do with what a request holds.
_NOT_ABOUT_THE_REQUEST = (401, 407, 408, 429)
# llama-server reports a chat template's or a tool's refusal as its own failure.
_REFUSED_IN_A_500 = ("tools param", "jinja", "template", "roles must", "context size")


async def complaint_in(reply: UpstreamReply, wire: Format, outlet: Outlet) -> str | None:
    """None if it was accepted, or failed for another cause. The reply can still be passed on."""
    if 400 <= reply.status < 500 and reply.status not in _NOT_ABOUT_THE_REQUEST:
        return await text_of(reply)
    if reply.status in (500, 501):
        text = await text_of(reply)
        return text if any(each in text.lower() for each in _REFUSED_IN_A_500) else None
    if reply.status != 200 or reply.is_encoded:
        return None
    reply.rewind()
    # Passing the reply on will meet a failure again, and tell the client as usual.
    with contextlib.suppress(TimeoutError, HttpError, Unreadable, *OTHER_SHAPE):
        return await (_in_stream(reply, wire, outlet) if reply.is_stream else _in_body(reply))
    return None


async def _in_body(reply: UpstreamReply) -> str | None:
    body = b""
    async with asyncio.timeout(PATIENCE_S):
        while len(body) <= LONGEST_COMPLAINT and (chunk := await reply.peek()):
            body += chunk
    return _error_in(parse_object(body)) if b'"error"' in body else None


async def _in_stream(reply: UpstreamReply, wire: Format, outlet: Outlet) -> str | None:
    """Up to its first event that is no preamble. Comments go to the client as they come."""
    reader, is_holding = wire.framing.reader(), False
    while chunk := await _next_chunk(reply, outlet, is_holding):
        comments, is_overdue = 0, False
        for frame in reader.frames(chunk):
            if frame.data is None:
                comments += 0 if is_holding else len(frame.raw)
                is_overdue |= is_holding  # it cannot go ahead of the events that are held
                continue
            event, is_holding = parse_object(frame.data), True
            if (error := _error_in(event)) or not wire.is_preamble(event):
                return error
        if comments:
            await outlet.keep_alive(reply, reply.take(comments))
        if is_overdue:
            return None
    reply.is_hollow = True
    return None


async def _next_chunk(reply: UpstreamReply, outlet: Outlet, is_holding: bool) -> bytes:
    try:
        async with asyncio.timeout(PATIENCE_S):
            return await reply.peek()
    except TimeoutError:
        if is_holding:
            raise
    await outlet.keep_alive(reply, b"")  # its headers, at least
    return await reply.peek()


def _error_in(event: Json) -> str | None:
    response = event.get("response")
    error = event.get("error") or (isinstance(response, dict) and response.get("error"))
    if not error and event.get("type") != "error":
        return None
    return json.dumps(error or event)
