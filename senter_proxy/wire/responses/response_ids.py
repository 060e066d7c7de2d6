"""The ids of our own Responses answers, and taking them out of a later request.

The upstream has never seen such an answer, so a request that names it must be given its content
instead. That has to work in every mode, after a restart and with no notebook. So an id holds that
content itself, compressed: what the client sent, what we answered, and the upstream's id before.
"""

import base64
import secrets
import zlib
from typing import Any

from cachetools import FIFOCache

from senter_proxy.failure import Quotable
from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable, parse_object, serialise

RESPONSE, ITEM = "resp_senter_", "msg_senter_"
MARK = b"_senter_"
LONGEST_ID = 8000  # characters; a turn that would need more is left to the upstream
MOST_UNPACKED = 2**20
LOST = "[An answer from senter-proxy, whose text is no longer at hand.]"

# A stream's ids are sent before its text exists. This process remembers that text for a while.
_later_texts: FIFOCache[str, str] = FIFOCache(1000)


class UnknownId(Quotable):
    pass


def items_of(body: Json) -> list[Json]:
    given = body.get("input") or []
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def fits_in_an_id(body: Json) -> bool:
    if body.get("store") is False:
        return True
    sent = serialise(items_of(body))
    return len(sent) < MOST_UNPACKED // 4 and len(zlib.compress(sent)) * 4 // 3 < LONGEST_ID


class NewIds:
    def __init__(self, body: Json, text: str | None, theirs: str | None = None) -> None:
        """`body` is the request, already repaired. `text` is None if it is yet to be written.

        `theirs` is the upstream's id for an answer that we reword, in case our text is lost.
        """
        self._salt = secrets.token_hex(8)
        if body.get("store") is False:  # the client must send everything again itself
            self.response, self.item = RESPONSE + self._salt, ITEM + self._salt
            return
        answer = {"salt": self._salt, "text": text}
        asked = {"previous": body.get("previous_response_id"), "input": items_of(body)}
        origin = {"model": body.get("model")} | ({"theirs": theirs} if theirs else {})
        self.response = RESPONSE + _packed(answer | asked | origin)
        self.item = item_id(answer)

    def written(self, text: str) -> None:
        _later_texts[self._salt] = text


def item_id(held: Json) -> str:
    return ITEM + _packed({"salt": held["salt"], "text": held["text"]})


def unpacked(our_id: str) -> Json:
    try:
        packed = base64.urlsafe_b64decode(our_id.split("_", 2)[2] + "==")
        held = parse_object(zlib.decompressobj().decompress(packed, MOST_UNPACKED))
        if not isinstance(held.get("input", []), list) or not isinstance(held["salt"], str):
            raise Unreadable
        return held | {"text": held["text"] or _later_texts.get(held["salt"], LOST)}
    except (ValueError, KeyError, TypeError, zlib.error, Unreadable):
        raise UnknownId(
            "This id is of an answer that senter-proxy gave, and it was cut short or made with "
            "`store: false`. Send the conversation in `input` instead."
        ) from None


def repaired(body: Json) -> Json | None:
    """The same request with no id of ours; None if it has none."""
    previous, items = body.get("previous_response_id"), items_of(body)
    if not isinstance(items, list):
        return None
    changes: Json = {}
    for key in ("input", "items"):  # the second in a stored conversation
        given = body.get(key)
        if isinstance(given, list) and (mended := list(map(_without_our_id, given))) != given:
            changes[key] = mended
    items = changes.get("input", items)
    if isinstance(previous, str) and _is_ours(previous, RESPONSE):
        held = unpacked(previous)
        if held["text"] == LOST and held.get("theirs"):
            return body | changes | {"previous_response_id": held["theirs"]}
        changes["input"] = [*held.get("input", ()), _said(held["text"]), *items]
        body = {key: value for key, value in body.items() if key != "previous_response_id"}
        changes |= {"previous_response_id": held["previous"]} if held.get("previous") else {}
    return body | changes if changes else None


def _without_our_id(item: Any) -> Any:
    if not isinstance(item, dict) or not _is_ours(item.get("id"), ITEM):
        return item
    if "content" not in item:
        return _said(unpacked(item["id"])["text"])
    return {key: value for key, value in item.items() if key != "id"}


def _said(text: str) -> Json:
    return {"role": "assistant", "content": text}


def _is_ours(value: Any, prefix: str) -> bool:
    return isinstance(value, str) and value.startswith(prefix)


def _packed(value: Json) -> str:
    return base64.urlsafe_b64encode(zlib.compress(serialise(value))).decode().rstrip("=")
