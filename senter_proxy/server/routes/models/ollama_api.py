"""What Ollama's apps ask besides a chat, answered for an upstream that is not Ollama."""

import asyncio
import contextlib
from dataclasses import dataclass

from aiohttp import web

from senter_proxy.failure import HttpError, Unreachable
from senter_proxy.policy.wiring.upstream import SENTER
from senter_proxy.server.intake import SETTINGS
from senter_proxy.server.relay import pass_on
from senter_proxy.server.routes.models import entries
from senter_proxy.server.routes.models.offers import PATIENCE_S, Offer, Offers, leads_to
from senter_proxy.server.routes.passthrough import HEADERS, Passthrough, headers_from
from senter_proxy.turn import Inbound, Json
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.coding import Unreadable, serialise
from senter_proxy.wire.formats import OLLAMA, read_body
from senter_proxy.wire.ollama.ollama_reply import loaded

VERSION = "0.24.0"  # of the API that is spoken. Apps refuse one that is old, or no number.
LONGEST_LOAD = 4096  # bytes
_SAID = ("messages", "prompt", "system", "images", "suffix")
# What an app asks to see whether Ollama is there.
SIGNS_OF_LIFE: dict[str, str | Json] = {
    "/": "Ollama is running",
    "/api/version": {"version": VERSION},
    "/api/ps": {"models": []},
}


@dataclass(frozen=True)
class _About:
    """A request that names a model and holds no conversation, so only that name directs it."""

    name: str
    target: Target
    asked: Asked

    @classmethod
    def of(cls, request: web.Request, inbound: Inbound, body: Json) -> "_About":
        policy = request[SETTINGS].policy
        key = "model" if body.get("model") else "name"  # the older field
        name = given if isinstance(given := body.get(key), str) else ""
        upstream, model_id = leads_to(name, policy)
        target = Target.of(policy, OLLAMA, policy.running_mode.acts, upstream)
        if name and name == model_id and target.renames:
            model_id = target.model
        asked = Asked.of(request, inbound.raw)
        renamed = asked.with_body(serialise(body | {key: model_id}))
        return cls(name, target, asked if model_id == name else renamed)


def is_a_load(request: web.Request, inbound: Inbound) -> bool:
    """A chat or a generation with nothing to go on loads a model, or unloads it."""
    body = _body_of(request, inbound) if len(inbound.raw) <= LONGEST_LOAD else {}
    return bool(body.get("model")) and not any(map(body.get, _SAID))


def _body_of(request: web.Request, inbound: Inbound) -> Json:
    try:
        return read_body(inbound, request[SETTINGS])
    except Unreadable:
        return {}


@dataclass(frozen=True)
class OllamaApi:
    other: Passthrough

    async def sign_of_life(self, request: web.Request, main: Target) -> web.StreamResponse:
        """An app must not give up on every upstream because main is down, or is not Ollama."""
        is_browser = request.path == "/" and "text/html" in request.headers.get("Accept", "")
        if is_browser or not (main.is_translated or request[SETTINGS].policy.upstreams):
            return await self.other.untouched(request, main)
        if not main.is_translated and (relayed := await self._if_it_answers(request, main)):
            return await pass_on(request, relayed, headers_from(main))
        sign = SIGNS_OF_LIFE[request.path]
        if isinstance(sign, str):
            return web.Response(text=sign, headers=HEADERS)
        return web.json_response(sign, headers=HEADERS)

    async def show(self, request: web.Request, main: Target) -> web.StreamResponse:
        async with self.other.intake.holding(request, OLLAMA) as inbound:
            about = _About.of(request, inbound, _body_of(request, inbound))
            if not about.target.is_translated:
                return await self._relayed(request, about)
        if not about.name:
            raise HttpError(400, "unreadable", "The request names no model.")
        with Offers(request, OLLAMA, self.other.client) as offers:
            offer = await offers.named(about.name)
        return web.json_response(entries.shown(offer, await self._window(offer)), headers=HEADERS)

    async def generate(self, request: web.Request, main: Target) -> web.StreamResponse:
        policy = request[SETTINGS].policy
        if not (main.is_translated or policy.has_a_choice or policy.senter.llm):
            return await self.other.untouched(request, main)
        async with self.other.intake.holding(request, OLLAMA) as inbound:
            if is_a_load(request, inbound):
                return await self.load(inbound, request, main)
            return await self.other.beside_a_turn(request, inbound)

    async def load(self, inbound: Inbound, request: web.Request, _: Target) -> web.StreamResponse:
        """Only Ollama has anything to load. While it is down, a fallback will take the chat."""
        body = _body_of(request, inbound)
        about = _About.of(request, inbound, body)
        try:
            if not about.target.is_translated:
                return await self._relayed(request, about)
        except Unreachable:
            if not about.target.settings.fallback:
                raise
        answer = loaded(body)
        if request.path == "/api/generate":
            answer["response"] = answer.pop("message")["content"]
        return web.json_response(answer, headers=HEADERS)

    async def _relayed(self, request: web.Request, about: _About) -> web.StreamResponse:
        reply = await self.other.send(about.asked, about.target)
        return await pass_on(request, reply, headers_from(about.target))

    async def _window(self, offer: Offer) -> int | None:
        target, profiles = offer.target, self.other.pipeline.services.profiles
        if window := target.settings.context_tokens or offer.model.window:
            return window
        if target.name == SENTER:
            return None
        listing = profiles.listing(target.url, offer.model.id)
        await asyncio.shield(profiles.settled())
        return listing.window

    async def _if_it_answers(self, request: web.Request, main: Target) -> UpstreamReply | None:
        with contextlib.suppress(HttpError, TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                reply = await self.other.send(Asked.of(request, None), main)
            if reply.status == 200:
                return reply
            reply.close()
        return None
