"""Notebooks and exports as released versions wrote them. Every later version opens them whole."""

import gzip
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from alembic.script import ScriptDirectory
from sqlalchemy import select

from senter_proxy.handoff.cost.ledger import Ledger
from senter_proxy.notebook.content import requests
from senter_proxy.notebook.content.ledgers import load_ledger
from senter_proxy.notebook.content.marks import Marks
from senter_proxy.notebook.content.sessions import Place, locate
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.content.wording import GONE
from senter_proxy.notebook.maintenance.archive import export_notebook, read_archive
from senter_proxy.notebook.maintenance.importing import importing
from senter_proxy.notebook.orders import Order
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.search import search
from senter_proxy.notebook.store import schema
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.tables import orders
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record
from tests.notebook.samples.write import FAIR, HERE, REPLY, THEN, history_of
from tests.support.servers import needs_servers, new_database
from tests.support.steps import at_one_go


def samples(ending):
    return pytest.mark.parametrize("sample", sorted(HERE.glob(f"*{ending}")), ids=lambda p: p.name)


def assert_whole(db, sample, settings, stored=True):
    """`stored`: also what an export leaves out."""
    then = yaml.safe_load((HERE / f"{sample.name[:4]}.yaml").read_text(encoding="utf-8"))
    now = yaml.safe_load(export_notebook(db, None))
    for session in then["sessions"] * (not stored):
        del session["passage_count"]  # an import cuts the passages afresh
    for table in then.keys() - {"senter_notebook"}:
        pairs = zip(then[table], now[table], strict=True)
        assert [{name: new[name] for name in old} for old, new in pairs] == then[table]

    def best(words):
        return search(db, Place(1, apart=False, sees_all=True), Query(words, THEN), {})[0].text

    assert best("cafe marquees") == FAIR[-1]
    assert "paint the boathouse green" in best("boathouse")
    assert Marks.of(db, 1).cut_statements("My locker number is 214") == GONE
    going_on = history_of(settings, [*FAIR, REPLY, "And the bunting?"])
    place = locate(db, going_on)
    assert place.known == 4
    assert [fact.text for fact in current_facts(db, place)] == ["I live in Leuven"]
    if stored:
        ledger = Ledger.model_validate_json(load_ledger(db, going_on).ledgers[0])
        assert ledger.checkpoint.fields == {"session_summary": "A spring fair."}
        assert FAIR[-1] in requests.turn_of(db, "r1")["handoff"][0]
        waiting = map(Order.model_validate_json, db.scalars(select(orders.c.details)))
        assert [each.forget for each in waiting] == ["my kayak"] * (sample.name >= "0004")
    recorded = record(db, Exchange(going_on, None, "other"))
    assert (recorded.session_id, len(recorded.new_moments)) == (place.session.id, 1)
    assert best("bunting") == "And the bunting?"


@samples(".db.gz")
def test_a_sqlite_notebook_opens_whole(sample, tmp_path, settings):
    (tmp_path / "notebook.db").write_bytes(gzip.decompress(sample.read_bytes()))
    with closing(Database(tmp_path / "notebook.db")) as store, store.writing() as db:
        assert_whole(db, sample, settings)


@needs_servers
@samples(".sql")
def test_a_postgresql_notebook_opens_whole(sample, settings):
    import psycopg

    with psycopg.connect(url := new_database()) as server:
        server.execute(sample.read_text(encoding="utf-8"))
    with closing(Database(url)) as store, store.writing() as db:
        assert_whole(db, sample, settings)


@samples(".yaml")
def test_an_export_imports_whole_and_only_once(sample, db, settings):
    at_one_go(importing(db, read_archive(sample)))
    assert not any(at_one_go(importing(db, read_archive(sample))).values())
    assert_whole(db, sample, settings, stored=False)


def test_this_version_has_its_samples_and_knows_every_revision():
    assert all((HERE / f"{schema.REVISION}.{end}").exists() for end in ("db.gz", "sql", "yaml"))
    scripts = ScriptDirectory(Path(schema.__file__).with_name("migrations")).walk_revisions()
    assert tuple(sorted(script.revision for script in scripts)) == schema.REVISIONS


def test_an_upgraded_store_is_laid_out_like_a_new_one(tmp_path):
    def layout(path):
        with closing(Database(path)) as store, store.reading() as db:
            rows = db.exec_driver_sql("SELECT name, sql FROM sqlite_master WHERE sql <> ''").all()
        # SQLite writes an added column's comma in another place.
        parts = ((name, re.findall(r"[^\s,()]+", sql)) for name, sql in rows)
        return {name: words for name, words in parts if name != "alembic_version"}

    (tmp_path / "old.db").write_bytes(gzip.decompress((HERE / "0002.db.gz").read_bytes()))
    assert layout(tmp_path / "old.db") == layout(tmp_path / "new.db")


@pytest.mark.slow
def test_neither_a_new_nor_a_current_store_needs_alembic_or_chroma(tmp_path):
    program = """import pathlib, sys, senter_proxy.server.serving
from senter_proxy.notebook.store.database import Database
for _ in range(2): Database(pathlib.Path(sys.argv[1])).close()
print({"alembic", "chromadb", "psycopg"} & sys.modules.keys())"""
    printed = subprocess.check_output([sys.executable, "-c", program, tmp_path / "notebook.db"])
    assert printed.strip() == b"set()"
