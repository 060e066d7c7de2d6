"""An upstream's signed reasoning, packed into the one string that each format has for a signature.

The string holds the whole of it, because no format has room for another's ids and kinds, and an
upstream refuses reasoning that has changed. Nothing is signed here.
"""

import base64
import re
from typing import Any

from senter_proxy.turn import Json
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.coding import Unreadable, parse_object, serialise

_OURS = "senter.reasoning."
MARK = _OURS.encode()
UNSIGNED = f"{_OURS}unsigned"  # so that it too is known for a translation's
_OF_A_REPLY = re.compile(rf"({re.escape(_OURS)}\w+\.[\w+/=]+)@([0-9a-f]+)")


def packed(format_name: str, reasoning: Json) -> str:
    return f"{_OURS}{format_name}.{base64.b64encode(serialise(reasoning)).decode()}"


def unpacked(format_name: str, signature: Any) -> Json | None:
    """None unless an upstream of that format gave it."""
    opening = f"{_OURS}{format_name}."
    if not isinstance(signature, str) or not signature.startswith(opening):
        return None
    try:
        return parse_object(base64.b64decode(signature.removeprefix(opening)))
    except (ValueError, Unreadable):
        return None


def of_reply(signature: str, reply_id: str) -> str:
    return f"{signature}@{reply_id}"


def of_the_last_reply(given: str) -> list[str]:
    """A chat client is also streamed those of our hidden rounds, and may join them end to end."""
    found = _OF_A_REPLY.findall(given)
    return [signature for signature, reply_id in found if reply_id == found[-1][1]]


def without_translated(body: Json, wire: Format) -> Json | None:
    """For an upstream of the client's own format, which would refuse it. None if it has none."""

    def is_translated(item: Json) -> bool:
        signatures = (*wire.signed_in(item), item.get("encrypted_content") or "")
        return any(each.startswith(_OURS) for each in signatures)

    items = wire.items_of(body)
    kept = [
        each
        for item in items
        for each in (wire.for_another_upstream([item]) if is_translated(item) else [item])
    ]
    return None if kept == items else body | {wire.items_key: kept}
