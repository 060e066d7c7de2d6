"""Requests that carry text and are no turn, such as embeddings or a count of tokens.

Rules by model and private rules hold for them too, or a client's side request would leak.
"""

from dataclasses import dataclass

from aiohttp import web

from senter_proxy.dispatch.conditions import Request
from senter_proxy.failure import HttpError
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.pipeline.targeting import Targeting
from senter_proxy.policy.wiring.upstream import SENTER
from senter_proxy.server.intake import SETTINGS
from senter_proxy.turn import Inbound, Json
from senter_proxy.upstreams.repairs import repaired_or_refused
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.large.aside import aside

_COUNTS = ("/messages/count_tokens", "/responses/input_tokens")
_UPLOADS = ("multipart/", "audio/", "image/", "video/")


def is_worth_reading(request: web.Request, main: Target) -> bool:
    has_text = request.method == "POST" and not request.content_type.startswith(_UPLOADS)
    is_open = request[SETTINGS].policy.has_a_choice or (main.is_translated and _counts(request))
    return request.body_exists and has_text and is_open


@dataclass(frozen=True)
class SideRequest:
    request: web.Request
    targeting: Targeting

    @classmethod
    async def of(cls, request: web.Request, inbound: Inbound, pipeline: Pipeline) -> "SideRequest":
        side = Request(inbound, request[SETTINGS], is_chat=False)
        targeting = await pipeline.wired(side, acting=False)
        if targeting.course.fault:
            raise targeting.course.fault
        return cls(request, targeting)

    @property
    def target(self) -> Target:
        return self.targeting.target(self.targeting.course.to)

    async def own_count(self) -> Json | None:
        """In place of an upstream that has no such route."""
        target, side = self.target, self.targeting.request
        if not _counts(self.request) or not (target.is_translated or target.name == SENTER):
            return None
        services = self.targeting.services
        if (
            turn := side.turn or await services.threads.read_or_none(side.inbound, side.settings)
        ) is None:
            raise HttpError(400, "unreadable", "The request holds no conversation to count.")
        ours = await aside(side.inbound, services.models.tokens.of_prompt, turn)
        count = ours * target.profile.tokens_per_ours
        is_openais = "/responses/" in self.request.path
        return {"input_tokens": round(count)} | (
            {"object": "response.input_tokens"} if is_openais else {}
        )

    async def asked(self) -> Asked:
        side, course = self.targeting.request, self.targeting.course
        if course.to == SENTER:
            message = f"This request belongs to the local LLM, which has no {self.request.path}."
            raise HttpError(400, "beyond_local_llm", message)
        outgoing = self.targeting.as_it_came(course.to)
        body = outgoing.body or await aside(
            side.inbound, repaired_or_refused, side.inbound, side.settings
        )
        # An upstream's `model` is for chat. Embeddings from another model would be useless.
        model = outgoing.target.model if side.turn and outgoing.target.renames else course.model
        if model and side.body:
            body = (body or side.body) | {"model": model}
        asked = Asked.of(self.request, side.inbound.raw)
        return await aside(asked, asked.with_json, body) if body else asked


def _counts(request: web.Request) -> bool:
    return request.path.rstrip("/").endswith(_COUNTS)
