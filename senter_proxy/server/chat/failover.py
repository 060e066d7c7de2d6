"""Going on to the next upstream, for as long as the client has been sent nothing."""

import time

from senter_proxy.failure import Exhausted, HttpError, NotSent, Unreachable
from senter_proxy.pipeline.plan import Plan
from senter_proxy.server.chat.acceptance import Acceptance
from senter_proxy.server.chat.outlet import Outlet
from senter_proxy.server.chat.sender import Sender
from senter_proxy.upstreams.reply import UpstreamReply

TOO_MANY_REQUESTS = 429


class Failover:
    def __init__(self, sender: Sender, outlet: Outlet) -> None:
        self._sender, self._outlet = sender, outlet
        self._rests = sender.pipeline.services.dispatcher.rests
        self._last_real: tuple[Plan, UpstreamReply] | None = None

    async def first_answer(self) -> UpstreamReply:
        """Or else the last error that an upstream gave, which says more than one of ours."""
        sender = self._sender
        while True:
            outcome: UpstreamReply | HttpError
            try:
                outcome = await Acceptance(sender, self._outlet).first_accepted()
            except HttpError as error:
                outcome = error
            # The request itself is at fault, or we are.
            if not sender.delivery.calls or isinstance(outcome, Exhausted):
                break
            cause = self._failure_in(outcome)
            if cause is None or not self._may_go_on(outcome):
                break
            if isinstance(outcome, UpstreamReply) and outcome.status != 200:
                self._last_real = sender.plan, outcome
            sender.delivery.failed[sender.plan.upstreams[0]] = cause
            self._follow(await sender.pipeline.failed_over(sender.plan))
        if isinstance(outcome, UpstreamReply):
            return outcome
        if self._last_real is None or self._outlet.has_begun:
            raise outcome
        sender.delivery.failed[sender.plan.upstreams[0]] = outcome.code.replace("_", "-")
        self._follow(self._last_real[0])
        return self._last_real[1]

    def _follow(self, plan: Plan) -> None:
        self._sender.delivery.plan = self._outlet.plan = plan

    def _failure_in(self, outcome: UpstreamReply | HttpError) -> str | None:
        """Its cause, if another upstream might do better. The one that failed is given a rest."""
        call, course, now = self._sender.last, self._sender.plan.course, time.time()
        target, error = (
            call.outgoing.target,
            outcome if isinstance(outcome, HttpError) else call.error,
        )
        status = error.status if error else outcome.status
        cause = error.code.replace("_", "-") if error else f"status-{status}"
        if isinstance(error, Unreachable):
            self._rests.unreachable(target, now)
        elif (status == TOO_MANY_REQUESTS or status >= 500) and not call.refused:
            self._rests.failed(target, course.owner, cause, outcome.headers, now)
        elif status == 200 and call.refused:
            return "error-in-reply"
        elif isinstance(outcome, UpstreamReply) and outcome.is_hollow:
            self._rests.failed(target, course.owner, cause := "empty-reply", {}, now)
        elif status < 400:
            self._rests.answered(target, course.owner)
            return None
        elif status < 500 and target.name == course.asked:
            return None  # the client would have been told the same with no proxy
        return cause

    def _may_go_on(self, outcome: UpstreamReply | HttpError) -> bool:
        if len(self._sender.plan.upstreams) < 2 or self._outlet.has_begun:
            return False
        # An agent that may have run its tools must not have them run again by another.
        has_not_started = isinstance(outcome, NotSent) or 400 <= outcome.status < 500
        return has_not_started or not self._sender.last.may_run_tools
