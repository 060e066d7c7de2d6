"""GET /v1/models, with the local LLM's aliases added."""

from collections.abc import Mapping, Sequence

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.server.relay import pass_on
from senter_proxy.upstreams.client import UpstreamClient
from senter_proxy.upstreams.reply import UpstreamReply
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.coding import Unreadable, parse_object


async def list_models(
    request: web.Request,
    client: UpstreamClient,
    target: Target,
    aliases: Sequence[str],
    headers: Mapping[str, str],
) -> web.StreamResponse | None:
    """None for a model that is the upstream's to describe."""
    ours = {
        alias: {"id": alias, "object": "model", "created": 0, "owned_by": "senter-proxy"}
        for alias in aliases
    }
    if name := request.path.removeprefix("/v1/models").strip("/"):
        return web.json_response(ours[name], headers=headers) if name in ours else None
    try:
        reply = UpstreamReply(await client.send(Asked.of(request, None), target), target.format)
    except HttpError:
        # The local LLM can serve while the upstream is down.
        return web.json_response({"object": "list", "data": list(ours.values())}, headers=headers)
    try:
        listing = parse_object(await reply.whole() or b"") if reply.status == 200 else {}
    except Unreadable:
        listing = {}
    if not isinstance(listing.get("data"), list):
        return await pass_on(request, reply, headers)
    reply.close()
    theirs = [
        each for each in listing["data"] if isinstance(each, dict) and each.get("id") not in ours
    ]
    merged = reply.headers_for_another_body()
    merged.update(headers)
    return web.json_response(listing | {"data": [*theirs, *ours.values()]}, headers=merged)
