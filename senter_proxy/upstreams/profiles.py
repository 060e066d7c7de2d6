"""What an upstream's replies have shown of a model.

Each owner has a profile of their own, so that one's requests never change how another's are sent.
"""

import asyncio
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from cachetools import LRUCache, TTLCache

from senter_proxy.supervision import reported
from senter_proxy.upstreams import listings
from senter_proxy.upstreams.caching import LARGEST_MINIMUM
from senter_proxy.upstreams.listings import Listing

LESSON_S = 3600.0  # how long a refusal is believed; servers are reconfigured, and models replaced
MISSES_THAT_PROVE_NO_CACHE = 4
MISSES_THAT_PROVE_A_MINIMUM = 2
SMALLEST_TELLING = 512  # tokens; a template's own are too large a share of a shorter prompt
MOST_UNREAD = 6
MOST_PROFILES = 10_000


class Refused(Enum):
    """What the proxy may add to a request, and an upstream may refuse."""

    TOOLS = auto()
    REPLY_SCHEMA = auto()
    MARKS = auto()
    MODEL = auto()  # the cheaper one
    GATES = auto()  # a lower effort, or hidden tools


class Observed(NamedTuple):
    """One request, as forecast in our tokens and as reported in the upstream's."""

    sent: int
    expected_hit: int
    prompt: int
    hit: int | None
    written: int
    idle_s: float | None  # since the conversation's last request
    was_whole: bool  # so a miss would have happened with no proxy too
    was_unmarked: bool


@dataclass
class Profile:
    listing: Listing = field(default_factory=Listing)
    tokens_per_ours: float = 1.0  # its tokenizer against the one that we count with
    largest_read: int = 0  # the longest prompt that it has read whole, in its tokens
    overstated: int = 0  # what it last reported for a far shorter prompt
    has_hit: bool = False
    longest_hit_s: float = 0.0
    caches_unmarked: bool = False
    reports_writes: bool = False
    unread_writes: int = 0  # of ours, so that an app whose conversations are short stops paying
    misses: int = 0
    small_misses: int = 0
    named_a_session: bool = False
    window: int | None = None
    refused: dict[Refused, float] = field(default_factory=dict)  # until when
    _window_until: float = 0.0

    @property
    def has_no_cache(self) -> bool:
        return self.misses >= MISSES_THAT_PROVE_NO_CACHE

    @property
    def needs_long_prefix(self) -> bool:
        return self.small_misses >= MISSES_THAT_PROVE_A_MINIMUM

    def expire(self, now: float) -> None:
        self.refused = {what: until for what, until in self.refused.items() if until > now}
        if self._window_until <= now:
            self.window = None

    def learn_refusal(self, what: Refused, now: float) -> None:
        self.refused[what] = now + LESSON_S

    def learn_of_our_mark(self, was_read: bool) -> None:
        self.unread_writes = min(MOST_UNREAD, max(0, self.unread_writes + (-1 if was_read else 1)))

    def learn_window(self, tokens: int, now: float) -> None:
        self.window, self._window_until = tokens, now + LESSON_S

    def learn_from_usage(self, seen: Observed) -> None:
        if seen.prompt > 2 * seen.sent:
            self.overstated = seen.prompt
        self.largest_read = max(self.largest_read, seen.prompt)
        if seen.prompt < SMALLEST_TELLING:
            return
        self.tokens_per_ours = min(2.0, max(1.0, seen.prompt / max(1, seen.sent)))
        self.reports_writes |= seen.written > 0
        if seen.hit:
            self.has_hit, self.misses = True, 0
            self.caches_unmarked |= seen.was_unmarked
            if seen.hit < LARGEST_MINIMUM:
                self.small_misses = 0
            if seen.hit > 0.8 * seen.prompt and seen.idle_s:
                self.longest_hit_s = max(self.longest_hit_s, seen.idle_s)
        elif seen.hit == 0 and 0 < seen.expected_hit < LARGEST_MINIMUM:
            self.small_misses += 1
        elif seen.hit == 0 and seen.expected_hit and seen.was_whole:
            self.misses += 1


class Profiles:
    def __init__(self) -> None:
        self._profiles: LRUCache[tuple[str, str, str], Profile] = LRUCache(MOST_PROFILES)
        self._listings: LRUCache[tuple[str, str], Listing] = LRUCache(MOST_PROFILES)
        self._looking_up: set[asyncio.Task[None]] = set()
        # By model, for /health.
        self.truncations: TTLCache[str, str] = TTLCache(10, LESSON_S)

    def of(self, url: str, model: str, owner_key: str, now: float) -> Profile:
        if (url, model, owner_key) not in self._profiles:
            self._profiles[url, model, owner_key] = Profile(self.listing(url, model))
        profile = self._profiles[url, model, owner_key]
        profile.expire(now)
        return profile

    def listing(self, url: str, model: str) -> Listing:
        if (url, model) not in self._listings:
            self._listings[url, model] = listing = Listing()
            if listings.may_be_a_provider(url):  # the tables take a second to load
                looking_up = asyncio.to_thread(listings.look_up, listing, url, model)
                self._looking_up.add(task := reported("model listing", looking_up))
                task.add_done_callback(self._looking_up.discard)
        return self._listings[url, model]

    @property
    def problem(self) -> str | None:
        return "; ".join(self.truncations.values()) or None

    async def settled(self) -> None:
        await asyncio.gather(*self._looking_up)
