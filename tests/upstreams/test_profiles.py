import pytest

from senter_proxy.upstreams.profiles import MISSES_THAT_PROVE_NO_CACHE, Profile, Upstreams


def usage(cached):
    return {"prompt_tokens": 5000, "prompt_tokens_details": {"cached_tokens": cached}}


async def test_prices_are_listed_by_provider_and_the_policy_overrides_them(settings):
    upstreams, policy = Upstreams(), settings.policy
    listed = upstreams.profile("https://api.openai.com/v1", "gpt-4o")
    elsewhere = upstreams.profile("https://llm.example/v1", "gpt-4o")
    await upstreams.settled()
    assert listed.price(policy, "gpt-4o").cached_input == pytest.approx(1.25)
    assert listed.window(policy) == 128_000
    assert elsewhere.price(policy, "gpt-4o") == policy.prices["default"]
    named = policy.model_copy(update={"prices": {"gpt-4o": policy.prices["default"]}})
    assert listed.price(named, "gpt-4o") == policy.prices["default"]


def test_an_upstream_that_keeps_reporting_no_hit_is_priced_without_a_discount(settings):
    profile = Profile()
    for _ in range(MISSES_THAT_PROVE_NO_CACHE):
        profile.learn_from_usage(usage(0), 5000, 4000, 30)
    assert profile.price(settings.policy, "m").cached_input == 3.0
    profile.learn_from_usage(usage(4900), 5000, 0, 3000)
    assert profile.price(settings.policy, "m").cached_input == 0.3
    assert profile.cache_seconds(settings.policy) == 3000
