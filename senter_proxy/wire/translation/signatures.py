"""An upstream's signed reasoning, packed into the one string that each format has for a signature.

The string holds the whole of it, because no format has room for another's ids and kinds, and an
upstream refuses reasoning that has changed. Nothing is signed here.
"""

import base64
from typing import Any

from senter_proxy.turn import Json
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.coding import Unreadable, parse_object, serialise

_OURS = "senter.reasoning."
MARK = _OURS.encode()
UNSIGNED = f"{_OURS}unsigned"  # so that it too is known for a translation's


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
