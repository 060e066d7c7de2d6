"""Where a request goes. It is chosen once, and pricing, forwarding and the logs all read it."""

import os
from dataclasses import dataclass, field, replace
from typing import Self

from senter_proxy.policy.schema import Policy, Price, Upstream
from senter_proxy.turn import Turn
from senter_proxy.upstreams.caching import (
    LARGEST_MINIMUM,
    WRITE_PREMIUM,
    Caching,
    Writes,
    documented_for,
)
from senter_proxy.upstreams.profiles import Profile, Profiles
from senter_proxy.wire.base_format import Format


@dataclass(frozen=True)
class Target:
    settings: Upstream
    format: Format
    key: str | None = field(repr=False)  # None: the caller's own
    model: str = ""  # empty where the request has not been read
    renames: bool = False  # `model` is sent in place of the client's
    profile: Profile = field(default_factory=Profile)

    @classmethod
    def of(cls, policy: Policy, wire: Format, renames: bool = False) -> Self:
        """For a request that has not been read."""
        settings = wire.upstream_in(policy.upstream)
        key = os.environ[settings.api_key_env].strip() if settings.api_key_env else None
        model = settings.model if renames else None
        return cls(settings, wire, key, model or "", renames=bool(model))

    def asked_for(self, turn: Turn, profiles: Profiles) -> Self:
        """With the model that the client named, unless the policy names one."""
        model = self.model if self.renames else turn.model
        profile = profiles.of(self.url, model, turn.owner_key, turn.inbound.received_at)
        return replace(self, model=model, profile=profile)

    def switched_to(self, model: str, turn: Turn, profiles: Profiles) -> Self:
        """Another model at the same address. The policy's window is the usual model's."""
        settings = self.settings.model_copy(update={"model": model, "context_tokens": None})
        return replace(self, settings=settings, model=model, renames=True).asked_for(turn, profiles)

    @property
    def url(self) -> str:
        return self.settings.url

    @property
    def is_hermes_agent(self) -> bool:
        """Its API server runs its own tools, and keeps its own history."""
        if self.settings.kind != "auto":
            return self.settings.kind == "hermes-agent"
        by_its_defaults = self.model == "hermes-agent" or ":8642/" in self.url
        return by_its_defaults or self.profile.named_a_session

    @property
    def window(self) -> int | None:
        """In our tokens. What the upstream has shown overrules a larger figure."""
        profile = self.profile
        given = self.settings.context_tokens or profile.listing.window
        stated = min(filter(None, (given, profile.window)), default=None)
        return stated and int(stated / profile.tokens_per_ours)

    @property
    def caching(self) -> Caching:
        known, profile, given_s = (
            documented_for(self.model),
            self.profile,
            self.settings.cache_seconds,
        )
        writes = known.writes
        if self.settings.kind == "anthropic":
            writes = Writes.AT_MARKS
        elif self.format.caches_at_marks or writes is Writes.AT_MARKS:
            writes = Writes.EVERYWHERE if profile.caches_unmarked else Writes.AT_MARKS
        elif profile.reports_writes:
            writes = Writes.AT_THE_END
        seen_s = (
            0.0 if writes is Writes.AT_MARKS else profile.longest_hit_s
        )  # a mark states its own
        seconds, assured_s = (
            max(seen_s, each if given_s is None else given_s)
            for each in (known.seconds, known.assured_s)
        )
        smallest = LARGEST_MINIMUM if profile.needs_long_prefix else known.smallest
        return replace(
            known, writes=writes, seconds=seconds, assured_s=assured_s, smallest=smallest
        )

    def price(self, prices: dict[str, Price]) -> Price:
        caching, price = self.caching, prices.get(self.model) or self.profile.listing.price
        if price is None:
            price = prices["default"]
            if caching.read_share:
                cached = min(price.cached_input, price.input * caching.read_share)
                price = price.model_copy(update={"cached_input": cached})
        if self.profile.has_no_cache:
            return Price(input=price.input, cached_input=price.input, output=price.output)
        has_discount = price.cached_input < price.input
        if has_discount and price.cache_write is None and caching.writes is not Writes.EVERYWHERE:
            return price.model_copy(update={"cache_write": price.input * WRITE_PREMIUM})
        return price
