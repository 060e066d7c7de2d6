"""Where a request goes. It is chosen once, and pricing, forwarding and the logs all read it."""

import os
from dataclasses import dataclass, field, replace
from typing import Self

from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.upstream import MAIN, NO_OTHER, SENTER, Price, Upstream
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
from senter_proxy.wire.formats import FORMATS


@dataclass(frozen=True)
class Target:
    settings: Upstream
    format: Format  # the client's
    key: str | None = field(repr=False)  # None: the caller's own; empty: none at all
    model: str = ""  # empty where the request has not been read
    renames: bool = False  # `model` is sent in place of the client's
    profile: Profile = field(default_factory=Profile)
    name: str = MAIN

    @classmethod
    def of(cls, policy: Policy, wire: Format, renames: bool = False, name: str = MAIN) -> Self:
        """For a request that has not been read. Other upstreams than main always rename."""
        settings = wire.upstream_in(_settings_of(name, policy))
        key = None if name == MAIN or settings.forward_key else ""
        if settings.api_key_env:
            key = os.environ[settings.api_key_env].strip()
        model = settings.model if renames or name != MAIN else None
        return cls(settings, wire, key, model or "", renames=bool(model), name=name)

    @property
    def speaks(self) -> Format:
        """What the upstream is sent."""
        return FORMATS[self.settings.format] if self.settings.format else self.format

    @property
    def is_translated(self) -> bool:
        return self.speaks is not self.format

    @property
    def setting(self) -> str:
        """Where policies.yaml describes it."""
        return {MAIN: "upstream", SENTER: "senter"}.get(self.name, f"upstreams.{self.name}")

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
        if self.speaks.caches_at_marks and self.is_translated:
            writes = Writes.AT_THE_END  # where translation puts a mark
        elif self.settings.kind == "anthropic":
            writes = Writes.AT_MARKS
        elif self.speaks.caches_at_marks or writes is Writes.AT_MARKS:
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
        own, caching = self.settings.prices, self.caching
        price = own.get(self.model) or own.get("default") or prices.get(self.model)
        price = price or self.profile.listing.price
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


def _settings_of(name: str, policy: Policy) -> Upstream:
    if name != SENTER:
        return policy.upstream if name == MAIN else policy.upstreams[name]
    senter = policy.senter
    is_endpoint = "://" in (senter.llm or "")
    local = {
        "url": senter.llm,
        "kind": "plain",
        "format": "chat",
        "fallback": (),
        "messages": NO_OTHER,
        "model": senter.endpoint.model,
        "api_key_env": None,  # the local LLM's own client has it
        "forward_key": False,
        "memory": True,
        "prices": {"default": Price(input=0, cached_input=0, output=0)},
        "tools": False,
        "json_schema": False,
        "context_tokens": None if is_endpoint else senter.gguf.context_tokens,
    }
    return policy.upstream.model_copy(update=local)
