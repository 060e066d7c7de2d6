"""The aiohttp application: a few routes of our own, and a relay for every other."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from senter_proxy import __version__
from senter_proxy.answers.plugins.hosting import media_store
from senter_proxy.decision import Decision, Route
from senter_proxy.failure import describe
from senter_proxy.models.heads import load_gate_heads, load_heads
from senter_proxy.models.heap import return_free_memory
from senter_proxy.models.sketch import load_table
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.pipeline.services import Services
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.replay.recorder import Recorder
from senter_proxy.server.access import Admission, add_cors_headers
from senter_proxy.server.admin.api import add_admin_api
from senter_proxy.server.chat.delivery import CLIENT_LEFT, decision_headers
from senter_proxy.server.chat.route import ChatRoute
from senter_proxy.server.dashboard.pages import add_dashboard
from senter_proxy.server.intake import Intake
from senter_proxy.server.relay import Relay, RelayError, pass_on, speaks_messages
from senter_proxy.server.routes import own_responses, sidecar
from senter_proxy.server.routes.explain import explain
from senter_proxy.server.routes.media import serve_media
from senter_proxy.server.routes.model_list import list_models
from senter_proxy.server.telemetry.request_log import RequestLog
from senter_proxy.turn import Json
from senter_proxy.wire.coding import serialise
from senter_proxy.wire.formats import format_at
from senter_proxy.wire.responses import response_ids

log = structlog.get_logger()

POLICY_POLL_S = 1.0
TRIM_EVERY_S = 10
NOT_CHAT = Decision(Route.PASS, "not-chat")
SETTINGS = web.RequestKey("settings", Settings)  # the same from a request's start to its end


class Proxy:
    def __init__(
        self, live: LiveSettings, admission: Admission, recorder: Recorder | None = None
    ) -> None:
        self._live, self.admission, self._intake = live, admission, Intake(admission.exposed)
        self.pipeline = Pipeline(Services(live.sources.home))
        self._relay = Relay()
        self._log = RequestLog(live.sources.home, self.pipeline.services.models)
        self.chat = ChatRoute(self.pipeline, self._relay, self._log, recorder)
        self._is_warm = False

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._admitting])
        app.on_response_prepare.append(add_cors_headers)
        app.router.add_get("/health", self._show_health)
        app.router.add_get("/senter/metrics", self._show_metrics)
        add_dashboard(app)
        add_admin_api(app, self._live, self.pipeline, self._health)
        app.router.add_route("*", r"/{path:(?s:.*)}", self._handle)
        app.cleanup_ctx.append(self._running)
        return app

    async def _running(self, _: web.Application) -> AsyncIterator[None]:
        async def poll() -> None:
            """So that a bad edit is reported, and models load, with no request to prompt it."""
            for second in itertools.count():
                if second % TRIM_EVERY_S == 0:
                    return_free_memory()
                await self._log.expire_if_due(self._settings().policy.logs)
                await asyncio.sleep(POLICY_POLL_S)

        self.pipeline.services.resume(self._live.current())
        polling = asyncio.create_task(poll())
        self.warming = asyncio.create_task(self._warm_up())
        yield
        polling.cancel()
        await self.warming
        await self.chat.finish_shadowing()
        await self._relay.close()
        await self.pipeline.services.close()
        self._log.close()

    async def _warm_up(self) -> None:
        """What a decision needs is loaded first and alone: the rest would starve early requests."""
        try:
            for load in (load_heads, load_table, load_gate_heads, self._live.finish_loading):
                await asyncio.to_thread(load)
        finally:
            self._is_warm = True
            self._settings()

    def _settings(self) -> Settings:
        settings = self._live.current()
        if self._is_warm:
            self.pipeline.services.follow(settings)
        return settings

    async def _health(self) -> Json:
        policy, pipeline = self._settings().policy, self.pipeline
        index = pipeline.services.notebook.index
        problems = {
            **pipeline.services.models.problems,
            **pipeline.services.plugins.problems,
            "policy": self._live.problem,
            "access": self.admission.problem(policy.access),
            "notebook": pipeline.services.notebook.problem,
            "index": index and index.problem,
        }
        loaded = (
            pipeline.services.models.ready
            and pipeline.services.plugins.ready
            and pipeline.services.notebook.ready
        )
        return {
            "service": "ok",
            "version": __version__,
            "mode": policy.running_mode,
            "configured_mode": policy.mode,
            "ready": loaded or not policy.running_mode.decides,
            "backlog": await pipeline.services.notebook.backlog(),
            "problems": {part: problem for part, problem in problems.items() if problem},
        }

    async def _show_health(self, _: web.Request) -> web.Response:
        return web.json_response(await self._health())

    async def _show_metrics(self, request: web.Request) -> web.Response:
        return self._log.metrics.response(request, await self._health())

    @web.middleware
    async def _admitting(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Around every route: admission, and the reply to a `RelayError`."""
        started, cause = time.perf_counter(), {}
        request[SETTINGS] = settings = self._settings()
        try:
            try:
                preflight = self.admission.admit(request, settings.policy.access)
            except RelayError as refusal:
                cause = {"cause": refusal.message}  # a browser hides the reply from the person
                raise
            return await handler(request) if preflight is None else preflight
        except RelayError as error:
            refused = Decision(Route.PASS, error.code.replace("_", "-"))
            took = time.perf_counter() - started
            self._log.relayed(
                request.method, _loggable(request), refused, error.status, took, **cause
            )
            return error.response(decision_headers(refused))
        except web.HTTPException:
            raise
        except Exception as error:
            log.error("a request failed inside the proxy", cause=describe(error))
            raise

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        settings, started, path = request[SETTINGS], time.perf_counter(), request.path
        self._relay.check_for_loop(request)
        if "websocket" in request.headers.get("Upgrade", "").lower():
            raise RelayError(426, "websocket_unsupported", "senter-proxy relays HTTP only.")
        if path.startswith(media_store.ROUTE):
            return serve_media(request, self._live.sources.home)
        if path.startswith("/senter/"):
            return await self._explain(request, settings)
        if path.startswith(sidecar.PREFIX):
            return await sidecar.answer(request, settings.rules.gates)
        if ours := own_responses.BY_ID.fullmatch(path):
            return own_responses.answer(request.method, *ours.groups())
        settings = settings.for_messages if speaks_messages(request) else settings
        if request.method == "POST" and (wire_format := format_at(path)):
            async with self._intake.holding(
                request, settings.policy.limits, wire_format
            ) as inbound:
                return await self.chat.handle(request, inbound, settings)

        def record(status: int) -> None:
            self._log.relayed(request.method, path, NOT_CHAT, status, time.perf_counter() - started)

        try:
            response = await self._relay_other(request, settings)
        except asyncio.CancelledError:
            record(CLIENT_LEFT)
            raise
        record(response.status)
        return response

    async def _explain(self, request: web.Request, settings: Settings) -> web.Response:
        if (request.method, request.path) != ("POST", "/senter/explain"):
            raise RelayError(404, "not_found", "No such route. The dashboard is at /senter/.")
        async with self._intake.holding(request, settings.policy.limits, "chat") as inbound:
            explained = await explain(self.pipeline, inbound, settings)
        return web.Response(body=serialise(explained), content_type="application/json")

    async def _relay_other(self, request: web.Request, settings: Settings) -> web.StreamResponse:
        policy, headers = settings.policy, decision_headers(NOT_CHAT)
        # Admission lets a few paths in without a key. None of them may go upstream so.
        self.admission.check_key(request, policy.access)
        has_aliases = self.pipeline.services.models.llm is not None and policy.running_mode.acts
        has_aliases &= not speaks_messages(request)
        if has_aliases and request.method == "GET" and request.path.startswith("/v1/models"):
            listed = await list_models(request, self._relay, policy, headers)
            if listed is not None:
                return listed
        if request.method == "POST" and own_responses.WITH_INPUT.fullmatch(request.path):
            async with self._intake.holding(request, policy.limits, "responses") as inbound:
                repaired = own_responses.repaired_or_refused(inbound, settings)
                raw = serialise(repaired) if repaired else inbound.raw
                reply = await self._relay.send(request, policy.upstream, raw, bool(repaired))
            return await pass_on(request, reply, headers)
        body = request.content if request.body_exists else None
        return await pass_on(
            request, await self._relay.send(request, policy.upstream, body), headers
        )


def _loggable(request: web.Request) -> str:
    """An id of ours holds conversation text, and a file's name is its key."""
    for prefix in (response_ids.RESPONSE, media_store.ROUTE):
        if prefix in request.path:
            return request.path.partition(prefix)[0] + prefix
    return request.path
