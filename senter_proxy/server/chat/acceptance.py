"""Getting a request accepted: trying again only where a refusal may be our own doing."""

from senter_proxy.handoff import lessons
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.handoff.settlement import REWRITE_REFUSED
from senter_proxy.handoff.shortening.inputs import prompt_limit
from senter_proxy.server.chat.complaints import complaint_in
from senter_proxy.server.chat.outlet import Outlet
from senter_proxy.server.chat.sender import Sender
from senter_proxy.upstreams import windows
from senter_proxy.upstreams.profiles import Refused
from senter_proxy.upstreams.reply import UpstreamReply

MOST_REFITS = 2
_FALLBACKS = {
    Refused.TOOLS: "tools-refused",
    Refused.REPLY_SCHEMA: "schema-refused",
    Refused.MARKS: "marks-refused",
    Refused.MODEL: "cheaper-model-refused",
    Refused.GATES: "gate-refused",
    None: REWRITE_REFUSED,
}


class Acceptance:
    def __init__(self, sender: Sender, outlet: Outlet) -> None:
        self._sender, self._outlet, self._plan = sender, outlet, sender.plan
        self._now = sender.inbound.received_at

    async def first_accepted(self) -> UpstreamReply:
        """Or else the last refusal."""
        plan, outgoing = self._plan, self._plan.outgoing
        reply = await self._sender.send(outgoing)
        if plan.refit is None and not plan.is_rewritten and len(plan.upstreams) < 2:
            return reply
        complaint = await self.complaint(reply)
        for _ in range(MOST_REFITS):
            if complaint is None or (shorter := await self._refitted(outgoing, complaint)) is None:
                break
            outgoing, reply = shorter, await self._sender.send(shorter)
            complaint = await self.complaint(reply)
        if complaint is None or (
            outgoing.body in (None, plan.original.body) and not plan.is_switched
        ):
            return reply
        return await self._fall_back(outgoing, complaint)

    async def complaint(self, reply: UpstreamReply) -> str | None:
        call = self._sender.last
        if call.outgoing.session and not 400 <= reply.status < 500:
            return None  # the agent may have run its tools, and must not be asked to again
        complaint = await complaint_in(reply, call.outgoing.target.format, self._outlet)
        call.refused = complaint is not None
        return complaint

    async def _refitted(self, outgoing: Outgoing, complaint: str) -> Outgoing | None:
        """Another rewrite, where the original would not fit either."""
        plan, target = self._plan, outgoing.target
        if not (plan.turn and plan.account and plan.refit and outgoing.forecast):
            return None
        size, limit = outgoing.forecast.bill.sent.tokens, prompt_limit(plan.turn, target)
        if windows.is_overflow(complaint):
            if plan.turn.continues or plan.turn.partial:
                return None  # its size is out of our sight
            parts = (each for said in plan.turn.messages for each in said.attachments if each.part)
            counted = size if all(each.kind == "image" for each in parts) else None
            reply_tokens = plan.turn.max_tokens or 0
            windows.learn_overflow(target.profile, complaint, counted, reply_tokens, self._now)
            shorter = None if plan.is_switched else await self._sender.pipeline.refitted(plan)
            is_shorter = shorter and shorter.forecast and shorter.forecast.bill.sent.tokens < size
            return shorter if is_shorter else None
        blamed, fits = (
            self._blamed(outgoing, complaint),
            plan.account.original.tokens <= (limit or 10**9),
        )
        if fits or blamed not in (Refused.TOOLS, Refused.REPLY_SCHEMA):
            return None
        target.profile.learn_refusal(blamed, self._now)
        return await self._sender.pipeline.refitted(plan)

    async def _fall_back(self, refused: Outgoing, complaint: str) -> UpstreamReply:
        is_overflow, last = windows.is_overflow(complaint), self._sender.last.reply
        blamed = self._blamed(refused, complaint)
        because = "too-long" if is_overflow else _FALLBACKS[blamed]
        if blamed is None and not is_overflow and last and last.status == 200:
            because = "error-in-reply"  # as a rule a passing fault, which teaches nothing
            # The original would cost the conversation its earlier edits, and with them its cache.
            if self._plan.account and self._plan.account.ledger.has_edits:
                again = await self._sender.send(refused)
                if await self.complaint(again) is None:
                    return again
        reply = await self._sender.send_original(because)
        is_accepted = reply.status == 200 and await self.complaint(reply) is None
        if is_accepted and blamed and not is_overflow and refused.forecast:
            refused.target.profile.learn_refusal(blamed, self._now)
        return reply

    def _blamed(self, outgoing: Outgoing, complaint: str) -> Refused | None:
        gating = self._plan.gating
        is_gated = gating is not None and gating.edits
        return lessons.blamed_for(complaint, outgoing, self._plan.is_switched, is_gated)
