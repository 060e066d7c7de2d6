"""Responses, as a `Format`."""

from collections.abc import Sequence

from senter_proxy.turn import Inbound, Json, Reply, Turn
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.contents import Contents
from senter_proxy.wire.large.piecewise import holds
from senter_proxy.wire.rereading import ReadAll
from senter_proxy.wire.responses import (
    response_ids,
    responses_editing,
    responses_hiding,
    responses_reply,
    responses_request,
)


class Responses(Format):
    name, path, items_key = "responses", "/responses", "input"
    text_part = "input_text"
    effort_key = ("reasoning", "effort")
    last_events = responses_reply.LAST_EVENTS
    call_filter = responses_hiding.ResponsesFilter
    writer, retexter = responses_reply.Writer, responses_editing.ResponsesRetexter

    def read(self, body: Json, read_all: ReadAll) -> Contents:
        return responses_request.read(body, read_all)

    def recount(self, event: Json, prompt_tokens: int) -> None:
        responses_reply.recount(event, prompt_tokens)

    def with_text(self, reply: Json, text: str, turn: Turn) -> Json:
        return responses_editing.with_text(reply, text, turn)

    def _reply_in(self, body: bytes, streamed: bool) -> Reply:
        return responses_reply.read_reply(body, streamed)

    def is_preamble(self, event: Json) -> bool:
        return event.get("type") in ("response.created", "response.queued", "response.in_progress")

    def for_another_upstream(self, items: Sequence[Json]) -> list[Json]:
        """An item's id is its author's, and may tie it to the reasoning before it."""
        said = (item for item in items if item.get("type") != "reasoning")
        return [{key: value for key, value in item.items() if key != "id"} for item in said]

    def as_tool(self, function: Json) -> Json:
        return {"type": "function", **function, "strict": False}

    def after_rounds(self, items: Sequence[Json], rounds: Sequence[Json]) -> list[Json]:
        return responses_hiding.after_rounds(items, rounds)

    def paired_ids(self, body: Json) -> list[str]:
        given = body.get("input")
        items = (each for each in given if isinstance(each, dict)) if type(given) is list else ()
        return [str(i["id"]) for i in items if i.get("id") and i.get("type") != "item_reference"]

    def items_of(self, body: Json) -> list[Json]:
        return response_ids.items_of(body)

    def continued_id(self, body: Json) -> str | None:
        return body.get("previous_response_id")

    def is_stored(self, body: Json) -> bool:
        return body.get("store") is not False

    def has_room_for_our_reply(self, body: Json) -> bool:
        return response_ids.fits_in_an_id(body)

    def may_hold_our_ids(self, inbound: Inbound) -> bool:
        return "content-encoding" in inbound.headers or holds(inbound.raw, response_ids.MARK)

    def without_our_ids(self, body: Json) -> Json | None:
        return response_ids.repaired(body)
