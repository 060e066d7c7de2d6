"""Giving the client an answer that was made here."""

import contextlib
from dataclasses import replace

from aiohttp import web

from senter_proxy.answers.direct import Generation
from senter_proxy.failure import HttpError, Unavailable
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.pipeline.plan import Plan
from senter_proxy.server.chat.delivery import Delivery
from senter_proxy.server.relay import break_off, plan_headers
from senter_proxy.turn import Reply
from senter_proxy.wire.chat.chat_reply import assemble, delta_of
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.formats import format_of
from senter_proxy.wire.writer import ReplyWriter, usage


async def respond(
    request: web.Request, plan: Plan, counter: TokenCounter, delivery: Delivery
) -> web.StreamResponse:
    turn, made = plan.turn, plan.generated or (plan.answer and Reply(plan.answer.text))
    assert turn and made
    writer, headers = format_of(turn.inbound).writer(turn), plan_headers(plan)
    # Agents read the prompt's size to know when to compact, so it is the true one and not zero.
    prompt_tokens = plan.account.original.tokens if plan.account else counter.of_prompt(turn)

    def counted(reply: Reply) -> Reply:
        used = reply.usage or usage(prompt_tokens, counter.count(reply.text))
        return replace(reply, usage=used, id=None)

    delivery.status = 200
    if isinstance(made, Reply):
        delivery.reply = reply = counted(made)
        return web.Response(
            body=writer.whole(reply), content_type=writer.content_type, headers=headers
        )
    response = web.StreamResponse(headers=headers)
    response.content_type = writer.content_type
    try:
        async with contextlib.aclosing(made.rest):
            await response.prepare(request)
            await response.write(writer.opening(prompt_tokens))
            delivery.reply = reply = counted(await _stream(made, writer, response))
        delivery.end()
        await response.write(writer.ending(reply))
    except ConnectionError:
        break_off(request)
    except (Unavailable, Unreadable):
        delivery.error = HttpError(502, "local_reply_broke_off", "The local reply broke off.")
        break_off(request)
    return response


async def _stream(made: Generation, writer: ReplyWriter, response: web.StreamResponse) -> Reply:
    chunks = []
    async for chunk in made.chunks():
        chunks.append(chunk)
        if not chunk:
            await response.write(writer.keep_alive())
        for choice in chunk.get("choices") or ():
            delta = {
                key: value for key, value in delta_of(choice).items() if value and key != "role"
            }
            if delta:
                await response.write(writer.delta(delta))
    reply = assemble(chunks, ended=False)
    if reply.finish_reason is None:
        raise Unreadable
    return reply
