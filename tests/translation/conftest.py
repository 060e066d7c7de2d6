import contextlib

import pytest

from tests.support.crossing import Crossing
from tests.support.providers import ALL


@pytest.fixture
async def started():
    async with contextlib.AsyncExitStack() as stack:
        yield lambda name, **options: stack.enter_async_context(ALL[name](**options).running())


@pytest.fixture
def across(proxy, started, logs):
    async def start(wire, name, **options):
        return Crossing(proxy, wire, await started(name, **options), logs)

    return start
