import random
import re
from collections import Counter
from contextlib import closing

from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.tables import facts

BLANK = {"owner_id": 1, "created_at": 0, "kind": "", "origin": "", "subject": ""}


def test_copies_that_sqlite_leaves_when_it_moves_rows_are_erased_too(tmp_path):
    path, numbers = tmp_path / "notebook.db", range(1, 601)

    def held():
        files = b"".join(each.read_bytes() for each in tmp_path.iterdir())
        return Counter(int(number) for number in re.findall(rb"secret(\d+)x", files))

    with closing(Database(path)) as store, store.writing() as db:
        db.execute(facts.insert(), [BLANK | {"text": f"secret{number}x"} for number in numbers])
        for number in random.Random(1).sample(numbers, len(numbers)):
            db.execute(facts.update().filter_by(id=number).values(vector=bytes(number)))
    copied = {number for number, count in held().items() if count > 1}
    with closing(Database(path)) as store, store.writing() as db:
        db.execute(facts.delete().where(facts.c.id.in_(copied)))
    assert copied & held().keys()  # which is why `secure_delete` is not enough
    with closing(Database(path)) as store:
        with store.reading() as db:
            before = db.execute(facts.select()).all()
        store.erase_traces()
        with store.writing() as db:
            assert db.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
            assert db.execute(facts.select()).all() == before
            db.execute(facts.update().values(created_at=1))  # from its cache, if it kept one
    assert held().keys() == set(numbers) - copied
