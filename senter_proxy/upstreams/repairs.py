"""Removing traces of our own earlier work that an upstream would refuse.

This holds in every mode and after any failure, so it uses no model and no notebook.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cachetools import LRUCache

from senter_proxy.failure import HttpError
from senter_proxy.policy.loading import Settings
from senter_proxy.turn import Inbound, Json
from senter_proxy.upstreams.profiles import LESSON_S
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.asker import asker_of
from senter_proxy.wire.coding import TooMuch
from senter_proxy.wire.credentials import caller_of
from senter_proxy.wire.formats import OLLAMA, without_our_ids
from senter_proxy.wire.responses import response_ids

MOST_CALLERS = 1000
MOST_CONTINUED = 200  # for each
MOST_SIGNATURES = 5000  # for each
# platform.claude.com/docs/en/build-with-claude/preserved-thinking/prefix-checks
_STALE = "bound to a different conversation"
# A hidden call of ours stood between two items, and its round has been lost.
_UNPAIRED = "was provided without its required"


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


@dataclass(frozen=True)
class Repaired:
    body: Json
    headers: Mapping[str, str] = field(default_factory=dict)
    because: str | None = None  # where a refusal called for it
    removed: frozenset[str] = frozenset()  # signatures, with their reasoning


@dataclass
class _Known:
    # Until when, by URL, model and owner.
    wants_reasoning: LRUCache[tuple[str, ...], float] = field(
        default_factory=lambda: LRUCache(MOST_CALLERS)
    )
    refuses_options: LRUCache[tuple[str, ...], float] = field(
        default_factory=lambda: LRUCache(MOST_CALLERS)
    )
    # By a signature's hash: whether it is still sent, for the upstream itself to drop.
    stale: LRUCache[int, bool] = field(default_factory=lambda: LRUCache(MOST_SIGNATURES))
    unpaired: LRUCache[int, bool] = field(default_factory=lambda: LRUCache(MOST_SIGNATURES))
    # By a reply's id: that of its last hidden round, and the results that it still awaits.
    continued: LRUCache[str, tuple[str, list[Json]]] = field(
        default_factory=lambda: LRUCache(MOST_CONTINUED)
    )


class Repairs:
    """Those that only a refusal shows to be needed. They are remembered for each caller's key."""

    def __init__(self) -> None:
        self._known: LRUCache[str, _Known] = LRUCache(MOST_CALLERS)

    def any_known(self, inbound: Inbound) -> bool:
        return bool(self._known) and caller_of(inbound.headers) in self._known

    def known(
        self, inbound: Inbound, target: Target, body: Json, settings: Settings
    ) -> Repaired | None:
        asker = _asker(inbound, target, body, settings)
        known, wire, repaired = (
            self._known.get(caller_of(inbound.headers), _Known()),
            target.format,
            None,
        )
        if known.refuses_options.get(asker, 0.0) > inbound.received_at:
            bare = _without_window_option(body, target)
            body, repaired = bare or body, Repaired(bare) if bare else None
        if known.wants_reasoning.get(asker, 0.0) > inbound.received_at:
            filled = wire.with_reasoning_filled_in(body)
            body, repaired = filled or body, Repaired(filled) if filled else repaired
        if rounds := known.continued.get(str(wire.continued_id(body))):
            items = [*rounds[1], *wire.items_of(body)]
            body = body | {"previous_response_id": rounds[0], wire.items_key: items}
            repaired = Repaired(body)
        if lone := {each for each in wire.paired_ids(body) if hash(each) in known.unpaired}:
            repaired = Repaired(body := _unpaired(body, lone, target))
        marks = {each: known.stale.get(hash(each)) for each in wire.signatures_in(body)}
        if True in marks.values() and (lenient := wire.dropping_stale(body, inbound.headers)):
            return Repaired(*lenient)
        stale = frozenset(each for each, is_sent in marks.items() if is_sent is not None)
        return Repaired(wire.without_signed(body, stale), removed=stale) if stale else repaired

    def note_rounds(self, inbound: Inbound, ids: list[str], awaited: list[Json]) -> None:
        """The client may go on from a stored reply by its first round's id, or its last one's."""
        known = self._known.setdefault(caller_of(inbound.headers), _Known())
        known.continued.update(dict.fromkeys((ids[0], ids[-1]), (ids[-1], awaited)))

    def called_for(
        self, complaint: str, inbound: Inbound, target: Target, body: Json
    ) -> Repaired | None:
        wire = target.format
        if "reasoning_content" in complaint and (filled := wire.with_reasoning_filled_in(body)):
            return Repaired(filled, because="reasoning-wanted")
        if "options" in complaint and (bare := _without_window_option(body, target)):
            return Repaired(bare, because="options-refused")
        if _UNPAIRED in complaint and (lone := set(wire.paired_ids(body))):
            return Repaired(_unpaired(body, lone, target), because="unpaired-reasoning")
        if _STALE not in complaint or not (signatures := wire.signatures_in(body)):
            return None
        # The docs ask for an open tool loop's thinking, so there the upstream does the dropping.
        if wire.has_open_reasoning(body) and (
            lenient := wire.dropping_stale(body, inbound.headers)
        ):
            return Repaired(*lenient, because="stale-reasoning")
        stale = frozenset(signatures)
        return Repaired(wire.without_signed(body, stale), because="stale-reasoning", removed=stale)

    def worked(
        self, repair: Repaired, inbound: Inbound, target: Target, refused: Json, settings: Settings
    ) -> None:
        asker = _asker(inbound, target, refused, settings)
        known = self._known.setdefault(caller_of(inbound.headers), _Known())
        if repair.because == "reasoning-wanted":
            known.wants_reasoning[asker] = inbound.received_at + LESSON_S
        elif repair.because == "options-refused":
            known.refuses_options[asker] = inbound.received_at + LESSON_S
        elif repair.because == "unpaired-reasoning":
            known.unpaired.update({hash(each): True for each in target.format.paired_ids(refused)})
        else:
            signatures = target.format.signatures_in(refused)
            known.stale.update({hash(each): not repair.removed for each in signatures})


def _unpaired(body: Json, lone: set[str], target: Target) -> Json:
    """Those items as another upstream would get them, which ties none to another."""
    wire = target.format
    parted = (
        wire.for_another_upstream([item])
        if isinstance(item, dict) and str(item.get("id")) in lone
        else [item]
        for item in body[wire.items_key]
    )
    return body | {wire.items_key: [item for each in parted for item in each]}


def _without_window_option(body: Json, target: Target) -> Json | None:
    """Hermes Agent takes the proxy for Ollama, since it answers /api/tags, and so adds this."""
    options = body.get("options")
    if target.format is OLLAMA or not isinstance(options, dict) or options.keys() != {"num_ctx"}:
        return None
    return {key: value for key, value in body.items() if key != "options"}


def _asker(inbound: Inbound, target: Target, body: Json, settings: Settings) -> tuple[str, ...]:
    return target.url, str(body.get("model")), asker_of(inbound, body, settings).owner_key
