import pytest

from senter_proxy.upstreams.profiles import MISSES_THAT_PROVE_NO_CACHE, Profiles
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.formats import CHAT


def usage(cached):
    return {"prompt_tokens": 5000, "prompt_tokens_details": {"cached_tokens": cached}}


def target_at(url, policy, profiles):
    moved = policy.model_copy(update={"upstream": policy.upstream.model_copy(update={"url": url})})
    return Target.of(moved, CHAT).asked_for("gpt-4o", profiles)


async def test_prices_are_listed_by_provider_and_the_policy_overrides_them(settings):
    profiles, policy = Profiles(), settings.policy
    listed = target_at("https://api.openai.com/v1", policy, profiles)
    elsewhere = target_at("https://llm.example/v1", policy, profiles)
    await profiles.settled()
    default = policy.prices["default"]
    assert listed.price(policy.prices).cached_input == pytest.approx(1.25)
    assert listed.window == 128_000
    assert elsewhere.price(policy.prices) == default
    assert listed.price({"gpt-4o": default}) == default


def test_an_upstream_that_keeps_reporting_no_hit_is_priced_without_a_discount(settings):
    target, prices = Target.of(settings.policy, CHAT), settings.policy.prices
    for _ in range(MISSES_THAT_PROVE_NO_CACHE):
        target.profile.learn_from_usage(usage(0), 5000, 4000, 30)
    assert target.price(prices).cached_input == 3.0
    target.profile.learn_from_usage(usage(4900), 5000, 0, 3000)
    assert target.price(prices).cached_input == 0.3
    assert target.cache_seconds == 3000
