"""Where a request goes. It is chosen once, and pricing, forwarding and the logs all read it."""

import os
from dataclasses import dataclass, field, replace
from typing import Self

from senter_proxy.policy.schema import Policy, Price, Upstream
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

    def asked_for(self, model: str, profiles: Profiles) -> Self:
        """With the model that the client named, unless the policy names one."""
        model = self.model if self.renames else model
        return replace(self, model=model, profile=profiles.of(self.url, model))

    def switched_to(self, model: str, profiles: Profiles) -> Self:
        """Another model at the same address. The policy's window is the usual model's."""
        settings = self.settings.model_copy(update={"model": model, "context_tokens": None})
        profile = profiles.of(self.url, model)
        return replace(self, settings=settings, model=model, renames=True, profile=profile)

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
        """In our tokens."""
        profile = self.profile
        stated = self.settings.context_tokens or profile.learned_window or profile.listed_window
        return stated and int(stated / profile.tokens_per_ours)

    @property
    def cache_seconds(self) -> float:
        return max(self.settings.cache_seconds, self.profile.longest_hit_s)

    def price(self, prices: dict[str, Price]) -> Price:
        price = prices.get(self.model) or self.profile.listed_price or prices["default"]
        if self.profile.has_no_cache:
            return Price(input=price.input, cached_input=price.input, output=price.output)
        return price
