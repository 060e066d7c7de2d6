"""A request reads only the facts that it may see, and what is kept between requests is current."""

from dataclasses import replace

import pytest
from sqlalchemy import delete, insert, select, update

from senter_proxy.language.statements import Statement
from senter_proxy.notebook.content.sessions import Place, locate
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import facts
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.notebook.writing.recording import record


def teach(db, history, text):
    taught = ((Statement(text), "taught"),)
    record(db, Exchange(history, None, "other", firsthand=False, facts=taught))


@pytest.fixture
def loaded(monkeypatch):
    """The facts' rows that have been read from the store."""
    rows, read = [], Prepared.all

    def counting(*arguments, **values):
        found = read(*arguments, **values)
        rows.extend(row for row in found if hasattr(row, "replaced_by"))
        return found

    monkeypatch.setattr(Prepared, "all", counting)
    return rows


@pytest.mark.parametrize("apart", [True, False])
def test_facts_in_other_conversations_scope_are_not_loaded(db, history, loaded, apart):
    teach(db, replace(history("A stranger's chat"), apart=True), "my locker is 1")
    theirs = db.execute(select(facts)).mappings().one()
    copy = {name: value for name, value in theirs.items() if name != "id"}
    db.execute(insert(facts), [copy] * 20_000)
    loaded.clear()

    teach(db, replace(history("Our own chat"), apart=apart), "my locker is 2")
    place = locate(db, replace(history("Our own chat", "Yes?", "Go on"), apart=apart))
    assert [(fact.text, fact.own) for fact in current_facts(db, place)] == [
        ("my locker is 2", True)
    ]
    assert {row.text for row in loaded} == {"my locker is 2"}


def test_shared_facts_are_loaded_again_only_after_a_change(db, history, loaded):
    teach(db, history("One chat"), "my locker is 1")
    place = Place(locate(db, history("Another")).owner_id, apart=False)

    def seen():
        return [(fact.text, fact.kind, fact.vector) for fact in current_facts(db, place)]

    assert seen() == [("my locker is 1", "note", None)]
    loaded.clear()
    assert seen() and not loaded
    teach(db, history("A second chat"), "my locker is 2")
    assert seen() == [("my locker is 2", "note", None)]
    db.execute(update(facts).values(kind="contact"))
    assert seen() == [("my locker is 2", "contact", None)]
    db.execute(update(facts).values(vector=b"12"))
    assert seen() == [("my locker is 2", "contact", b"12")]
    db.execute(delete(facts).where(facts.c.replaced_by.is_(None)))
    assert seen() == []
    db.execute(update(facts).values(replaced_by=None))
    assert seen() == [("my locker is 1", "contact", b"12")]


def test_a_new_fact_is_loaded_alone_and_an_imported_one_takes_its_place_in_time(
    db, history, loaded
):
    teach(db, replace(history("One chat"), time=2000), "I keep bees")
    place = Place(locate(db, history("Another")).owner_id, apart=False)
    assert current_facts(db, place)
    loaded.clear()

    teach(db, replace(history("A second chat"), time=3000), "I row")
    assert [fact.text for fact in current_facts(db, place)] == ["I keep bees", "I row"]
    assert [row.text for row in loaded] == ["I row"]

    teach(db, replace(history("An old chat"), time=1000), "I knit")
    assert [fact.text for fact in current_facts(db, place)] == ["I knit", "I keep bees", "I row"]
