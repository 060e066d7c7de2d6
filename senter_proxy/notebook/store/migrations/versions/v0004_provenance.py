"""What each item was made from, what has been forgotten of each moment, and waiting orders."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from senter_proxy.notebook.store.migrations.relinking import note_cuts, relink_handoffs, relinking

revision = "0004"
down_revision = "0003"

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
# A name that ends in ? may be null.
TABLES: dict[str, dict[str, Any]] = {
    "sources": {
        "owner_id": ID,
        "fact_id?": ID,
        "moment_id?": ID,
        "from_fact?": ID,
        "from_moment?": ID,
    },
    "cuts": {
        "owner_id": ID,
        "moment_id": ID,
        "session_id?": ID,
        "content_hash": sa.Text,
        "erasure": ID,
    },
    "orders": {"owner_key": sa.Text, "time": sa.Float, "details": sa.Text},
}
INDEXES = {
    "sources_by_fact_id": ("sources", "fact_id"),
    "sources_by_moment_id": ("sources", "moment_id"),
    "sources_by_from_fact": ("sources", "from_fact"),
    "sources_by_from_moment": ("sources", "from_moment"),
    "cuts_by_moment": ("cuts", "moment_id"),
    "cuts_by_session": ("cuts", "session_id"),
    "cuts_by_content": ("cuts", "owner_id", "content_hash"),
    "facts_by_moment": ("facts", "moment_id"),
    "decisions_by_moment": ("decisions", "moment_id"),
    "escalations_by_moment": ("escalations", "moment_id"),
}


def upgrade() -> None:
    for table, columns in TABLES.items():
        op.create_table(
            table,
            sa.Column("id", ID, primary_key=True),
            *(
                sa.Column(name.rstrip("?"), kind, nullable=name.endswith("?"))
                for name, kind in columns.items()
            ),
            sqlite_autoincrement=True,
        )
    for name, (table, *indexed) in INDEXES.items():
        op.create_index(name, table, indexed)
    op.drop_index("moments_erased", "moments")
    note_cuts(op.get_bind())
    list(relinking(op.get_bind()))
    relink_handoffs(op.get_bind())
