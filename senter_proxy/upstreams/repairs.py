"""Removing traces of our own earlier work that an upstream would refuse.

This holds in every mode and after any failure, so it uses no model and no notebook.
"""

from cachetools import LRUCache

from senter_proxy.failure import HttpError
from senter_proxy.policy.loading import Settings
from senter_proxy.turn import Inbound, Json
from senter_proxy.upstreams.profiles import MOST_PROFILES
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.coding import TooMuch
from senter_proxy.wire.formats import without_our_ids
from senter_proxy.wire.responses import response_ids


def repaired_or_refused(inbound: Inbound, settings: Settings) -> Json | None:
    try:
        return without_our_ids(inbound, settings)
    except TooMuch as error:
        message = f"The request may name a local answer, and is too large to read ({error})."
        raise HttpError(
            413, "request_too_large", f"{message} See limits in policies.yaml."
        ) from None
    except response_ids.UnknownId as error:
        raise HttpError(400, "previous_response_not_found", str(error)) from None


class Repairs:
    """Those that only some upstreams need, which their refusals show."""

    def __init__(self) -> None:
        self._wants_reasoning: LRUCache[tuple[str, str], bool] = LRUCache(MOST_PROFILES)

    @property
    def any_known(self) -> bool:
        return bool(self._wants_reasoning)

    def known(self, target: Target, body: Json) -> Json | None:
        """The body with the repairs that are known to be needed. None if there are none."""
        if _model_at(target, body) not in self._wants_reasoning:
            return None
        return target.format.with_reasoning_filled_in(body)

    def called_for(self, complaint: str, target: Target, body: Json) -> Json | None:
        is_about_it = "reasoning_content" in complaint
        return target.format.with_reasoning_filled_in(body) if is_about_it else None

    def worked(self, target: Target, body: Json) -> None:
        self._wants_reasoning[_model_at(target, body)] = True


def _model_at(target: Target, body: Json) -> tuple[str, str]:
    return target.url, str(body.get("model"))
