"""A model, and a list of them, as each kind of client reads it."""

import hashlib

from senter_proxy.policy.wiring.upstream import SENTER
from senter_proxy.server.routes.models.offers import Offer
from senter_proxy.turn import Json
from senter_proxy.wire.base_format import Format
from senter_proxy.wire.formats import MESSAGES, OLLAMA
from senter_proxy.wire.ollama.json_lines import EPOCH

_FAMILY = "senter"  # apps look for the window under the architecture's name
_DETAILS = {
    "parent_model": "",
    "format": "",
    "family": _FAMILY,
    "families": [_FAMILY],
    "parameter_size": "",
    "quantization_level": "",
}


def entry(offer: Offer) -> Json:
    """With the upstream's own fields, where it speaks the client's format."""
    name, wire = offer.name, offer.target.format
    own = {} if offer.target.is_translated else offer.model.entry
    if wire is OLLAMA:
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()  # apps tell them by it
        usual: Json = {"modified_at": EPOCH, "size": 0, "digest": digest, "details": _DETAILS}
        return usual | own | {"name": name, "model": name}
    if wire is MESSAGES:
        usual = {"type": "model", "display_name": name, "created_at": EPOCH}
        return usual | (own or _window(offer, "max_input_tokens")) | {"id": name}
    owner = "senter-proxy" if offer.target.name == SENTER else offer.target.name
    usual = {"object": "model", "created": 0, "owned_by": owner}
    return usual | (own or _window(offer, "context_length")) | {"id": name}


def listing(offers: list[Offer], wire: Format) -> Json:
    entries = list(map(entry, offers))
    if wire is OLLAMA:
        return {"models": entries}
    if wire is MESSAGES:
        first, last = (offers[0].name, offers[-1].name) if offers else (None, None)
        return {"data": entries, "has_more": False, "first_id": first, "last_id": last}
    return {"object": "list", "data": entries}


def shown(offer: Offer, window: int | None) -> Json:
    """For /api/show. Apps withhold what is not named, and they think unasked where they may."""
    model, is_local = offer.model, offer.target.name == SENTER
    able = {
        "completion": True,
        "tools": model.calls_tools is not False and not is_local,
        "vision": model.sees_images is not False and not is_local,
        "thinking": model.thinks,
    }
    about: Json = {"general.architecture": _FAMILY, "general.basename": offer.name}
    return {
        "modelfile": "",
        "parameters": "",
        "template": "",
        "modified_at": EPOCH,
        "details": _DETAILS,
        "model_info": about | ({f"{_FAMILY}.context_length": window} if window else {}),
        "capabilities": [name for name, has in able.items() if has],
    }


def _window(offer: Offer, key: str) -> Json:
    return {key: offer.model.window} if offer.model.window else {}
