"""What is deleted from a SQLite notebook leaves its files, and frees their space."""

import gzip
import sqlite3
import threading
from contextlib import closing

import pytest
from sqlalchemy import select, update

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.admin import NotebookAdmin
from senter_proxy.notebook.content.rewriting import rewrite_moment
from senter_proxy.notebook.store import sqlite_cleaning
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.tables import moments, passages
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record
from tests.notebook.samples.write import HERE
from tests.support.billing import filler
from tests.support.files import names_holding

SECRET = "zqxwvk"  # the word index leaves out a beginning that a word shares with the one before


@pytest.fixture
def store(tmp_path):
    with closing(Database(tmp_path / "notebook.db")) as store:
        yield store


def say_and_delete(store, history, *said):
    with store.writing() as db:
        new = record(db, Exchange(history(*said, key="brief"), None, "other", firsthand=False))
        db.exec_driver_sql("UPDATE sessions SET task = '', summary = ''")
    with store.writing() as db:
        for moment in db.execute(select(moments).where(moments.c.id.in_(new.new_moments))).all():
            rewrite_moment(db, moment, "")


def files_holding(folder):
    return names_holding(folder, SECRET[1:])


def assert_sound(store):
    with store.writing() as db:
        db.exec_driver_sql("INSERT INTO passage_words(passage_words) VALUES ('integrity-check')")
        assert store.examine(db) is None


@pytest.mark.parametrize("kept", [0, 1, 150])
def test_deleted_words_go_whatever_shape_the_index_has(store, history, tmp_path, kept):
    words = [" ".join(f"w{n}x{m}" for m in range(60)) for n in range(kept)]
    with store.writing() as db:
        for each in words:
            record(db, Exchange(history(each), None, "other"))
    for turn, sentences in enumerate((1, 1, 600, 1, 900, 1)):
        say_and_delete(store, history, f"{filler(turn, sentences)} {turn} {SECRET}")
        assert files_holding(tmp_path)
        store.erase_traces()
        assert files_holding(tmp_path) == []
    assert_sound(store)
    with store.reading() as db:
        found = "SELECT count(*) FROM passage_words WHERE passage_words MATCH 'w0x7 OR w149x7'"
        assert db.exec_driver_sql(found).scalar() == min(kept, 2)


@pytest.mark.slow
def test_a_thousand_erasures_do_not_spoil_the_word_index(store, history):
    with store.writing() as db:
        record(db, Exchange(history(" ".join(f"w{n}" for n in range(3000))), None, "other"))
    for _ in range(1100):
        store.in_steps(sqlite_cleaning.merging_words)
    assert_sound(store)


def test_a_reader_is_waited_for_and_one_that_stays_is_reported(
    store, history, tmp_path, monkeypatch
):
    reader = sqlite3.connect(tmp_path / "notebook.db", check_same_thread=False)
    with closing(reader):
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM moments").fetchall()
        say_and_delete(store, history, f"The word is {SECRET}")
        with monkeypatch.context() as impatient, pytest.raises(Unavailable, match="may still be"):
            impatient.setattr(sqlite_cleaning, "READERS_WAIT_S", 0)
            store.erase_traces()
        threading.Timer(0.05, reader.rollback).start()
        store.erase_traces()
        assert files_holding(tmp_path) == []


@pytest.mark.parametrize("released", [False, True])
def test_compaction_makes_the_file_smaller(tmp_path, history, released):
    path = tmp_path / "notebook.db"
    if released:
        path.write_bytes(gzip.decompress((HERE / "0002.db.gz").read_bytes()))
    with closing(Database(path)) as store:
        for turn in range(2):  # the release's file is rewritten only the first time
            said = (filler(100 * turn + n, 30) for n in range(61))
            with store.writing() as db:
                record(db, Exchange(history(*said, when=1_700_000_000), None, "other"))
                vectors = 1536 * db.execute(update(passages).values(vector=bytes(1536))).rowcount
            store.erase_traces()
            before = path.stat().st_size
            assert NotebookAdmin(store).compact(30).erased >= 61
            assert sum(each.stat().st_size for each in tmp_path.iterdir()) < before - vectors * 0.8
        assert_sound(store)
