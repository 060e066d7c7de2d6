"""A notebook and an export that the first release wrote, with no record of sources.

In four conversations: "I take Prozac. Is coffee okay with it?"; a question that quoted it; a locker
and a dog taught, and listed; and a treat for the dog, whose note held its name.
"""

import gzip
from contextlib import closing
from pathlib import Path

import pytest

from senter_proxy.language.statements import Statement
from senter_proxy.notebook.admin import NotebookAdmin
from senter_proxy.notebook.maintenance.archive import read_archive
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.migrations.relinking import relinking
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record
from senter_proxy.turn import Message

HERE = Path(__file__).parent


@pytest.fixture(params=["opened", "imported"])
def admin(request, store, tmp_path):
    if request.param == "imported":
        NotebookAdmin(store).import_(read_archive(HERE / "released.yaml"))
        yield NotebookAdmin(store)
        return
    (tmp_path / "old.db").write_bytes(gzip.decompress((HERE / "released.db.gz").read_bytes()))
    with closing(Database(tmp_path / "old.db")) as opened:
        yield NotebookAdmin(opened)


def test_a_quotation_goes_with_its_source(admin):
    assert admin.export(1).count("you said: “I take Prozac") == 1
    admin.forget(1, "m_1")
    assert "rozac" not in admin.export(1) and "Biscuit" in admin.export(1)


def test_a_fact_leaves_our_answers_and_the_others_stay(admin):
    admin.forget(1, "locker")
    assert "7214" not in admin.export(1)
    assert "- my dog is called Biscuit" in admin.export(1)


def test_a_reply_that_holds_a_facts_name_and_subject_was_told_it(store, history):
    with store.writing() as db:
        for said, reply in (
            ("My locker is 4417", "Noted."),
            ("How do I open it?", "Locker 4417 has a key."),
        ):
            stated = ((Statement(said), "learned"),) * said.startswith("My")
            answer = Message("assistant", reply, reply)
            record(db, Exchange(history(said), answer, "other", facts=stated))
        list(relinking(db))
    NotebookAdmin(store).forget(1, "f_1")
    assert "4417" not in NotebookAdmin(store).export(1)


@pytest.mark.parametrize("admin", ["opened"], indirect=True)
def test_a_kept_handoff_shows_which_reply_was_told_a_fact(admin, tmp_path):
    admin.forget(1, "dog")
    assert "Serve it cold." in admin.export(1)
    assert b"iscuit" not in b"".join(each.read_bytes() for each in tmp_path.glob("old.db*"))
