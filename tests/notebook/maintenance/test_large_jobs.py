"""Compaction and import share the store with other writers, and can be cut short anywhere."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from sqlalchemy import delete, func, select

from senter_proxy.notebook.content.owners import ensure_owner
from senter_proxy.notebook.maintenance import ageing, archive
from senter_proxy.notebook.maintenance.ageing import DAY
from senter_proxy.notebook.maintenance.importing import importing
from senter_proxy.notebook.store import tables
from senter_proxy.notebook.store.prepared import driver
from senter_proxy.notebook.store.tables import facts, moments, owners, passages
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record
from senter_proxy.policy.documents import PolicyError
from tests.notebook.samples.write import HERE
from tests.support.steps import at_one_go

THEN = 1_700_000_000
SAMPLE = HERE / "0003.yaml"


def cut_short_everywhere(db, job, stride=1):
    """Yields after each number of the job's steps, and then takes the store back."""
    for count in itertools.count(0, stride):
        driver(db).execute("SAVEPOINT whole")
        taken = len(list(itertools.islice(job(), count)))
        yield
        driver(db).execute("ROLLBACK TO whole")
        if taken < count:
            return


def contents(db, leaving_out=None):
    """Every row, with what it refers to in place of an id."""
    rows = {
        table.name: {row.id: row._asdict() for row in db.execute(select(table))}
        for table in (*archive.IDENTITY, passages)
    }

    def spelt(name, row, depth):
        targets = archive.references(tables.metadata.tables[name])
        own = [value for column, value in row.items() if column not in (*targets, "id")]
        if not depth:
            return own
        return own + [row[c] and spelt(to, rows[to][row[c]], 0) for c, to in targets.items()]

    return sorted(
        repr((name, spelt(name, row, 1)))
        for name in rows
        for row in rows[name].values()
        if leaving_out is None or row.get("owner_id", row["id"]) != leaving_out
    )


def test_other_writers_have_their_turn_between_slices(store):
    started, seen = threading.Event(), []

    def work(db):
        started.set()
        seen.append(db.scalar(select(func.count()).select_from(owners)))
        return seen[-1] < 5 and len(seen) < 2000

    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(store.in_slices, work)
        started.wait()
        for key in "abcde":
            with store.writing() as db:
                ensure_owner(db, key, "", THEN)
        job.result()
    assert (seen[0], seen[-1]) == (0, 5)


def test_a_slice_that_fails_is_undone_and_those_before_it_stay(store):
    def work(db):
        if ensure_owner(db, str(next(keys)), "", THEN) == 3:
            raise KeyError
        return True

    keys = itertools.count()
    with pytest.raises(KeyError):
        store.in_slices(work)
    with store.reading() as db:
        assert len(db.execute(select(owners)).all()) == 2


def test_an_import_that_was_cut_short_is_completed_by_the_next(db, history):
    read = archive.read_archive(SAMPLE)
    replaced = {row["text"] for row in read["facts"] if row["replaced_by"]}
    driver(db).execute("SAVEPOINT empty")
    at_one_go(importing(db, read))
    whole = contents(db)
    driver(db).execute("ROLLBACK TO empty")
    assert replaced and len(whole) > 50
    for _ in cut_short_everywhere(db, lambda: importing(db, read), stride=4):
        assert not replaced & set(db.scalars(select(facts.c.text).filter_by(replaced_by=None)))
        at_one_go(importing(db, read))
        assert contents(db) == whole


def test_requests_are_stored_between_an_imports_steps(db, history):
    read = archive.read_archive(SAMPLE)
    for turn, _ in enumerate(importing(db, read)):
        record(db, Exchange(history(f"I keep {turn} hens", key="other"), None, "other"))
    mixed = contents(
        db, leaving_out=(other := ensure_owner(db, history("", key="other").owner_key, "", 0))
    )
    assert len(db.execute(select(moments).filter_by(owner_id=other)).all()) == turn + 1
    for table in (passages, *archive.IDENTITY):
        db.execute(delete(table))
    at_one_go(importing(db, read))
    assert mixed == contents(db)


def test_a_number_that_no_column_holds_is_refused_before_anything_is_imported(tmp_path):
    document = yaml.safe_load(SAMPLE.read_text())
    document["decisions"][0]["turn"] = 2**40
    (tmp_path / "bad.yaml").write_text(yaml.safe_dump(document))
    with pytest.raises(PolicyError, match="turn"):
        archive.read_archive(tmp_path / "bad.yaml")


def test_a_compaction_that_was_cut_short_hides_nothing_and_is_completed_by_the_next(db, history):
    for week in range(2):
        said = (f"My stall number is 4{week}.", "A lovely spot near the fence.")
        record(db, Exchange(history(*said, when=THEN + 7 * week * DAY), None, "other"))

    def job():
        return ageing.compacting(db, THEN + 120 * DAY, None)

    def searchable():
        return db.scalars(select(moments.c.text).where(moments.c.id == passages.c.moment_id)).all()

    ends = set()
    for _ in cut_short_everywhere(db, job):
        assert all(number in str(searchable()) for number in ("40", "41"))
        at_one_go(job())
        ends.add(tuple(searchable()))
    ((*kept, month),) = ends
    assert len(kept) == 4
    assert month.startswith("November 2023\n")
