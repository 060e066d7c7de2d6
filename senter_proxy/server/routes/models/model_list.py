"""GET /v1/models and /api/tags, with the models of every upstream."""

from dataclasses import dataclass

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.server.relay import pass_on
from senter_proxy.server.routes.models import entries
from senter_proxy.server.routes.models.offers import Answer, Offers, aliases_in, leads_to
from senter_proxy.server.routes.passthrough import HEADERS, Passthrough, headers_from
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.translation.errors import refusal_in


@dataclass(frozen=True)
class ModelList:
    other: Passthrough

    async def whole(self, request: web.Request, main: Target) -> web.StreamResponse:
        with Offers(request, main.format, self.other.client) as offers:
            if not (offers.policy.upstreams or aliases_in(offers.policy) or main.is_translated):
                return await self.other.untouched(request, main)
            answers = await offers.answers()
            first, listed = answers[0], offers.among(answers)
            # The local LLM can serve while main is down, but must not hide that a key is wrong.
            is_down = isinstance(first.outcome, HttpError)
            if not (any(each.catalogue for each in answers) or (is_down and listed)):
                return await _failure(request, first)
            body = entries.listing(listed, main.format)
            if first.catalogue and isinstance(first.outcome, UpstreamReply):
                headers = first.outcome.headers_for_another_body()
                headers.update(HEADERS)
                own = {} if main.is_translated else first.catalogue.envelope
                return web.json_response(own | body, headers=headers)
            return web.json_response(body, headers=HEADERS)

    async def one(self, request: web.Request, main: Target) -> web.StreamResponse:
        if not (name := request.match_info["model"].strip("/")):
            return await self.whole(request, main)
        with Offers(request, main.format, self.other.client) as offers:
            upstream, model_id = leads_to(name, offers.policy)
            if (upstream, model_id) == (MAIN, name) and not main.is_translated:
                return await self.other.untouched(request, main)
            return web.json_response(entries.entry(await offers.named(name)), headers=HEADERS)


async def _failure(request: web.Request, answer: Answer) -> web.StreamResponse:
    target, reply = answer.target, answer.outcome
    if isinstance(reply, HttpError):
        raise reply
    if not target.is_translated:
        return await pass_on(request, reply, headers_from(target))
    if reply.status < 400:
        message = f"The upstream at {target.url} gave no list in the {target.speaks.name} format."
        raise HttpError(502, "untranslatable_reply", message)
    body = target.format.passed_error(refusal_in(await reply.whole() or b""))
    return web.json_response(body, status=reply.status, headers=headers_from(target))
