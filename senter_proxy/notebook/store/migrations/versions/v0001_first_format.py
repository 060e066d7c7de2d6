"""The first format."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

# A trailing ? marks a column that may be null.
TABLES: dict[str, dict[str, Any]] = {
    "owners": {
        "created_at": sa.Float,
        "user": sa.Text,
    },
    "owner_keys": {
        "owner_id": sa.Integer,
        "key": sa.Text,
    },
    "sessions": {
        "owner_id": sa.Integer,
        "family_id?": sa.Integer,
        "forked_at?": sa.Integer,
        "apart": sa.Boolean,
        "created_at": sa.Float,
        "last_touched": sa.Float,
        "task": sa.Text,
        "task_status": sa.Text,
        "pending": sa.JSON,
        "summary": sa.Text,
        "summarised_to?": sa.Integer,
        "head_id?": sa.Integer,
        "head_depth": sa.Integer,
        "head_pair": sa.Text,
        "passage_count": sa.Integer,
    },
    "moments": {
        "owner_id": sa.Integer,
        "session_id?": sa.Integer,
        "parent_id?": sa.Integer,
        "time": sa.Float,
        "role": sa.Text,
        "origin": sa.Text,
        "text": sa.Text,
        "content_hash": sa.Text,
        "multimodal_summary": sa.Text,
        "concepts": sa.JSON,
        "importance": sa.Float,
        "folded_into?": sa.Integer,
    },
    "links": {
        "owner_id": sa.Integer,
        "digest": sa.Text,
        "moment_id": sa.Integer,
    },
    "decisions": {
        "owner_id": sa.Integer,
        "moment_id": sa.Integer,
        "turn": sa.Integer,
        "what": sa.Text,
        "result": sa.Text,
    },
    "escalations": {
        "owner_id": sa.Integer,
        "moment_id": sa.Integer,
        "when": sa.Float,
        "to": sa.Text,
        "reason": sa.Text,
        "topics": sa.JSON,
        "notebook_at_handoff_kb": sa.Float,
        "response_summary": sa.Text,
    },
    "facts": {
        "owner_id": sa.Integer,
        "created_at": sa.Float,
        "text": sa.Text,
        "kind": sa.Text,
        "origin": sa.Text,
        "subject": sa.Text,
        "moment_id?": sa.Integer,
        "replaced_by?": sa.Integer,
        "vector?": sa.LargeBinary,
    },
    "forgotten": {
        "owner_id": sa.Integer,
        "word_hashes": sa.JSON,
    },
    "passages": {
        "owner_id": sa.Integer,
        "moment_id": sa.Integer,
        "session_id?": sa.Integer,
        "position": sa.Integer,
        "start": sa.Integer,
        "length": sa.Integer,
        "indexed": sa.Boolean,
        "vector?": sa.LargeBinary,
    },
    "removed_passages": {
        "owner_id": sa.Integer,
        "passage_id": sa.Integer,
    },
    "ledgers": {
        "owner_id": sa.Integer,
        "digest": sa.Text,
        "time": sa.Float,
        "ledger": sa.Text,
    },
}
INDEXES = [
    ("owner_keys_by_key", "owner_keys", ["key"]),
    ("sessions_by_family", "sessions", ["family_id"]),
    ("sessions_by_head_pair", "sessions", ["owner_id", "head_pair"]),
    ("moments_by_content", "moments", ["content_hash"]),
    ("moments_by_session", "moments", ["session_id"]),
    ("moments_by_time", "moments", ["owner_id", "time"]),
    ("links_by_digest", "links", ["owner_id", "digest"]),
    ("decisions_by_owner", "decisions", ["owner_id"]),
    ("escalations_by_owner", "escalations", ["owner_id"]),
    ("facts_by_owner", "facts", ["owner_id"]),
    ("passages_by_moment", "passages", ["moment_id"]),
    ("passages_by_owner", "passages", ["owner_id"]),
    ("passages_by_position", "passages", ["session_id", "position"]),
    ("passages_to_index", "passages", ["indexed"]),
    ("ledgers_by_digest", "ledgers", ["owner_id", "digest"]),
]

# The word index keeps no copy of the text, so it has to be told what a deleted passage said.
PASSAGE = """SELECT {command} {row}.id, substr(text, {row}.start + 1, {row}.length),
    'o' || {row}.owner_id FROM moments WHERE id = {row}.moment_id"""
WORD_INDEX = [
    """CREATE VIRTUAL TABLE passage_words
    USING fts5(text, owner, content='', tokenize='porter unicode61')""",
    f"""CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
        INSERT INTO passage_words(rowid, text, owner) {PASSAGE.format(command="", row="new")};
    END""",
    f"""CREATE TRIGGER passage_removed BEFORE DELETE ON passages BEGIN
        INSERT INTO passage_words(passage_words, rowid, text, owner)
            {PASSAGE.format(command="'delete',", row="old")};
        INSERT INTO removed_passages(owner_id, passage_id) VALUES (old.owner_id, old.id);
    END""",
]


def upgrade() -> None:
    for table, columns in TABLES.items():
        op.create_table(
            table,
            sa.Column("id", sa.Integer, primary_key=True),
            *(
                sa.Column(name.rstrip("?"), kind, nullable=name.endswith("?"))
                for name, kind in columns.items()
            ),
            sqlite_autoincrement=True,
        )
    for name, table, indexed in INDEXES:
        op.create_index(name, table, indexed, unique=table == "owner_keys")
    for statement in WORD_INDEX:
        op.execute(statement)
