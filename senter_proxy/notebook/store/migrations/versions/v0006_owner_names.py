"""The name that an owner has been given, apart from the user that their client sends."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("owners", sa.Column("name", sa.Text))
