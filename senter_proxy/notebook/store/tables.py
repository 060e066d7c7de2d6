"""The notebook's tables. A change here needs a migration; a test compares the two."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

_ID = BigInteger().with_variant(Integer, "sqlite")


def _table(name: str, *columns: Column[Any] | Index) -> Table:
    """Ids are never reused, so that an old citation or index entry cannot name something new."""
    return Table(
        name,
        metadata,
        Column("id", _ID, primary_key=True),
        *columns,
        sqlite_autoincrement=True,
    )


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _time(name: str) -> Column[Any]:
    return Column(name, Float, nullable=False, info={"time": True})


def _reference(name: str, table: str, nullable: bool = False) -> Column[Any]:
    return Column(name, _ID, nullable=nullable, info={"refers_to": table})


def _owner() -> Column[Any]:
    return _reference("owner_id", "owners")


owners = _table(
    "owners",
    _time("created_at"),
    _required("user", Text),  # as their client sends it
    Column("name", Text),  # given by hand, and only shown
)

owner_keys = _table(
    "owner_keys",
    _owner(),
    _required("key", Text),
    Index("owner_keys_by_key", "key", unique=True),
)

sessions = _table(
    "sessions",
    _owner(),
    # Sessions that are branches of one conversation share a family: the first one's id.
    _reference("family_id", "sessions", nullable=True),
    _reference("forked_at", "moments", nullable=True),
    _required("apart", Boolean),  # hidden from the owner's other conversations
    _time("created_at"),
    _time("last_touched"),
    _required("task", Text),
    _required("task_status", Text),
    _required("pending", JSON),
    _required("summary", Text),
    _reference("summarised_to", "moments", nullable=True),  # set when the local LLM wrote it
    _reference("head_id", "moments", nullable=True),
    _required("head_depth", Integer),
    _required("head_pair", Text),  # a hash of the last two messages, which outlast a compaction
    _required("passage_count", Integer),
    Column("off_record", Boolean),  # nothing more of it is to be stored
    Index("sessions_by_head_pair", "owner_id", "head_pair"),
    Index("sessions_by_family", "family_id"),
    Index("sessions_off_record", "owner_id", "off_record"),
    Index("sessions_by_owner", "owner_id", "id"),
)

moments = _table(
    "moments",
    _owner(),
    _reference("session_id", "sessions", nullable=True),  # a week's summary has none
    _reference("parent_id", "moments", nullable=True),
    _time("time"),
    _required("role", Text),
    _required("origin", Text),
    _required("text", Text),
    _required("content_hash", Text),
    _required("multimodal_summary", Text),
    _required("concepts", JSON),
    _required("importance", Float),
    _reference("folded_into", "moments", nullable=True),
    Column("speaker", Text),
    Index("moments_by_session", "session_id"),
    Index("moments_by_time", "owner_id", "time"),
    Index("moments_by_content", "content_hash"),
)
# What is shown of a moment.
MOMENT_FIELDS = moments.c[
    "id", "session_id", "parent_id", "time", "role", "origin", "text", "multimodal_summary"
]

# A history's digest leads to its last moment. After a client's compaction, several do.
links = _table(
    "links",
    _owner(),
    _required("digest", Text),
    _reference("moment_id", "moments"),
    Index("links_by_digest", "owner_id", "digest"),
)

decisions = _table(
    "decisions",
    _owner(),
    _reference("moment_id", "moments"),
    _required("turn", Integer),
    _required("what", Text),
    _required("result", Text),
    Index("decisions_by_owner", "owner_id"),
    Index("decisions_by_moment", "moment_id"),
)

escalations = _table(
    "escalations",
    _owner(),
    _reference("moment_id", "moments"),
    _time("when"),
    _required("to", Text),
    _required("reason", Text),
    _required("topics", JSON),
    _required("notebook_at_handoff_kb", Float),
    _required("response_summary", Text),
    Index("escalations_by_owner", "owner_id"),
    Index("escalations_by_moment", "moment_id"),
)

facts = _table(
    "facts",
    _owner(),
    _time("created_at"),
    _required("text", Text),
    _required("kind", Text),
    _required("origin", Text),
    _required("subject", Text),  # the X of "my X is Y"
    _reference("moment_id", "moments", nullable=True),
    _reference("replaced_by", "facts", nullable=True),
    Column("vector", LargeBinary, info={"derived": True}),
    Column("topic", Text),  # null until the tagger has read it
    Column("is_change", Boolean),
    Column("asked", Text),  # the assistant's question, which a short answer needs
    Column("speaker", Text),
    Column("review", Text),  # confirmed, doubted or rejected
    Column("pin", Text),  # pinned or unpinned; with neither, its topic decides
    Column("cited", Text),  # the words of its moment that the writer made it from
    Index("facts_by_topic", "topic"),
    Index("facts_by_owner", "owner_id"),
    Index("facts_by_moment", "moment_id"),
)

# What was forgotten, as hashes of its words, to know it when a client sends it again.
forgotten = _table(
    "forgotten", _owner(), _required("word_hashes", JSON), Index("forgotten_by_owner", "owner_id")
)

# What a fact or a moment was made from, beyond the fact's own `moment_id`: a message that states
# the fact again, what a local answer quotes, or what a note told the upstream with a message.
sources = _table(
    "sources",
    _owner(),
    _reference("fact_id", "facts", nullable=True),
    _reference("moment_id", "moments", nullable=True),
    _reference("from_fact", "facts", nullable=True),
    _reference("from_moment", "moments", nullable=True),
    *(
        Index(f"sources_by_{name}", name)
        for name in ("fact_id", "moment_id", "from_fact", "from_moment")
    ),
)

# The rest is derived or can be rebuilt, and is not exported.

# One row. It names this notebook's collections on a Chroma server.
identity = _table("identity", _required("name", Text))

duties = _table("duties", _required("name", Text), _required("holder", Text), _time("until"))

erasures = _table("erasures", _owner(), Index("erasures_by_owner", "owner_id"))

# Moments from which something was forgotten, to know them in a history that is sent again.
cuts = _table(
    "cuts",
    _owner(),
    _reference("moment_id", "moments"),
    _reference("session_id", "sessions", nullable=True),
    _required("content_hash", Text),
    _reference("erasure", "erasures"),
    Index("cuts_by_moment", "moment_id"),
    Index("cuts_by_session", "session_id"),
    Index("cuts_by_content", "owner_id", "content_hash"),
)

# "Remember" and "forget", from when they are accepted until they have been carried out.
orders = _table("orders", _required("owner_key", Text), _time("time"), _required("details", Text))

passages = _table(
    "passages",
    _owner(),
    _reference("moment_id", "moments"),
    _reference("session_id", "sessions", nullable=True),
    _required("position", Integer),  # in its session, to find its neighbours
    _required("start", Integer),
    _required("length", Integer),
    _required("indexed", Boolean),
    Column("vector", LargeBinary),
    Index("passages_by_moment", "moment_id"),
    Index("passages_by_position", "session_id", "position"),
    Index("passages_to_index", "indexed"),
    Index("passages_by_owner", "owner_id"),
)

# The person's messages that the tagger has yet to read.
unread = _table(
    "unread",
    _owner(),
    _reference("moment_id", "moments"),
    _required("occasion", Text),
    _required("is_foreign", Boolean),  # it is known to wait for the multilingual model
    Index("unread_by_moment", "moment_id"),
    Index("unread_by_owner", "owner_id", "is_foreign"),
    Index("unread_by_language", "is_foreign", "id"),
)

# What it has found in them: the person's own statements, each as a place in its moment.
statements = _table(
    "statements",
    _owner(),
    _reference("moment_id", "moments"),
    _reference("follows", "moments", nullable=True),  # the person's message before its own
    _required("start", Integer),
    _required("length", Integer),
    _required("topic", Text),
    _required("is_quotable", Boolean),
    _required("may_be_change", Boolean),
    _required("vector", LargeBinary),
    Index("statements_by_moment", "moment_id"),
    Index("statements_by_owner", "owner_id", "moment_id"),
    Index("statements_of_changes", "owner_id", "may_be_change", "moment_id"),
)

# The person's messages that `notebook.writer` has yet to read, and how each was sent.
for_writer = _table(
    "for_writer",
    _owner(),
    _reference("moment_id", "moments"),
    _required("owner_key", Text),
    _required("format", Text),
    _required("model", Text),
    _required("has_key", Boolean),
    _time("not_before"),  # a replica is at work on it, or it waits after a failure
    _required("tries", Integer),
    _required("paid_tries", Integer),
)

removed_passages = _table("removed_passages", _owner(), _required("passage_id", _ID))

ledgers = _table(
    "ledgers",
    _owner(),
    _required("digest", Text),
    _time("time"),
    _required("ledger", Text),
    Index("ledgers_by_digest", "owner_id", "digest"),
)

# The newest requests, by their ids in a decision log.
requests = _table(
    "requests",
    _owner(),
    _required("request_id", Text),
    _time("time"),
    _reference("moment_id", "moments", nullable=True),  # its latest message
    _reference("reply_id", "moments", nullable=True),
    _required("document_ids", JSON),  # its handoff, in order
    Index("requests_by_request_id", "request_id"),
)

handoff_documents = _table(
    "handoff_documents",
    _owner(),
    _required("digest", Text),
    _reference("last_request", "requests"),
    _required("text", Text),
    Index("handoff_documents_by_digest", "owner_id", "digest"),
    Index("handoff_documents_by_request", "last_request"),
)
