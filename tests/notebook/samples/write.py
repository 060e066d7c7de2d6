"""Writes this version's samples. Run it when a revision is added, and keep the older files.

.ci/with-servers uv run python -m tests.notebook.samples.write
"""

import gzip
import json
import re
import subprocess
import tempfile
from pathlib import Path

from senter_proxy.handoff.cost.ledger import Checkpoint, Ledger
from senter_proxy.handoff.document import render
from senter_proxy.language import statements
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.ledgers import save_ledger
from senter_proxy.notebook.maintenance import ageing
from senter_proxy.notebook.maintenance.archive import export_notebook
from senter_proxy.notebook.orders import Order
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.tables import facts, orders, owners
from senter_proxy.notebook.writing.exchange import Escalation, Exchange
from senter_proxy.notebook.writing.recording import record
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Settings, Sources
from senter_proxy.turn import Inbound, Message
from senter_proxy.wire.formats import read_turn
from tests.support.notebooks import forget_words
from tests.support.steps import at_one_go

HERE = Path(__file__).parent
DAY = 86_400
THEN = 1_780_000_000
FAIR = ("Help me plan the spring fair", "Gladly.", "Which marquee suits the café stall?")
REPLY = "The striped one. 🎪"


def history_of(settings: Settings, said, key="ada", when=THEN):
    messages = [{"role": ("user", "assistant")[i % 2], "content": s} for i, s in enumerate(said)]
    inbound = Inbound(json.dumps({"messages": messages}).encode(), {"authorization": key}, when)
    return History.of(read_turn(inbound, settings), settings.policy.notebook)


def fill(db, settings):
    def say(said, reply, key="ada", when=THEN, **more):
        history = history_of(settings, said, key, when)
        record(db, Exchange(history, Message("assistant", reply, reply), "other", **more))
        return history

    say(["We agreed to paint the boathouse green"], "Noted.", when=THEN - 40 * DAY)
    moved = statements.Statement("I live in Leuven")
    say(
        ["I live in Ghent"],
        "Nice.",
        when=THEN - 3,
        facts=((statements.Statement("I live in Ghent"), "learned"),),
    )
    say(["Actually, I live in Leuven"], "Noted.", when=THEN - 2, facts=((moved, "learned"),))
    db.execute(facts.update().filter_by(id=1).values(replaced_by=2, topic="place"))
    reviewed = {"review": "confirmed", "pin": "pinned", "asked": "Where do you live?"}
    db.execute(facts.update().filter_by(id=2).values(topic="place", is_change=True, **reviewed))
    say(["My locker number is 214"], "Noted.", when=THEN - 1)
    say(["I keep bees"], "Good.", "bo", facts=((statements.taught("I keep bees"), "taught"),))
    say(
        ["I keep bees, as I said"],
        "Yes.",
        "bo",
        facts=((statements.taught("I keep bees"), "taught"),),
    )
    db.execute(owners.update().filter_by(id=2).values(name="Bo's laptop"))
    at_one_go(ageing.compacting(db, THEN, None))
    forget_words(db, 1, "My locker number is 214")
    decided = Escalation("m", "advice", 2048, "Take the striped marquee.")
    handoff = render({"question": FAIR[-1]})
    asked = say(FAIR, REPLY, escalation=decided, request_id="r1", handoff=handoff)
    say([*FAIR[:2], "Which tent suits the book stall?"], "A small one.", when=THEN + 1)
    checkpoint = Checkpoint(cut=2, fields={"session_summary": "A spring fair."})
    ledger = Ledger(time=THEN, checkpoint=checkpoint, requests=2).model_copy(update={"erasure": 1})
    save_ledger(db, asked, ledger.model_dump_json())
    order = Order(forget="my kayak", digests=(asked.root, *asked.digests[1:]))
    db.execute(
        orders.insert().values(
            owner_key=asked.owner_key, time=THEN, details=order.model_dump_json()
        )
    )


def write(place, settings):
    store = Database(place)
    with store.writing() as db:
        fill(db, settings)
        revision = db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        (HERE / f"{revision}.yaml").write_text(export_notebook(db, None), encoding="utf-8")
    store.close()
    return revision


def main():
    from tests.support.servers import new_database

    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        settings = Sources(home).load()
        revision = write(home.notebook, settings)
        (HERE / f"{revision}.db.gz").write_bytes(gzip.compress(home.notebook.read_bytes(), mtime=0))
    write(url := new_database(), settings)
    dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], text=True)
    # Without comments and psql's own commands, so that any driver can run it.
    (HERE / f"{revision}.sql").write_text(re.sub(r"(?m)^(--.*|\\\w+ .*|)\n", "", dump))


if __name__ == "__main__":
    main()
