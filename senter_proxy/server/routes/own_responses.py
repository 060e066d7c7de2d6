"""Fetching or deleting a Responses answer of ours, by its id."""

import time

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.wire.coding import serialise
from senter_proxy.wire.responses import response_ids
from senter_proxy.wire.responses.responses_reply import ECHOED, message_item


async def answer(request: web.Request) -> web.Response:
    response_id = response_ids.RESPONSE + request.match_info["id"]
    try:
        held = response_ids.unpacked(response_id)
    except response_ids.UnknownId as error:
        raise HttpError(404, "not_found", str(error)) from None
    if request.method == "DELETE":  # nothing is kept but the id itself
        body = {"id": response_id, "object": "response", "deleted": True}
    elif request.match_info.get("part") == "input_items":
        body = {"object": "list", "data": held.get("input", []), "has_more": False}
    else:
        item = message_item(response_ids.item_id(held), held["text"])
        body = ECHOED | {
            "id": response_id,
            "object": "response",
            "created_at": int(time.time()),
            "status": "completed",
            "model": held.get("model"),
            "output": [item],
        }
    return web.Response(body=serialise(body), content_type="application/json")
