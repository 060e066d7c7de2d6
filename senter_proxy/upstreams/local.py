"""The local LLM as an upstream: its chunks, given as a chat server would give them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from multidict import CIMultiDict

from senter_proxy.failure import HttpError, NotSent, Unavailable, Unreachable
from senter_proxy.models.local_llm.endpoint import is_own_call
from senter_proxy.models.local_llm.llm import LocalLLM, collect
from senter_proxy.turn import Json, Turn
from senter_proxy.upstreams.addresses import MOST_INFLATED
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Arriving, Asked, Transport
from senter_proxy.wire import sse
from senter_proxy.wire.chat.chat_reply import message_of
from senter_proxy.wire.coding import Unreadable, decompress, parse_request, serialise


def local_transport(llm: LocalLLM | None, turn: Turn | None) -> Transport:
    async def send(asked: Asked, target: Target) -> Arriving:
        if llm is None or not llm.ready:
            cause = (llm and llm.problem) or "it has not loaded"
            raise Unreachable(502, "upstream_unreachable", f"The local LLM is down: {cause}.")
        if turn and is_own_call(turn.inbound.headers):
            raise NotSent(508, "upstream_is_proxy", "senter.llm is the proxy's own address.")
        if turn is None or not isinstance(asked.body, bytes) or not llm.can_take(turn):
            message = "The local LLM cannot take this request, or its tools or attachments."
            raise NotSent(400, "beyond_local_llm", message)
        body = parse_request(
            decompress(asked.body, asked.headers.get("Content-Encoding"), MOST_INFLATED)
        )
        is_stream = bool(body.get("stream"))
        pieces = _events(llm, body) if is_stream else _completion(llm, body, target.model)
        return await _arriving(pieces, "text/event-stream" if is_stream else "application/json")

    return send


async def _events(llm: LocalLLM, body: Json) -> AsyncIterator[bytes]:
    has_finished = False
    async with contextlib.aclosing(llm.stream(body)) as chunks:
        async for chunk in chunks:
            choices = chunk.get("choices") or ()
            has_finished |= any(choice.get("finish_reason") for choice in choices)
            if choices or (body.get("stream_options") or {}).get("include_usage") or not chunk:
                yield sse.event(chunk) if chunk else sse.KEEP_ALIVE
    if not has_finished:
        raise Unavailable("the local LLM broke off")
    yield sse.DONE


async def _completion(llm: LocalLLM, body: Json, model: str) -> AsyncIterator[bytes]:
    reply = await collect(llm.stream(body))
    choice = {"index": 0, "message": message_of(reply), "finish_reason": reply.finish_reason}
    envelope = {
        "id": reply.id or "senter",
        "object": "chat.completion",
        "created": 0,
        "model": model,
    }
    yield serialise(envelope | {"choices": [choice], "usage": reply.usage})


async def _arriving(pieces: AsyncIterator[bytes], content_type: str) -> Arriving:
    """Through a queue, since a generator does not survive a wait that is cancelled."""
    queue: asyncio.Queue[bytes | HttpError] = asyncio.Queue(maxsize=1)
    held: list[bytes | HttpError] = []

    async def fill() -> None:
        try:
            async for piece in pieces:
                await queue.put(piece)
        except (Unavailable, Unreadable) as error:
            await queue.put(HttpError(502, "upstream_broke_off", f"The local LLM failed: {error}."))
        else:
            await queue.put(b"")

    async def read() -> bytes:
        piece = held.pop() if held else await queue.get()
        if isinstance(piece, HttpError) or not piece:
            held.append(piece)  # the end stays the end
        if isinstance(piece, HttpError):
            raise piece
        return piece

    filling = asyncio.create_task(fill())
    try:
        held.append(await read())
    except BaseException:
        filling.cancel()
        raise

    def close() -> None:
        filling.cancel()

    return Arriving(200, "OK", CIMultiDict({"Content-Type": content_type}), read, close)
