import pytest

from tests.support.notebooks import Owner


@pytest.fixture
async def me(proxy, upstream):
    upstream.script = "Noted."
    return Owner(proxy)


@pytest.fixture
async def reader(proxy):
    await proxy.load("reader")
