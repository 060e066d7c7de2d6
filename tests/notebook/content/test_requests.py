"""Requests and their handoffs in the store."""

import json
import sqlite3

import pytest
import yaml
from alembic import command
from alembic.config import Config
from sqlalchemy import create_engine, select

from senter_proxy.handoff.document import render
from senter_proxy.notebook.content import requests
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.maintenance import ageing
from senter_proxy.notebook.maintenance.archive import export_notebook
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.tables import handoff_documents, moments
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record
from senter_proxy.turn import Inbound
from senter_proxy.wire.formats import read_turn
from tests.support.proxy import dialogue
from tests.support.steps import at_one_go

DAY = 86_400
CHECKPOINT = render({"session_summary": "Bees.\n\n# A heading of the person's own\n"})


@pytest.fixture
def exchange(settings):
    def make(request_id, words, *documents, when=DAY):
        inbound = Inbound(json.dumps({"messages": dialogue(words)}).encode(), {}, when)
        history = History.of(read_turn(inbound, settings), settings.policy.notebook)
        return Exchange(history, None, "other", request_id=request_id, handoff="\n".join(documents))

    return make


def documents(db):
    return db.scalars(select(handoff_documents.c.text).order_by(handoff_documents.c.id)).all()


def test_a_checkpoint_is_stored_once_and_lasts_while_a_kept_request_has_it(
    db, exchange, monkeypatch
):
    monkeypatch.setattr(requests, "KEPT", 2)
    notes = {name: render({"question": f"Why {name}?"}) for name in "abc"}
    for name, note in notes.items():
        record(db, exchange(name, f"Why {name}?", CHECKPOINT, note))
    assert documents(db) == [CHECKPOINT, notes["b"], notes["c"]]
    assert requests.turn_of(db, "a") is None
    assert requests.turn_of(db, "c")["handoff"] == [CHECKPOINT, notes["c"]]
    assert "notebook_handoff" not in export_notebook(db, None)


def test_secrets_are_masked_whatever_quoting_yaml_gave_them(db, exchange):
    pasted = 'Why?\r\nsk-Abc123Abc123Abc123Abc123\r\npassword: "open sesame"'
    record(db, exchange("a", "Why?", render({"question": pasted})))
    (stored,) = documents(db)
    question = yaml.safe_load(stored)["notebook_handoff"]["question"]
    assert question == "Why?\r\n[masked]\r\npassword: [masked]"
    assert stored.startswith("# A record") and stored.endswith("not in YAML.\n")


def test_retention_erases_a_young_handoff_that_may_quote_an_old_moment(db, exchange):
    record(db, exchange("old", "We keep bees"))
    record(db, exchange("new", "Name a bird", CHECKPOINT, when=9 * DAY))
    at_one_go(ageing.compacting(db, 10 * DAY, retention_days=2))
    assert (requests.turn_of(db, "old"), documents(db)) == (None, [])
    assert requests.turn_of(db, "new")["message"]["text"] == "Name a bird"


def test_a_store_of_the_first_format_is_upgraded_and_keeps_what_it_had(tmp_path, exchange):
    path, config = tmp_path / "notebook.db", Config()
    config.set_main_option("script_location", "senter_proxy.notebook.store:migrations")
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(path))
    with engine.begin() as old:
        config.attributes["connection"] = old
        command.upgrade(config, "0001")
        old.exec_driver_sql(
            "INSERT INTO moments (owner_id, time, role, origin, text, content_hash,"
            " multimodal_summary, concepts, importance)"
            " VALUES (1, 0, 'user', 'person', 'We keep bees', '', '', '[]', 0)"
        )
    engine.dispose()
    store = Database(path)
    with store.writing() as db:
        record(db, exchange("new", "Name a bird", CHECKPOINT))
        assert db.scalars(select(moments.c.text)).all() == ["We keep bees", "Name a bird"]
        assert requests.turn_of(db, "new")["handoff"] == [CHECKPOINT]
    store.close()
