import json

import pytest

from senter_proxy.turn import Inbound
from senter_proxy.upstreams.caching import Writes
from senter_proxy.upstreams.profiles import MISSES_THAT_PROVE_NO_CACHE, Observed, Profiles
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.formats import CHAT, MESSAGES, read_turn
from tests.support.proxy import user


def seen(hit, expected=5000, **changes):
    return Observed(6000, expected, 6000, hit, 0, 30, True, False)._replace(**changes)


@pytest.fixture
def target_for(settings):
    def make(model="m", wire=CHAT, profiles=None, **upstream):
        changed = settings.policy.upstream.model_copy(update=upstream)
        policy = settings.policy.model_copy(update={"upstream": changed})
        body = json.dumps({"model": model, "messages": [user("Hi")]}).encode()
        turn = read_turn(Inbound(body, {}, 0.0), settings)
        return Target.of(policy, wire).asked_for(turn, profiles or Profiles())

    return make


async def test_prices_are_listed_by_provider_and_the_policy_overrides_them(settings, target_for):
    profiles, prices = Profiles(), settings.policy.prices
    listed = target_for("gpt-4o", profiles=profiles, url="https://api.openai.com/v1")
    elsewhere = target_for("gpt-4o", profiles=profiles, url="https://llm.example/v1")
    await profiles.settled()
    assert listed.price(prices).cached_input == pytest.approx(1.25)
    assert listed.window == 128_000
    assert elsewhere.price(prices) == prices["default"]
    assert listed.price({"gpt-4o": prices["default"]}) == prices["default"]


def test_an_upstream_that_keeps_reporting_no_hit_is_priced_without_a_discount(settings, target_for):
    target, prices = target_for(), settings.policy.prices
    for _ in range(MISSES_THAT_PROVE_NO_CACHE):
        target.profile.learn_from_usage(seen(0))
    assert target.price(prices).cached_input == 3.0
    target.profile.learn_from_usage(seen(5900, idle_s=3000))
    assert target.price(prices).cached_input == 0.3
    assert target.caching.seconds == 3000


@pytest.mark.parametrize(
    ("miss", "smallest"), [(seen(0, expected=2000), 4096), (seen(0, was_whole=False), 1024)]
)
def test_misses_on_short_or_cut_prompts_do_not_prove_that_there_is_no_cache(
    settings, target_for, miss, smallest
):
    target = target_for()
    for _ in range(MISSES_THAT_PROVE_NO_CACHE):
        target.profile.learn_from_usage(miss)
    assert target.price(settings.policy.prices).cached_input == 0.3
    assert target.caching.smallest == smallest


def test_messages_is_taken_to_cache_at_marks_until_it_hits_without_one(settings, target_for):
    target, pinned = target_for(wire=MESSAGES), target_for(kind="anthropic")
    assert target.price(settings.policy.prices).cache_write == 3.75
    for each in (target, pinned):
        assert each.caching.writes is Writes.AT_MARKS
        each.profile.learn_from_usage(seen(5000, was_unmarked=True))
    assert (target.caching.writes, pinned.caching.writes) == (Writes.EVERYWHERE, Writes.AT_MARKS)
