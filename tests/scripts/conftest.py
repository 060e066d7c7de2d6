import pytest

from tests.support.public_sets import write_checkouts
from tests.support.scripts import output


@pytest.fixture
def checkouts(tmp_path):
    return write_checkouts(tmp_path / "checkouts")


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """The data folder that a stranger would build, but from the stand-ins."""
    folder = tmp_path_factory.mktemp("built")
    checkouts = write_checkouts(folder / "checkouts")
    output("training/build_data.py", folder / "data", "--checkouts", checkouts)
    return folder / "data"
