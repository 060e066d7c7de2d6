"""What replicas need in order to share a notebook, and a quick way to its erased moments."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

TABLES: dict[str, dict[str, Any]] = {
    "identity": {"name": sa.Text},
    "duties": {"name": sa.Text, "holder": sa.Text, "until": sa.Float},
    "erasures": {"owner_id": sa.Integer},
}
ERASED = (
    "(text = '' AND multimodal_summary = '' AND role <> 'tool'"
    " OR replace(text, '[forgotten]', '') <> text)"
)


def upgrade() -> None:
    for table, columns in TABLES.items():
        op.create_table(
            table,
            sa.Column("id", sa.Integer, primary_key=True),
            *(sa.Column(name, kind, nullable=False) for name, kind in columns.items()),
            sqlite_autoincrement=True,
        )
    op.create_index("erasures_by_owner", "erasures", ["owner_id"])
    op.create_index("forgotten_by_owner", "forgotten", ["owner_id"])
    op.create_index("sessions_by_owner", "sessions", ["owner_id", "id"])
    op.create_index("moments_erased", "moments", ["session_id"], sqlite_where=sa.text(ERASED))
    op.execute(f"INSERT INTO identity (name) VALUES ('{secrets.token_hex(8)}')")
