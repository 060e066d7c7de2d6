"""The aiohttp application: its routes, what stands around all of them, and its start and end."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Iterator
from functools import partial

import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from senter_proxy.answers.plugins.hosting import media_store
from senter_proxy.decision import Decision, Route
from senter_proxy.failure import HttpError, describe
from senter_proxy.language.secrets import finders
from senter_proxy.models.heads import load_gate_heads, load_heads
from senter_proxy.models.heap import return_free_memory
from senter_proxy.models.sketch import load_table
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.pipeline.services import Services
from senter_proxy.pipeline.writer.writer import Writer
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.replay.recorder import Recorder
from senter_proxy.server.access import Admission, add_cors_headers
from senter_proxy.server.admin.api import add_admin_api
from senter_proxy.server.chat.route import ChatRoute
from senter_proxy.server.connections import ClientConnections
from senter_proxy.server.dashboard.pages import add_dashboard
from senter_proxy.server.intake import SETTINGS, Intake
from senter_proxy.server.relay import error_response, errors_in_the_clients_format
from senter_proxy.server.routes import own_responses, sidecar
from senter_proxy.server.routes.explain import explain
from senter_proxy.server.routes.health import health
from senter_proxy.server.routes.media import serve_media
from senter_proxy.server.routes.models.ollama_api import OllamaApi, is_a_load
from senter_proxy.server.routes.models.table import model_routes
from senter_proxy.server.routes.passthrough import Passthrough
from senter_proxy.server.telemetry.request_log import RequestLog
from senter_proxy.supervision import reported, stop, supervised
from senter_proxy.turn import Json
from senter_proxy.upstreams.client import UpstreamClient
from senter_proxy.upstreams.destinations import destinations
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.coding import serialise
from senter_proxy.wire.formats import CHAT, DEPLOYMENTS, FORMATS, OLLAMA
from senter_proxy.wire.large.aside import aside
from senter_proxy.wire.responses import response_ids

log = structlog.get_logger()

POLICY_POLL_S = 1.0
TRIM_EVERY_S = 10
_ANY = "(?s:.*)"
_BASES = ("/v1", "", "/openai/v1", "/openai")  # what a client's base URL may end in
_WITH_INPUT = (
    "/responses/compact",
    "/responses/input_tokens",
    "/conversations",
    "/conversations/{id}/items",
)


class Proxy:
    def __init__(
        self, live: LiveSettings, admission: Admission, recorder: Recorder | None = None
    ) -> None:
        self._live, self.admission, self._intake = live, admission, Intake(admission.exposed)
        self.services = Services(live.sources.home)
        self.pipeline = Pipeline(self.services)
        self._client = UpstreamClient()
        self._log = RequestLog(live.sources.home, self.services.models)
        self.writer = Writer(
            self.services, self._client.send, lambda: live.current().policy, self._log.written
        )
        self.chat = ChatRoute(self.pipeline, self._client, self._log, recorder, self.writer)
        self._other = Passthrough(self.pipeline, self._client, admission, self._intake, self._log)
        self.connections = ClientConnections()
        self._is_warm = False

    def application(self) -> web.Application:
        app = web.Application(middlewares=[errors_in_the_clients_format, self._admitting])
        app.on_response_prepare.append(add_cors_headers)
        add_dashboard(app)
        add_admin_api(app, self._live, self.pipeline, self._health, self.admission.exposed)
        app.add_routes(self._routes())
        app.cleanup_ctx.append(self._running)
        return app

    def _routes(self) -> Iterator[web.RouteDef]:
        other = self._other
        yield web.get("/health", self._show_health)
        yield web.get("/senter/metrics", self._show_metrics)
        yield web.get("/senter/destinations", self._show_destinations)
        yield web.post("/senter/explain", self._explain)
        yield web.get(f"{media_store.ROUTE}{{name}}", partial(serve_media, self._live.sources.home))
        yield web.route("*", f"/senter/{{path:{_ANY}}}", _no_such_route)
        yield from (web.post(sidecar.PREFIX + gate, sidecar.answer) for gate in sidecar.GATES)
        yield web.route("*", f"{sidecar.PREFIX}{{path:{_ANY}}}", sidecar.answer)
        yield web.post(f"{DEPLOYMENTS}{{deployment}}{CHAT.path}", partial(self._chat, CHAT))
        for base in _BASES:
            for end in ("", "/"):
                for wire in FORMATS.values():
                    if wire.prefix or not base:
                        yield web.post(base + wire.path + end, partial(self._chat, wire))
                for path in _WITH_INPUT:
                    yield web.post(base + path + end, other.handler(other.without_our_ids))
            ours = f"{base}/responses/{response_ids.RESPONSE}{{id:[^/]*}}"
            yield web.route("*", ours, own_responses.answer)
            yield web.route("*", f"{ours}/{{part:{_ANY}}}", own_responses.answer)
        yield from model_routes(other)
        yield web.route("*", f"/{{path:{_ANY}}}", other.handler(other.untouched))

    async def _running(self, _: web.Application) -> AsyncIterator[None]:
        async def poll() -> None:
            """So that a bad edit is reported, and models load, with no request to prompt it."""
            for second in itertools.count():
                if second % TRIM_EVERY_S == 0:
                    return_free_memory()
                await self._log.expire_if_due(self._settings().policy.logs)
                await asyncio.sleep(POLICY_POLL_S)

        self.services.resume(self._live.current())
        polling = supervised("policy polling", poll)
        self.warming = reported("warm-up", self._warm_up())
        masking = reported("loading the rules for secrets", self._load_masking())
        writing = supervised("notebook.writer", self.writer.run)
        yield
        await stop(writing)
        polling.cancel()
        masking.cancel()
        await asyncio.wait([self.warming])
        await self.chat.finish_shadowing()
        await self._client.close()
        await self.services.close()
        self._log.close()

    async def _warm_up(self) -> None:
        """What a decision needs is loaded first and alone: the rest would starve early requests."""
        try:
            for load in (load_heads, load_table, load_gate_heads, self._live.finish_loading):
                await asyncio.to_thread(load)
        finally:
            self._is_warm = True
            self._settings()

    async def _load_masking(self) -> None:
        """Last, so that the proxy is ready no later. An earlier need loads the rules itself."""
        await asyncio.wait([self.warming])
        await self.services.settled()
        await asyncio.to_thread(finders)

    def _settings(self) -> Settings:
        settings = self._live.current()
        if self._is_warm:
            self.services.follow(settings)
        else:
            self.services.follow_wiring(settings.policy)
        return settings

    async def _health(self) -> Json:
        policy = self._settings().policy
        problems = {"policy": self._live.problem, "access": self.admission.problem(policy.access)}
        problems["notebook.writer"] = self.writer.problem
        return await health(self.services, policy, self.admission.exposed, problems)

    async def _show_health(self, _: web.Request) -> web.Response:
        return web.json_response(await self._health())

    async def _show_metrics(self, request: web.Request) -> web.Response:
        return self._log.metrics.response(request, await self._health())

    async def _show_destinations(self, request: web.Request) -> web.Response:
        await asyncio.shield(self.chat.finish_shadowing())  # `run` reads the decision log next
        found = destinations(request[SETTINGS].policy)
        return web.json_response({name: each._asdict() for name, each in found.items()})

    @web.middleware
    async def _admitting(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Around every route: admission, and the reply to an `HttpError`."""
        started, cause = time.perf_counter(), {}
        request[SETTINGS] = settings = self._settings()
        try:
            try:
                self.connections.asked(request)
                preflight = self.admission.admit(request, settings.policy.access)
            except HttpError as refusal:
                cause = {"cause": refusal.message}  # a browser hides the reply from the person
                raise
            if preflight is not None:
                return preflight
            self._client.check_for_loop(request)
            if "websocket" in request.headers.get("Upgrade", "").lower():
                raise HttpError(426, "websocket_unsupported", "senter-proxy relays HTTP only.")
            return await handler(request)
        except HttpError as error:
            refused = Decision(Route.PASS, error.code.replace("_", "-"))
            took = time.perf_counter() - started
            self._log.relayed(
                request.method, _loggable(request), refused, error.status, took, **cause
            )
            return error_response(error, refused)
        except web.HTTPException:
            raise
        except Exception as error:
            log.error("a request failed inside the proxy", cause=describe(error))
            raise

    async def _chat(self, wire: Format, request: web.Request) -> web.StreamResponse:
        async with self._intake.holding(request, wire) as inbound:
            if wire is OLLAMA and is_a_load(request, inbound):
                load = partial(OllamaApi(self._other).load, inbound)
                return await self._other.handler(load, dispatches=True)(request)
            return await self.chat.handle(request, inbound, request[SETTINGS])

    async def _explain(self, request: web.Request) -> web.Response:
        async with self._intake.holding(request, CHAT) as inbound:
            explained = await explain(self.pipeline, inbound, request[SETTINGS])
            body = await aside(inbound, serialise, explained, len(inbound.raw))
        return web.Response(body=body, content_type="application/json")


async def _no_such_route(_: web.Request) -> web.Response:
    raise HttpError(404, "not_found", "No such route. The dashboard is at /senter/.")


def _loggable(request: web.Request) -> str:
    """An id of ours holds conversation text, and a file's name is its key."""
    for prefix in (response_ids.RESPONSE, media_store.ROUTE):
        if prefix in request.path:
            return request.path.partition(prefix)[0] + prefix
    return request.path
