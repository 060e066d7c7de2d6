import json

import pytest

from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.store.database import Database
from senter_proxy.turn import Inbound
from senter_proxy.wire.formats import read_turn
from tests.support import servers
from tests.support.proxy import dialogue


@pytest.fixture
def store(tmp_path):
    store = Database(servers.new_database() if servers.POSTGRES else tmp_path / "notebook.db")
    yield store
    store.close()


@pytest.fixture
def db(store):
    with store.writing() as connection:
        yield connection


@pytest.fixture
def history(settings):
    def of(*said, key="a", when=1_800_000_000):
        raw = json.dumps({"messages": dialogue(*said)}).encode()
        turn = read_turn(Inbound(raw, {"authorization": key}, when), settings)
        return History.of(turn, settings.policy.notebook)

    return of
