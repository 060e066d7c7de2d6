import socket

import pytest

from senter_proxy.dispatch.rests import Rests
from tests.strict.conftest import before, behind, clock
from tests.support.upstream import Upstream

__all__ = ["before", "behind", "clock"]


@pytest.fixture
async def proxy(proxy):
    yield proxy
    proxy.services.dispatcher.rests = Rests()


@pytest.fixture
async def local():
    async with Upstream().running() as local:
        local.script = "Here is the local model's answer."
        yield local


@pytest.fixture
async def spare():
    async with Upstream().running() as spare:
        spare.script = "Here is the spare's answer."
        yield spare


@pytest.fixture
def nobody():
    """An address that refuses connections, and that no other test can take."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.fixture
def wire(proxy, local, spare):
    """Configures the proxy with the upstreams `local` and `spare`, and more of their keys."""

    def configure(upstreams=None, **policy):
        usual = {"local": {"url": local.url, "model": "small"}, "spare": {"url": spare.url}}
        named = {name: usual.get(name, {}) | keys for name, keys in (upstreams or {}).items()}
        proxy.configure(upstreams=usual | named, **policy)

    return configure
