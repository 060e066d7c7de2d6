import pytest

from tests.support.notebooks import Owner


@pytest.fixture
def me(proxy, upstream):
    upstream.script = "Noted."
    return Owner(proxy)
