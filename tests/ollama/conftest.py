import pytest

from tests.dispatch.conftest import local, nobody, proxy, spare
from tests.support.ollama_app import App

__all__ = ["local", "nobody", "proxy", "spare"]


@pytest.fixture
async def app(proxy):
    app = App(proxy)
    async with app.sdk:
        yield app
