"""What Ollama's apps ask besides a chat, answered for an upstream that is not Ollama."""

import asyncio
import contextlib
from dataclasses import dataclass

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.policy.loading import Settings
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
# What an app asks to see whether Ollama is there.
SIGNS_OF_LIFE: dict[str, str | Json] = {
    "/": "Ollama is running",
    "/api/version": {"version": VERSION},
    "/api/ps": {"models": []},
}


def answer_to_a_load(inbound: Inbound, settings: Settings) -> Json | None:
    """A chat with no messages, or no prompt, loads or unloads a model. Only Ollama needs that."""
    if len(inbound.raw) > LONGEST_LOAD:
        return None
    try:
        body = read_body(inbound, settings)
    except Unreadable:
        return None
    if any(map(body.get, ("messages", "prompt"))) or not isinstance(body.get("model"), str):
        return None
    upstream = leads_to(body["model"], settings.policy).upstream
    return loaded(body) if Target.of(settings.policy, OLLAMA, name=upstream).is_translated else None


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
            with Offers(request, OLLAMA, self.other.client) as offers:
                return await self._shown(request, inbound, offers)

    async def generate(self, request: web.Request, main: Target) -> web.StreamResponse:
        settings = request[SETTINGS]
        if not (main.is_translated or settings.policy.has_a_choice or settings.policy.senter.llm):
            return await self.other.untouched(request, main)
        async with self.other.intake.holding(request, OLLAMA) as inbound:
            if answer := answer_to_a_load(inbound, settings):
                del answer["message"]
                return web.json_response(answer | {"response": ""}, headers=HEADERS)
            return await self.other.beside_a_turn(request, inbound)

    async def _shown(
        self, request: web.Request, inbound: Inbound, offers: Offers
    ) -> web.StreamResponse:
        try:
            body = read_body(inbound, request[SETTINGS])
        except Unreadable:
            body = {}
        key = "model" if body.get("model") else "name"  # the older field
        name = given if isinstance(given := body.get(key), str) else ""
        upstream, model_id = leads_to(name, offers.policy)
        target = offers.target(upstream)
        if not target.is_translated:
            model_id = target.model if name == model_id and name and target.renames else model_id
            asked = Asked.of(request, inbound.raw)
            if model_id != name:
                asked = asked.with_body(serialise(body | {key: model_id}))
            return await pass_on(
                request, await self.other.send(asked, target), headers_from(target)
            )
        if not name:
            raise HttpError(400, "unreadable", "The request names no model.")
        offer = await offers.named(name)
        return web.json_response(entries.shown(offer, await self._window(offer)), headers=HEADERS)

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
