from pathlib import Path

import pytest

from senter_proxy.policy.plugins import spelled_out


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        ("off", {"enabled": "off"}),
        ("localhost:8888", {"url": "localhost:8888"}),
        ("flux.json", {"workflow": Path("home/flux.json")}),
        ("en_US-ljspeech-medium", {"piper": "en_US-ljspeech-medium"}),
    ],
)
def test_a_lone_value_goes_under_the_key_that_it_looks_like(typed, keys):
    assert spelled_out({"plugins": {"any": typed}}, Path("home")) == {"plugins": {"any": keys}}


async def test_an_endpoints_whole_address_serves_as_the_url(proxy, services):
    await proxy.switch_on({"search": f"{services.url}/search"})
    assert (await proxy.chat().say("search the web for tides")).route == "plugin"
