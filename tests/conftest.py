import os

import hypothesis
import pytest
import structlog

from senter_proxy.failure import Quotable
from senter_proxy.pipeline import pipeline
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import VARIABLES, Sources
from senter_proxy.wire.coding import Unreadable
from tests.support.proxy import RunningProxy
from tests.support.servers import new_notebook
from tests.support.upstream import Upstream

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

# The command's test runner swaps sys.stdout, where structlog would otherwise write.
structlog.configure(logger_factory=structlog.ReturnLoggerFactory())

for name in (*VARIABLES, "SENTER_HOME", "OPENAI_API_KEY", "OPENAI_BASE_URL"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
async def _upstream():
    async with Upstream().running() as upstream:
        yield upstream


@pytest.fixture(scope="session")
async def _proxy(_upstream, tmp_path_factory):
    """One proxy serves most tests, since loading its models takes seconds."""
    home = tmp_path_factory.mktemp("home")
    async with RunningProxy(home, _upstream.url, new_notebook()).running() as proxy:
        yield proxy


@pytest.fixture
def upstream(_upstream):
    _upstream.reset()
    return _upstream


@pytest.fixture
async def proxy(_proxy, upstream, request, monkeypatch):
    """Failing open hides a bug from the client, so it must not hide one from a test."""
    hidden, describe = [], pipeline.describe
    monkeypatch.setattr(pipeline, "describe", lambda error: hidden.append(error) or describe(error))
    _proxy.reset()
    await _proxy.ready()  # the last test may have killed or replaced a model
    await _proxy.leave_the_rest_unread()
    yield _proxy
    await _proxy.server.chat.finish_shadowing()
    bugs = [error for error in hidden if not isinstance(error, Quotable | Unreadable)]
    if bugs and not request.node.get_closest_marker("fails_locally"):
        raise bugs[0]


@pytest.fixture
def own_proxy(upstream, tmp_path):
    """Not yet running, for tests that restart or damage it. Its notebook is in its home."""
    return RunningProxy(tmp_path / "home", upstream.url)


@pytest.fixture(autouse=True)
def _logging_restored():
    """A command that is run in this process points the log at a stream which then closes."""
    before = structlog.get_config()
    yield
    structlog.configure(**before)


@pytest.fixture
def logs():
    with structlog.testing.capture_logs() as records:
        yield records


@pytest.fixture(scope="session")
def settings(tmp_path_factory):
    return Sources(Home(tmp_path_factory.mktemp("empty"))).load()
