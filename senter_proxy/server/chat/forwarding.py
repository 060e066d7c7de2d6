"""Sending a chat request upstream, and giving the client what comes of it."""

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.server.chat.acceptance import Acceptance
from senter_proxy.server.chat.decisions import Decisions
from senter_proxy.server.chat.failover import Failover
from senter_proxy.server.chat.outlet import Outlet
from senter_proxy.server.chat.sender import Replaced, Sender
from senter_proxy.server.chat.tool_rounds import ToolRounds
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.transport import SESSION_HEADER
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object


async def forward(sender: Sender, notebook: Notebook) -> web.StreamResponse:
    outlet = Outlet(sender.request, sender.plan, sender.delivery)
    try:
        return await _forward(sender, outlet, notebook)
    except Replaced as replaced:
        return await outlet.pass_on(replaced.reply)
    except HttpError as error:
        if not outlet.has_begun:
            raise
        sender.delivery.error = error
        return outlet.broken_off()


async def _forward(sender: Sender, outlet: Outlet, notebook: Notebook) -> web.StreamResponse:
    reply = await Failover(sender, outlet).first_answer()
    sent = sender.last.outgoing
    if SESSION_HEADER in reply.headers:
        sent.target.profile.named_a_session = True
    is_ours_to_rebuild = sent.tool_names or sent.asks_decision
    if reply.status != 200 or sender.last.refused or not is_ours_to_rebuild:
        return await outlet.pass_on(reply)
    rounds = ToolRounds(sender, Acceptance(sender, outlet), notebook) if sent.tool_names else None
    decisions = Decisions(sender) if sent.asks_decision else None
    if not reply.is_stream:
        return await _rebuilt(reply, outlet, rounds, decisions)
    frames = rounds.streamed(reply) if rounds else reply.frames()
    return await outlet.stream(reply, decisions.streamed(frames) if decisions else frames)


async def _rebuilt(
    reply: UpstreamReply, outlet: Outlet, rounds: ToolRounds | None, decisions: Decisions | None
) -> web.StreamResponse:
    try:
        body = first = parse_object(await reply.whole() or b"")
        body = await rounds.whole(body) if rounds else body
        body = await decisions.whole(body) if decisions else body
    except (Unreadable, *OTHER_SHAPE):
        return await outlet.pass_on(reply)
    return await outlet.pass_on(reply) if body is first else outlet.respond(reply, body)
