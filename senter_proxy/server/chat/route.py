"""A request in one of the chat formats, from its plan to its record."""

import asyncio
import contextlib
import time
from collections.abc import Coroutine, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import structlog
from aiohttp import web

from senter_proxy.failure import Exhausted, HttpError, describe
from senter_proxy.pipeline import booking
from senter_proxy.pipeline.finish import Result, conclude, drop_edits, voids_edits
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.writer.writer import Writer
from senter_proxy.policy.loading import Settings
from senter_proxy.replay.recorder import Recorder
from senter_proxy.server.chat import local_reply
from senter_proxy.server.chat.delivery import Delivery
from senter_proxy.server.chat.forwarding import forward
from senter_proxy.server.chat.sender import Sender
from senter_proxy.server.relay import error_response, plan_headers
from senter_proxy.server.telemetry.request_log import RequestLog
from senter_proxy.turn import Inbound, Turn
from senter_proxy.upstreams.client import UpstreamClient
from senter_proxy.upstreams.repairs import Repairs
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.large.aside import aside, is_large

log = structlog.get_logger()

T = TypeVar("T")


@contextlib.contextmanager
def _logging_failure() -> Iterator[None]:
    """In a callback. The event loop's own report would print the request, its key included."""
    try:
        yield
    except Exception as error:
        log.error("a finished request could not be recorded", cause=describe(error))


@dataclass
class ChatRoute:
    pipeline: Pipeline
    client: UpstreamClient
    log: RequestLog
    recorder: Recorder | None
    writer: Writer
    repairs: Repairs = field(default_factory=Repairs)
    _background: set[asyncio.Task[Any]] = field(default_factory=set)
    _unreported: set[Delivery] = field(default_factory=set)

    async def handle(
        self, request: web.Request, inbound: Inbound, settings: Settings
    ) -> web.StreamResponse:
        pipeline, started = self.pipeline, time.perf_counter()
        self._report_finished()  # this request may follow one of them
        policy, beside = settings.policy, None

        def ended(delivery: Delivery) -> None:
            took_s = time.perf_counter() - started
            with _logging_failure():
                self._finish(inbound, delivery.result(), beside, took_s, is_read)

        is_read = policy.running_mode.decides or policy.is_wired or self.recorder is not None
        abandoned = partial(pipeline.abandoned, inbound, settings)
        delivery = Delivery(abandoned, ended, is_read, self._unreported)
        try:
            acting, turn = await pipeline.acts_on(inbound, settings)
            if acting:
                delivery.plan = await pipeline.plan(inbound, settings, turn)
                if delivery.plan.turn:
                    await pipeline.services.notebook.room(delivery.plan.turn.owner_key)
            else:
                delivery.plan = await pipeline.not_acting(inbound, settings, turn)
                beside = self._shadow(inbound, delivery.plan)
            self.writer.saw(delivery.plan)
            return await self._carry_out(request, inbound, delivery)
        except HttpError as error:
            if isinstance(error, Exhausted):
                log.warning("a request was refused", cause=error.message)
            delivery.status, delivery.error = error.status, error
            response = error_response(error, delivery.plan.decision)
            response.headers.update(plan_headers(delivery.plan))
            response.headers.pop("X-Senter-Upstream", None)  # none gave this reply
            return response
        finally:
            delivery.end()

    async def finish_shadowing(self) -> None:
        self._report_finished()
        await asyncio.gather(*self._background)

    def _shadow(self, inbound: Inbound, real: Plan) -> asyncio.Task[Plan] | None:
        if not real.settings.policy.running_mode.decides or real.course.is_private:
            return None
        planning = self.pipeline.plan(inbound, real.settings, real.turn, shadow=True)
        return self._in_the_background(planning)

    def _in_the_background(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        self._background.add(task := asyncio.create_task(work))
        task.add_done_callback(self._background.discard)
        return task

    async def _carry_out(
        self, request: web.Request, inbound: Inbound, delivery: Delivery
    ) -> web.StreamResponse:
        pipeline, plan = self.pipeline, delivery.plan
        if plan.decision.route.is_local:
            return await local_reply.respond(
                request, plan, pipeline.services.models.tokens, delivery
            )
        if not plan.upstreams:
            raise plan.course.refusal()
        with contextlib.ExitStack() as replies:
            sender = Sender(
                request, inbound, pipeline, self.client, self.repairs, delivery, replies
            )
            return await forward(sender, pipeline.services.notebook)

    def _report_finished(self) -> None:
        for delivery in tuple(self._unreported):
            delivery.report()

    def _finish(
        self,
        inbound: Inbound,
        done: Result,
        beside: asyncio.Task[Plan] | None,
        took_s: float,
        is_read: bool,
    ) -> None:
        """In shadow, what was `done` and what was decided `beside` it differ."""
        services, plan = self.pipeline.services, done.plan
        booking.mark(services, done)
        is_voiding = voids_edits(services, inbound, done)
        charges = partial(booking.charges, done, services.models.tokens)

        def record(decided: Result, charged: Mapping[str, float]) -> None:
            with _logging_failure():
                self.log.chat(done, decided, charged, took_s, is_read)
                conclude(services, decided)
                if decided is not done:
                    booking.mark(services, decided)

        def settle(turn: Turn | None, charged: Mapping[str, float]) -> None:
            booking.charge(services, plan, charged)
            if is_voiding and turn:
                drop_edits(services, turn, done)
            if self.recorder and not plan.course.is_private:
                self.recorder.write(inbound, plan, done.status, done.reply, took_s)
            if beside is None:
                record(done, charged)
            else:
                supposed = partial(Result.supposed, status=done.status, reply=done.reply)
                beside.add_done_callback(lambda task: record(supposed(task.result()), charged))

        async def settle_later() -> None:
            turn = plan.turn
            with _logging_failure():
                with contextlib.suppress(Unreadable):
                    turn = turn or await self.pipeline.read(inbound, plan.settings)
                settle(turn, await aside(inbound, charges))

        turn = plan.turn
        # At once wherever that is quick, since the conversation's next request builds on it.
        if is_large(inbound) and (booking.must_count(done) if turn else is_voiding):
            self._in_the_background(settle_later())
            return
        if is_voiding and turn is None:
            with contextlib.suppress(Unreadable):
                turn = services.threads.read_at_once(inbound, plan.settings)
        settle(turn, charges())
