"""Making a new store, and upgrading an old one. Only the second needs Alembic, a slow import."""

import secrets

from sqlalchemy import Connection, insert, inspect, select

from senter_proxy.failure import Unavailable
from senter_proxy.notebook.store.prepared import driver, is_sqlite
from senter_proxy.notebook.store.tables import identity, metadata

# As in migrations/versions. PostgreSQL began at 0003.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006")
REVISION = REVISIONS[-1]

# The word index keeps no copy of the text, so it has to be told what a deleted passage said.
_PASSAGE = """SELECT {command} {row}.id, substr(text, {row}.start + 1, {row}.length),
    'o' || {row}.owner_id FROM moments WHERE id = {row}.moment_id"""
_SQLITE_WORDS = [
    """CREATE VIRTUAL TABLE passage_words
    USING fts5(text, owner, content='', tokenize='porter unicode61')""",
    f"""CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
        INSERT INTO passage_words(rowid, text, owner) {_PASSAGE.format(command="", row="new")};
    END""",
    f"""CREATE TRIGGER passage_removed BEFORE DELETE ON passages BEGIN
        INSERT INTO passage_words(passage_words, rowid, text, owner)
            {_PASSAGE.format(command="'delete',", row="old")};
        INSERT INTO removed_passages(owner_id, passage_id) VALUES (old.owner_id, old.id);
    END""",
]
_POSTGRES_WORDS = [
    "CREATE TABLE passage_words (passage_id bigint PRIMARY KEY, terms text[] NOT NULL)",
    # With fast updates, every search would read a list of all that was added since a vacuum.
    "CREATE INDEX passage_words_by_term ON passage_words USING gin (terms) WITH (fastupdate = off)",
    """CREATE FUNCTION passage_removed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        DELETE FROM passage_words WHERE passage_id = old.id;
        INSERT INTO removed_passages(owner_id, passage_id) VALUES (old.owner_id, old.id);
        RETURN old;
    END $$""",
    """CREATE TRIGGER passage_removed BEFORE DELETE ON passages
    FOR EACH ROW EXECUTE FUNCTION passage_removed()""",
]


def revision_of(db: Connection, name: str) -> str | None:
    if "alembic_version" not in inspect(db).get_table_names():
        return None
    revision: str | None = db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if revision is None or revision in REVISIONS:
        return revision
    if revision.isdigit():
        raise Unavailable(f"{name} was written by a newer senter-proxy; upgrade this one")
    raise Unavailable(f"{name} holds another program's tables; give the notebook its own database")


def identity_of(db: Connection) -> str:
    name: str = db.execute(select(identity.c.name)).scalar_one()
    return name


def bring_up_to_date(db: Connection, revision: str | None) -> None:
    if revision is None:
        _create(db)
    elif revision != REVISION:
        upgrade(db, REVISION)


def upgrade(db: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", "senter_proxy.notebook.store:migrations")
    command.upgrade(config, revision)


def drop(db: Connection) -> None:
    """The notebook's tables in PostgreSQL, and no others."""
    names = ", ".join([*metadata.tables, "passage_words", "alembic_version"])
    driver(db).execute(f"DROP TABLE {names}; DROP FUNCTION passage_removed")


def _create(db: Connection) -> None:
    metadata.create_all(db, checkfirst=False)
    for statement in (
        *(_SQLITE_WORDS if is_sqlite(db) else _POSTGRES_WORDS),
        "CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)",
        f"INSERT INTO alembic_version VALUES ('{REVISION}')",
    ):
        driver(db).execute(statement)
    db.execute(insert(identity).values(name=secrets.token_hex(8)))
