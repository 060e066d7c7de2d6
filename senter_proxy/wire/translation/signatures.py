"""An upstream's signed reasoning, packed into the one string that each format has for a signature.

The string holds the whole of it, because no format has room for another's ids and kinds, and an
upstream refuses reasoning that has changed. Nothing is signed here.
"""

import base64
from typing import Any

from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable, parse_object, serialise


def packed(format_name: str, reasoning: Json) -> str:
    return f"senter.{format_name}.{base64.b64encode(serialise(reasoning)).decode()}"


def unpacked(format_name: str, signature: Any) -> Json | None:
    """None unless an upstream of that format gave it."""
    opening = f"senter.{format_name}."
    if not isinstance(signature, str) or not signature.startswith(opening):
        return None
    try:
        return parse_object(base64.b64decode(signature.removeprefix(opening)))
    except (ValueError, Unreadable):
        return None
