"""Other Responses routes, where they name an answer of ours."""

import re
import time

from aiohttp import web

from senter_proxy.policy.loading import Settings
from senter_proxy.server.relay import RelayError
from senter_proxy.turn import Inbound, Json
from senter_proxy.wire.coding import TooMuch, serialise
from senter_proxy.wire.formats import without_our_ids
from senter_proxy.wire.responses import response_ids
from senter_proxy.wire.responses.responses_reply import ECHOED, message_item

BY_ID = re.compile(rf"(?:/v1)?/responses/({response_ids.RESPONSE}[^/]*)(/.*)?")
# They take a conversation as /responses does, and are relayed once our ids are out of it.
WITH_INPUT = re.compile(r"(/v1)?/(responses/(compact|input_tokens)|conversations(/[^/]+/items)?)/?")


def repaired_or_refused(inbound: Inbound, settings: Settings) -> Json | None:
    try:
        return without_our_ids(inbound, settings)
    except TooMuch as error:
        message = f"The request may name a local answer, and is too large to read ({error})."
        raise RelayError(
            413, "request_too_large", f"{message} See limits in policies.yaml."
        ) from None
    except response_ids.UnknownId as error:
        raise RelayError(400, "previous_response_not_found", str(error)) from None


def answer(method: str, response_id: str, part: str | None) -> web.Response:
    try:
        held = response_ids.unpacked(response_id)
    except response_ids.UnknownId as error:
        raise RelayError(404, "not_found", str(error)) from None
    if method == "DELETE":  # nothing is kept but the id itself
        body = {"id": response_id, "object": "response", "deleted": True}
    elif part == "/input_items":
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
