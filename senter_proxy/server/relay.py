"""Passing an upstream's reply, or an error of our own, on to the client."""

import contextlib
import json
from collections.abc import AsyncIterator, Mapping
from functools import lru_cache
from urllib.parse import quote

from aiohttp import web
from aiohttp.typedefs import Handler

from senter_proxy.decision import Decision
from senter_proxy.failure import HttpError
from senter_proxy.pipeline.plan import Plan
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.wire.coding import error_body
from senter_proxy.wire.formats import format_beside

_OWN_ERROR = web.ResponseKey("own_error", HttpError)


def senter_headers(**named: str | None) -> dict[str, str]:
    return {f"X-Senter-{name}": _quoted(value) for name, value in named.items() if value}


@lru_cache(maxsize=256)
def _quoted(value: str) -> str:
    """Users name rules, intents and upstreams, in any script."""
    return quote(value, safe=" :,/()'")


def decision_headers(decision: Decision) -> dict[str, str]:
    return senter_headers(Route=decision.route, Intent=decision.intent, Reason=decision.reason)


def plan_headers(plan: Plan) -> dict[str, str]:
    warnings = ", ".join(filter(None, (each.warning for each in plan.course.standings)))
    whereabouts = senter_headers(Upstream=plan.upstream, Dispatch=plan.dispatch, Budget=warnings)
    return decision_headers(plan.decision) | whereabouts


def error_response(error: HttpError, decision: Decision) -> web.Response:
    body = error_body(error.message, error.code)
    headers = decision_headers(decision) | dict(error.headers)
    response = web.json_response(body, status=error.status, headers=headers)
    response[_OWN_ERROR] = error
    return response


@web.middleware
async def errors_in_the_clients_format(
    request: web.Request, handler: Handler
) -> web.StreamResponse:
    """For every `error_response`, whichever route made it."""
    response = await handler(request)
    if isinstance(response, web.Response) and (error := response.get(_OWN_ERROR)):
        wire = format_beside(request.path, request.headers)
        response.text = json.dumps(wire.error_body(error.message, error.code))
    return response


async def pass_on(
    request: web.Request, reply: UpstreamReply, extra_headers: Mapping[str, str]
) -> web.StreamResponse:
    response = web.StreamResponse(status=reply.status, reason=reply.reason, headers=reply.headers)
    response.headers.update(extra_headers)
    with contextlib.closing(reply):
        return await write_all(request, response, reply.chunks())


async def write_all(
    request: web.Request, response: web.StreamResponse, chunks: AsyncIterator[bytes]
) -> web.StreamResponse:
    """Each write waits for the client, so a slow reader slows the upstream and fills no memory."""
    try:
        await response.prepare(request)
        async for chunk in chunks:
            await response.write(chunk)
    except (HttpError, ConnectionError):
        break_off(request)
    return response


def break_off(request: web.Request) -> None:
    """End a reply so that the client sees it is incomplete. Its status has long been sent."""
    if request.transport:
        request.transport.close()
