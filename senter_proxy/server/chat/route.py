"""A request in one of the three chat formats, from its plan to its record."""

import asyncio
import time
from dataclasses import dataclass, field

from aiohttp import web

from senter_proxy.decision import Decision, Route
from senter_proxy.pipeline import finish
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.pipeline.plan import Plan
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.modes import Mode
from senter_proxy.replay.recorder import Recorder
from senter_proxy.server.chat import local_reply
from senter_proxy.server.chat.delivery import Delivery, decision_headers
from senter_proxy.server.chat.forwarding import Forwarding
from senter_proxy.server.relay import Relay, RelayError
from senter_proxy.server.telemetry.request_log import RequestLog
from senter_proxy.turn import Inbound
from senter_proxy.wire.formats import format_of

_NOT_ACTING = {Mode.OFF: "mode-off", Mode.SHADOW: "shadow-mode", Mode.CANARY: "outside-canary"}
_UNDECIDED = Decision(Route.PASS, "client-left")


def not_acting(settings: Settings) -> Decision:
    policy = settings.policy
    unacknowledged = policy.running_mode is not policy.mode
    return Decision(Route.PASS, "not-acknowledged" if unacknowledged else _NOT_ACTING[policy.mode])


@dataclass
class ChatRoute:
    pipeline: Pipeline
    relay: Relay
    log: RequestLog
    recorder: Recorder | None
    _shadowing: set[asyncio.Task[Plan]] = field(default_factory=set)
    _unreported: set[Delivery] = field(default_factory=set)

    async def handle(
        self, request: web.Request, inbound: Inbound, settings: Settings
    ) -> web.StreamResponse:
        pipeline, started = self.pipeline, time.perf_counter()
        self._report_finished()  # this request may follow one of them
        acting = pipeline.acts_on(inbound, settings)
        plan, beside = Plan(not_acting(settings) if not acting else _UNDECIDED, settings), None
        if not acting and settings.policy.running_mode.decides:
            beside = asyncio.create_task(pipeline.plan(inbound, settings, shadow=True))
            self._shadowing.add(beside)
            beside.add_done_callback(self._shadowing.discard)
        decided = started

        def ended(delivery: Delivery) -> None:
            timings = (decided - started, time.perf_counter() - started)
            if self.recorder:
                self.recorder.write(inbound, plan, delivery.status, delivery.reply, timings[1])
            if beside is None:
                self._conclude(plan, plan, delivery, timings)
            else:
                beside.add_done_callback(
                    lambda task: self._conclude(plan, task.result(), delivery, timings)
                )

        is_read = settings.policy.running_mode.decides or self.recorder is not None
        delivery = Delivery(format_of(inbound), ended, is_read, unreported=self._unreported)
        try:
            if acting:
                await pipeline.services.notebook.room()
                plan = await pipeline.plan(inbound, settings)
                decided = plan.decided_at
            if plan.decision.route.is_local:
                return await local_reply.respond(
                    request, plan, pipeline.services.models.tokens, delivery
                )
            return await Forwarding(
                request, inbound, plan, self.relay, pipeline, delivery, acting
            ).run()
        except RelayError as error:
            delivery.status = error.status
            return error.response(decision_headers(plan.decision))
        finally:
            delivery.end()

    def _report_finished(self) -> None:
        for delivery in tuple(self._unreported):
            delivery.report()

    async def finish_shadowing(self) -> None:
        self._report_finished()
        await asyncio.gather(*self._shadowing)

    def _conclude(
        self, done: Plan, decided: Plan, delivery: Delivery, timings: tuple[float, float]
    ) -> None:
        """In shadow, what was `done` and what was `decided` differ."""
        self.log.chat(done, decided, delivery, *timings)
        finish.conclude(self.pipeline.services, decided, delivery.reply, delivery.shown)
