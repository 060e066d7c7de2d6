"""An upstream's error, whichever way its provider words one."""

import json
from typing import Any

from senter_proxy.turn import Json
from senter_proxy.wire.coding import error_body, serialise

_LONGEST = 2000  # of a body that is not JSON, such as a gateway's page


def error_in(body: Json) -> Json | None:
    """In an event, or in a reply whose status said nothing of it."""
    if body.get("type") == "response.failed":
        return _error(body["response"].get("error") or "The upstream failed.")
    if body.get("error") or "error" in (body.get("type"), body.get("object")):
        return _error(body.get("error") or body | {"type": None})
    if any(choice.get("finish_reason") == "error" for choice in body.get("choices") or ()):
        return _error("The upstream failed.")
    return None


def refusal_in(body: bytes) -> Json:
    """The error in a reply whose status says that it is one."""
    try:
        said = json.loads(body)
    except (ValueError, RecursionError):
        said = body[:_LONGEST].decode(errors="replace").strip()
    said = said[0] if isinstance(said, list) and said else said  # as Gemini sends it
    said = said.get("error") or said if isinstance(said, dict) else said
    return _error(said or "The upstream gave no reason.")


def _error(given: Any) -> Json:
    """With the provider's other fields, where some put the real reason."""
    fields = given if isinstance(given, dict) else {"message": given}
    said = fields.get("message") or fields.get("detail") or fields
    message = said if isinstance(said, str) else serialise(said).decode()
    usual: Json = error_body(message, "upstream_error", "api_error")["error"]
    return usual | {key: value for key, value in fields.items() if value} | {"message": message}
