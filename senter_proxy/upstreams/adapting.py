"""Fitting a translated or moved request to its upstream, by what that key's earlier ones showed."""

import hashlib
import threading
from dataclasses import dataclass, field

from cachetools import TTLCache

from senter_proxy.turn import Json
from senter_proxy.upstreams.caching import Caching
from senter_proxy.upstreams.profiles import LESSON_S, MOST_PROFILES
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.coding import serialise
from senter_proxy.wire.translation.concessions import Concession, called_for

MOST_CONCESSIONS = 12
_PROMPT = ("messages", "input", "system", "instructions", "tools")
_MARK = "cache_control"
REFUSED = (400, 422)
LONGEST_REFUSAL = 20_000  # bytes that are looked at


@dataclass
class Precedents:
    """Keyed by digests, each of which includes the caller, the upstream and the model."""

    conceded: TTLCache[bytes, tuple[Concession, ...]] = field(
        default_factory=lambda: TTLCache(MOST_PROFILES, LESSON_S)
    )
    prompts: TTLCache[bytes, bool] = field(
        default_factory=lambda: TTLCache(MOST_PROFILES, Caching().seconds)
    )
    # By caller and address, so that requests to other upstreams need not be read.
    fussy: TTLCache[tuple[str, str], bool] = field(
        default_factory=lambda: TTLCache(MOST_PROFILES, LESSON_S)
    )
    lock: threading.Lock = field(default_factory=threading.Lock)


PRECEDENTS = Precedents()


class Adapted:
    """One request. What it gives up is added to `left_out`. Making one belongs in a thread."""

    def __init__(
        self,
        body: Json,
        left_out: list[str],
        target: Target,
        caller: str,
        precedents: Precedents,
        size: int = 0,
    ) -> None:
        self._size = size
        self._precedents, self._scope = precedents, (caller, target.url, body.get("model"))
        self._prompt: bytes | None = None
        # By the values too, since a model may refuse only some of them, or only some together.
        settings = {key: value for key, value in body.items() if key not in _PROMPT}
        self._settings = hashlib.sha256(serialise([self._scope, settings])).digest()
        # Any other client counts on a cache that needs no marks.
        needs_marks = target.is_translated and target.speaks.caches_at_marks
        if needs_marks and not _has_marks(body) and self._is_continued(body):
            body = body | {_MARK: {"type": "ephemeral"}}
        self.body, self._upstream = body, target.speaks
        self.headers: dict[str, str] = {}
        self._left_out = left_out
        self._made: list[Concession] = []
        with precedents.lock:
            known = precedents.conceded.get(self._settings, ())
        for concession in known:
            self._make(concession)
        self._known = len(known)

    def concedes(self, refusal: str) -> bool:
        """Whether the request has changed, and is worth sending again."""
        if len(self._made) >= MOST_CONCESSIONS:
            return False
        concessions = called_for(refusal, self.body, self._upstream)
        for concession in concessions:
            self._make(concession)
        return bool(concessions)

    def accepted(self) -> None:
        with self._precedents.lock:
            if len(self._made) > self._known:
                self._precedents.conceded[self._settings] = tuple(self._made)
                self._precedents.fussy[self._scope[:2]] = True
            if self._prompt:
                self._precedents.prompts[self._prompt] = True

    def _make(self, concession: Concession) -> None:
        before, self.body = self.body, concession.change(self.body)
        self._made.append(concession)
        self.headers |= concession.headers
        if (name := concession.left_out) and name not in self._left_out and self.body != before:
            self._left_out.append(name)

    def _is_continued(self, body: Json) -> bool:
        """Whether it begins with the whole of a prompt that a cache would still hold.

        A mark costs a quarter more. Lone questions, slow talks and histories whose start keeps
        changing would pay that every time, and never read anything back.
        """
        digest = hashlib.sha256(serialise([self._scope, body.get("tools"), body.get("system")]))
        prefixes = []
        for message in body["messages"]:
            digest.update(serialise(message, self._size))
            prefixes.append(digest.digest())
        self._prompt = digest.digest()
        with self._precedents.lock:
            return any(each in self._precedents.prompts for each in prefixes[:-1])


def _has_marks(body: Json) -> bool:
    blocks = (block for message in body["messages"] for block in message["content"])
    return any(_MARK in each for each in (body, *body.get("system", ()), *blocks))
