import contextlib

import pytest

from senter_proxy.server import intake
from tests.support.providers import ALL
from tests.support.strict import Clock, Stage


@pytest.fixture
def clock(monkeypatch):
    """The proxy's and the providers'. Add to `now` to let time pass."""
    monkeypatch.setattr(intake, "time", clock := Clock())
    return clock


@pytest.fixture
async def before(clock):
    """Puts a given proxy before a new provider."""
    async with contextlib.AsyncExitStack() as stack:

        async def start(proxy, name, **options):
            provider = ALL[name](clock=clock.time, **options)
            return Stage(proxy, await stack.enter_async_context(provider.running()))

        yield start


@pytest.fixture
def behind(proxy, before):
    """Puts a new provider behind the shared proxy."""
    return lambda name, **options: before(proxy, name, **options)
