"""What the tagger makes of messages and facts, their review, and speakers."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
COLUMNS: dict[str, dict[str, Any]] = {
    "sessions": {"off_record": sa.Boolean},
    "moments": {"speaker": sa.Text},
    "facts": {"topic": sa.Text, "is_change": sa.Boolean}
    | dict.fromkeys(("asked", "speaker", "review", "pin", "cited"), sa.Text),
}
TABLES: dict[str, dict[str, Any]] = {
    "unread": {"occasion": sa.Text, "is_foreign": sa.Boolean},
    "statements": {
        "follows": ID,
        "start": sa.Integer,
        "length": sa.Integer,
        "topic": sa.Text,
        "is_quotable": sa.Boolean,
        "may_be_change": sa.Boolean,
        "vector": sa.LargeBinary,
    },
    "for_writer": dict.fromkeys(("owner_key", "format", "model"), sa.Text)
    | {"has_key": sa.Boolean, "not_before": sa.Float}
    | dict.fromkeys(("tries", "paid_tries"), sa.Integer),
}
INDEXES = {
    "sessions_off_record": ("sessions", "owner_id", "off_record"),
    "facts_by_topic": ("facts", "topic"),
    "unread_by_moment": ("unread", "moment_id"),
    "unread_by_owner": ("unread", "owner_id", "is_foreign"),
    "unread_by_language": ("unread", "is_foreign", "id"),
    "statements_by_moment": ("statements", "moment_id"),
    "statements_by_owner": ("statements", "owner_id", "moment_id"),
    "statements_of_changes": ("statements", "owner_id", "may_be_change", "moment_id"),
}


def upgrade() -> None:
    for table, columns in COLUMNS.items():
        for name, kind in columns.items():
            op.add_column(table, sa.Column(name, kind))
    for table, columns in TABLES.items():
        named = {"owner_id": ID, "moment_id": ID} | columns
        op.create_table(
            table,
            sa.Column("id", ID, primary_key=True),
            *(sa.Column(name, kind, nullable=name == "follows") for name, kind in named.items()),
            sqlite_autoincrement=True,
        )
    for name, (table, *indexed) in INDEXES.items():
        op.create_index(name, table, indexed)
    op.execute(
        """INSERT INTO unread (owner_id, moment_id, occasion, is_foreign)
        SELECT owner_id, id, 'again', false FROM moments
        WHERE origin = 'person' AND text <> '' ORDER BY id"""
    )
    # So that a compaction soon makes the folded moments searchable again.
    op.execute("DELETE FROM duties WHERE name = 'compact'")
