"""Passing an upstream's reply, or an error of our own, on to the client."""

from collections.abc import Callable, Mapping
from urllib.parse import quote

from aiohttp import web

from senter_proxy.decision import Decision
from senter_proxy.failure import HttpError
from senter_proxy.upstreams.client import UpstreamReply
from senter_proxy.wire.coding import error_body
from senter_proxy.wire.recounting import Recounter


def decision_headers(decision: Decision) -> dict[str, str]:
    # Users name rules and intents, in any script.
    named = {"Route": decision.route, "Intent": decision.intent, "Reason": decision.reason}
    return {f"X-Senter-{name}": quote(value, safe=" :,/()'") for name, value in named.items()}


def error_response(error: HttpError, decision: Decision) -> web.Response:
    body = error_body(error.message, error.code)
    return web.json_response(body, status=error.status, headers=decision_headers(decision))


async def pass_on(
    request: web.Request,
    reply: UpstreamReply,
    extra_headers: Mapping[str, str],
    on_last_event: Callable[[], None] | None = None,
    recounter: Recounter | None = None,
) -> web.StreamResponse:
    """Each write waits for the client, so a slow reader slows the upstream and fills no memory."""
    response = web.StreamResponse(status=reply.status, reason=reply.reason, headers=reply.headers)
    response.headers.update(extra_headers)
    if recounter:
        response.headers.popall("Content-Length", None)
    try:
        await response.prepare(request)
        async for chunk in reply.chunks():
            if on_last_event and reply.has_ended:
                on_last_event()
            await response.write(recounter.feed(chunk) if recounter else chunk)
        if recounter:
            await response.write(recounter.rest())
    except (HttpError, ConnectionError):
        break_off(request)
    finally:
        reply.close()
    return response


def break_off(request: web.Request) -> None:
    """End a reply so that the client sees it is incomplete. Its status has long been sent."""
    if request.transport:
        request.transport.close()
