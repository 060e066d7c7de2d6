"""Each recent request's moments, and the handoff that was sent with it."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "requests",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("owner_id", sa.Integer, nullable=False),
        sa.Column("request_id", sa.Text, nullable=False),
        sa.Column("time", sa.Float, nullable=False),
        sa.Column("moment_id", sa.Integer),
        sa.Column("reply_id", sa.Integer),
        sa.Column("document_ids", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("requests_by_request_id", "requests", ["request_id"])
    op.create_table(
        "handoff_documents",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("owner_id", sa.Integer, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("last_request", sa.Integer, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("handoff_documents_by_digest", "handoff_documents", ["owner_id", "digest"])
    op.create_index("handoff_documents_by_request", "handoff_documents", ["last_request"])
