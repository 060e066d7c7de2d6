"""Sending a chat request upstream, and trying again only where a refusal was our own doing."""

from aiohttp import web

from senter_proxy.handoff import hermes_session
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.server.chat.presenter import Presenter
from senter_proxy.server.chat.sender import REFUSED, Sender, complaint_in
from senter_proxy.server.chat.tool_rounds import ToolRounds
from senter_proxy.upstreams.client import UpstreamReply

# llama-server reports a chat template's or a tool's refusal as its own failure.
_REFUSED_IN_A_500 = ("tools param", "jinja", "template", "roles must", "context size")


async def forward(sender: Sender, notebook: Notebook) -> web.StreamResponse:
    reply, presenter = await _first_accepted(sender), Presenter(sender)
    sent = sender.delivery.calls[-1].outgoing
    sender.delivery.status = reply.status
    if hermes_session.HEADER in reply.headers:
        sent.target.profile.named_a_session = True
    if reply.status == 200 and sent.tool_names:
        return await ToolRounds(sender, presenter, notebook, sent).run(reply)
    if reply.status == 200 and sent.asks_decision:
        await reply.whole()
        shown = await presenter.show_decision(reply, answer) if (answer := reply.read()) else None
        if shown is not None:
            return shown
    return await presenter.pass_on(reply)


async def _first_accepted(sender: Sender) -> UpstreamReply:
    plan, outgoing = sender.plan, sender.plan.outgoing
    reply, profile = await sender.send(outgoing), outgoing.target.profile
    if plan.is_switched and reply.status in (403, 404):
        return await sender.send_original("cheaper-model-refused")
    if not outgoing.forecast or reply.status not in (*REFUSED, 500):
        return reply
    complaint = await complaint_in(reply)
    was_refused = any(each in complaint.lower() for each in _REFUSED_IN_A_500)
    if reply.status == 500 and (outgoing.headers or not was_refused):
        return reply
    size = outgoing.forecast.bill.sent
    if profile.learn_from_refusal(complaint, size) and plan.refit and not plan.is_switched:
        shorter = await plan.refit()
        if shorter and shorter.layout and shorter.forecast and shorter.forecast.bill.sent < size:
            return await sender.send(shorter)
    if not plan.is_rewritten:
        return reply
    original = await sender.send_original("rewrite-refused")
    names_tools = "tool" in complaint or "function" in complaint
    if outgoing.tool_names and original.status == 200 and names_tools:
        profile.refuses_tools = True
    return original
