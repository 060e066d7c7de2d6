"""What `doctor` asks of the notebook. It creates nothing, and upgrades nothing."""

from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from sqlalchemy import func, select

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.search.chroma_folder import FILES
from senter_proxy.notebook.search.sizes import large_owners
from senter_proxy.notebook.search.vector_index import count_waiting
from senter_proxy.notebook.store import schema
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.location import Location, shown
from senter_proxy.notebook.store.tables import moments

# The first whose cue is in the store's own complaint.
_MENDS = (
    ("[postgres]", "in the project's folder, run: pip install '.[postgres]'"),
    ("newer", "upgrade senter-proxy"),
    ("UTF-8", "create a database with ENCODING 'UTF8', and name it in notebook.database_url"),
    ("password", "correct the user and password in notebook.database_url, or in PGPASSWORD"),
    ("does not exist", "create it, or correct notebook.database_url"),
    ("permission denied", "grant that user CREATE on the schema, and the use of its tables"),
    ("another program", "name an empty database in notebook.database_url"),
    ("locked", "close the program that is writing to it"),
    ("Permission denied", "make the file yours, or choose another folder with --home"),
    ("unable to open", "make the file yours, or choose another folder with --home"),
)
_FOR_A_SERVER = "start PostgreSQL, or correct notebook.database_url"
_FOR_A_FILE = (
    "stop the proxy, move the file away, and run `senter-proxy notebook import` on an export"
)


class Check(NamedTuple):
    state: Literal["ok", "warn", "fail"]
    part: str
    detail: str
    mend: str | None = None


class _Contents(NamedTuple):
    identity: str = ""
    indexed: int = 0  # vectors that Chroma should hold
    waiting: int = 0


def check_notebook(location: Location) -> list[Check]:
    """The store, then the index. It blocks, so call it in a thread."""
    try:
        store, contents = _store(location)
    except Unavailable as error:
        usual = _FOR_A_SERVER if location.database_url else _FOR_A_FILE
        mend = next((mend for cue, mend in _MENDS if cue in str(error)), usual)
        store, contents = Check("fail", "notebook", str(error), mend), _Contents()
    return [store, _index(location, contents)]


def _store(location: Location) -> tuple[Check, _Contents]:
    name = shown(location.store)
    unmade = Check("ok", "notebook", f"{name} will be set up when the proxy starts"), _Contents()
    if not location.may_exist:
        return unmade
    with closing(Database(location.store, as_found=True)) as store, store.reading() as db:
        revision = schema.revision_of(db, name)
        if complaint := store.examine(db):
            raise Unavailable(f"{name}: {complaint}")
        if revision is None:
            return unmade
        detail = f"{name}, {db.scalar(select(func.count(moments.c.id))):,} moments"
        if revision != schema.REVISION:
            return Check("ok", "notebook", f"{detail}; upgraded when next opened"), _Contents()
        indexed = sum(large_owners(db).values())
        contents = _Contents(schema.identity_of(db), indexed, count_waiting(db))
    return Check("ok", "notebook", detail), contents


def _index(location: Location, contents: _Contents) -> Check:
    place = location.index
    if place is None:
        detail = "there is none, so a search by meaning reads all of an owner's vectors"
        return Check("warn", "index", detail, "start a Chroma server, and set notebook.chroma_url")
    if isinstance(place, Path):
        # Only one process may open the folder, and that may be the proxy's.
        damaged = place.with_suffix(".suspect").exists() and not location.home.running_proxy()
        is_short = damaged or (contents.indexed > 0 and not (place / FILES).is_dir())
    else:
        from senter_proxy.notebook.search.chroma import Chroma

        try:
            is_short = Chroma(place, contents.identity).count() < contents.indexed
        except Unavailable as error:
            return Check(
                "fail", "index", str(error), "start Chroma, or correct notebook.chroma_url"
            )
    if is_short:
        mend = "start or restart the proxy, which fills it again from the store"
        return Check("warn", "index", f"{shown(place)} has lost vectors", mend)
    waiting = f", {contents.waiting:,} moments to go" * bool(contents.waiting)
    return Check("ok", "index", shown(place) + waiting)
