import pytest

from senter_proxy.answers.plugins.hosting import progress
from tests.support.services import Services


@pytest.fixture(scope="session")
async def _services():
    async with Services().running() as services:
        yield services


@pytest.fixture
async def services(_services, proxy, monkeypatch):
    _services.reset()
    await proxy.switch_on(_services.policy())
    monkeypatch.setattr(progress, "QUIET_S", 60)
    return _services


@pytest.fixture
def streams_at_once(services, monkeypatch):
    """A job that goes on until the test lets it finish, with no quiet wait before its progress."""
    services.finish.clear()
    for name in ("QUIET_S", "KEEP_ALIVE_S", "POLL_S"):
        monkeypatch.setattr(progress, name, 0.01)
