"""Recording an exchange's facts, and what each of its parts was made from."""

from senter_proxy.notebook.content.facts import add_fact
from senter_proxy.notebook.content.history import History, content_hash
from senter_proxy.notebook.content.sessions import moment_ids
from senter_proxy.notebook.content.sources import (
    UNSTORED,
    Source,
    link,
    not_yet_told,
    of_fact,
    of_moment,
    still_there,
)
from senter_proxy.notebook.writing.appending import Appender


def add_facts(appender: Appender) -> list[Source]:
    """Each is filed under the person's message that gave rise to it."""
    exchange, forgotten = appender.exchange, appender.forgotten
    if not exchange.facts:
        return []
    asked = question_in(exchange.history)
    source = None if asked is None else _moment_at(appender, asked)
    added = []
    for statement, origin in exchange.facts:
        text = statement.text
        is_withdrawn = appender.overtaken and forgotten.cut_statements(text) != text
        if not (is_withdrawn or (origin == "upstream" and appender.cut_echoes(text) != text)):
            source = source or appender.last_moment
            added.append(
                add_fact(
                    appender.db, appender.place, statement, origin, source, exchange.history.time
                )
            )
    return [of_fact(each) for each in added if each]


def link_sources(appender: Appender, taught: list[Source]) -> None:
    """Our answer to what it quotes; a message that went upstream, to what was sent with it."""
    db, exchange, asked = appender.db, appender.exchange, appender.exchange.history
    named = [each for each in exchange.sources if not each.startswith(UNSTORED)]
    if exchange.answered_locally:
        quoted = (
            at
            for at, said in enumerate(asked.messages)
            if UNSTORED + content_hash(said) in exchange.sources
        )
        own = (
            [_moment_at(appender, at) for at in quoted]
            if len(named) < len(exchange.sources)
            else []
        )
        made_from = [*named, *taught, *map(of_moment, filter(None, own))] if exchange.reply else []
    else:
        made_from = not_yet_told(db, appender.place, named)
    at = len(asked.messages) - (not exchange.answered_locally)
    if made_from and (moment_id := _moment_at(appender, at)):
        link(db, appender.owner_id, still_there(db, made_from), moment_id=moment_id)


def _moment_at(appender: Appender, index: int) -> int | None:
    digest = appender.history.digest_at(index)
    return moment_ids(appender.db, appender.owner_id, (digest,)).get(digest)


def question_in(history: History) -> int | None:
    said = history.messages
    return next((at for at in reversed(range(len(said))) if said[at].role == "user"), None)
