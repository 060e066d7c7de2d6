"""What is known about an upstream model: from price tables and its replies."""

import asyncio
import ipaddress
import re
from dataclasses import dataclass

from cachetools import LRUCache
from yarl import URL

from senter_proxy.policy.schema import Price
from senter_proxy.turn import Json

SMALLEST_CACHED = 1024  # tokens; providers cache no shorter prefix
MISSES_THAT_PROVE_NO_CACHE = 4
MOST_PROFILES = 1000
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|prompt is too long|too many tokens|exceeds? the (max|token)",
    re.I,
)
_STATED_WINDOW = re.compile(r'(?:maximum context length is |"n_ctx": ?|tokens > )(\d{3,})')


@dataclass
class Profile:
    listed_price: Price | None = None
    listed_window: int | None = None
    learned_window: int | None = None
    longest_hit_s: float = 0.0
    misses: int = 0
    tokens_per_ours: float = 1.0  # its tokenizer against the one that we count with
    refuses_tools: bool = False
    needs_reasoning: bool = False
    named_a_session: bool = False

    @property
    def has_no_cache(self) -> bool:
        return self.misses >= MISSES_THAT_PROVE_NO_CACHE

    def learn_from_usage(self, usage: Json, sent: int, cached: int, idle_s: float | None) -> None:
        """`sent` and `cached` are what the plan expected; `idle_s`, since the last request."""
        prompt, hit = usage.get("prompt_tokens"), cached_tokens(usage)
        if not isinstance(prompt, int) or prompt < SMALLEST_CACHED:
            return
        self.tokens_per_ours = min(2.0, max(1.0, prompt / max(1, sent)))
        if hit:
            self.misses = 0
            if hit > 0.8 * prompt and idle_s:
                self.longest_hit_s = max(self.longest_hit_s, idle_s)
        elif hit == 0 and cached:
            self.misses += 1

    def learn_from_refusal(self, complaint: str, sent: int) -> bool:
        """Whether the complaint is that the prompt did not fit."""
        if not _TOO_LONG.search(complaint):
            return False
        stated = _STATED_WINDOW.search(complaint)
        self.learned_window = int(stated[1]) if stated else int(sent * 0.75)
        return True


def cached_tokens(usage: Json) -> int | None:
    details = usage.get("prompt_tokens_details")
    count = details.get("cached_tokens") if isinstance(details, dict) else None
    count = usage.get("prompt_cache_hit_tokens", count)  # DeepSeek's name for it
    return count if isinstance(count, int) else None


class Profiles:
    def __init__(self) -> None:
        self._profiles: LRUCache[tuple[str, str], Profile] = LRUCache(MOST_PROFILES)
        self._looking_up: set[asyncio.Task[None]] = set()

    def of(self, url: str, model: str) -> Profile:
        if (url, model) not in self._profiles:
            self._profiles[url, model] = profile = Profile()
            if _may_be_a_provider(url):  # the tables take a second to load
                task = asyncio.create_task(asyncio.to_thread(_look_up, profile, url, model))
                self._looking_up.add(task)
                task.add_done_callback(self._looking_up.discard)
        return self._profiles[url, model]

    @property
    def any_needs_reasoning(self) -> bool:
        return any(profile.needs_reasoning for profile in self._profiles.values())

    async def settled(self) -> None:
        await asyncio.gather(*self._looking_up)


def _may_be_a_provider(url: str) -> bool:
    host = URL(url).host or ""
    try:
        return not ipaddress.ip_address(host)
    except ValueError:
        return "." in host


def _look_up(profile: Profile, url: str, model: str) -> None:
    """By URL as well as name: "gpt-4o" on some other server has neither that price nor window."""
    from genai_prices import Usage, calc_price

    def per_million(**counts: int) -> float:
        return float(calc_price(Usage(**counts), model, provider_api_url=url).total_price) * 1000

    try:
        profile.listed_price = Price(
            input=per_million(input_tokens=1000),
            cached_input=per_million(input_tokens=1000, cache_read_tokens=1000),
            cache_write=per_million(input_tokens=1000, cache_write_tokens=1000),
            output=per_million(output_tokens=1000),
        )
        profile.listed_window = calc_price(
            Usage(), model, provider_api_url=url
        ).model.context_window
    except LookupError:
        return
