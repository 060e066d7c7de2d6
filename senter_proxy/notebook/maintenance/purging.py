"""Deleting what a notebook keeps on servers. Its files are the home folder's to list."""

from contextlib import closing

from senter_proxy.failure import Quotable, Unavailable
from senter_proxy.notebook.store import schema
from senter_proxy.notebook.store.database import Absent, Database
from senter_proxy.notebook.store.location import Location, shown
from senter_proxy.notebook.store.prepared import driver

_OTHERS = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
    AND application_name = current_setting('application_name') AND pid <> pg_backend_pid()"""


def servers_of(location: Location) -> list[str]:
    urls = (location.database_url, location.chroma_url) if location.may_exist else ()
    return [shown(url) for url in urls if url]


def purge_servers(location: Location) -> list[str]:
    """Returns what was removed. The index goes first, as only the store knows its name."""
    try:
        store = Database(location.store, may_create=False)
    except Absent:
        return []
    removed = []
    with closing(store), store.writing() as db:
        if store.shared and driver(db).execute(_OTHERS).fetchone()[0]:
            raise Quotable(f"a proxy is using {store.name}; stop every replica first")
        if location.chroma_url:
            from senter_proxy.notebook.search.chroma import Chroma

            try:
                Chroma(location.chroma_url, store.identity).drop()
            except Unavailable as error:
                raise Quotable(f"{error}; start it, or unset notebook.chroma_url") from None
            removed.append(f"the notebook's collections in {shown(location.chroma_url)}")
        if store.shared:
            schema.drop(db)
            removed.append(f"the notebook's tables in {store.name}")
    return removed
