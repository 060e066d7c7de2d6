"""Adding to the doomed items whatever was made from them, link by link."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

from sqlalchemy import Connection, Row, select

from senter_proxy.language.text import excerpt
from senter_proxy.notebook.content.echoes import Echoes
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.wording import GONE, our_quotation, pattern_of, quoted_in
from senter_proxy.notebook.forgetting.conversations import (
    rows_from,
    with_their_cuts,
    without_lines_of,
)
from senter_proxy.notebook.forgetting.doomed import Cut, Doomed
from senter_proxy.notebook.forgetting.finding import (
    FACTS,
    MOMENTS,
    cut_decision,
    read_moments,
    within,
)
from senter_proxy.notebook.store.prepared import listed
from senter_proxy.notebook.store.tables import decisions, facts, moments, sessions, sources

QUESTION_LENGTH = 300  # as a decision keeps it


def traced(db: Connection, doomed: Doomed) -> Doomed:
    _Tracer(db, doomed).run()
    return doomed


class _Tracer:
    def __init__(self, db: Connection, doomed: Doomed) -> None:
        self._db, self._doomed = db, doomed
        # An echo passes on the statements that it repeats, and not its own other words.
        self._carried = {at: _statements_in(cut) for at, cut in doomed.cuts.items()}
        self._told: dict[int, set[str]] = defaultdict(set)  # by family

    def run(self) -> None:
        doomed, seen_facts, seen_cuts = self._doomed, set[int](), dict[int, object]()
        while True:
            state = {at: (c.left, len(c.attached), len(c.decided)) for at, c in doomed.cuts.items()}
            cuts = {at: doomed.cuts[at] for at in state if seen_cuts.get(at) != state[at]}
            self._facts_from(cuts)
            new_facts = doomed.facts.keys() - seen_facts
            if not (cuts or new_facts):
                return
            seen_facts, seen_cuts = set(doomed.facts), dict(state)
            self._summaries_of(cuts)
            for family_id in self._follow_links(cuts, new_facts):
                self._search_conversation(family_id)

    def _facts_from(self, cuts: dict[int, Cut]) -> None:
        """A fact stays while one of the messages that state it does."""
        db, doomed = self._db, self._doomed
        restated = select(sources.c.fact_id).where(listed(sources.c.from_moment, cuts))
        ids = {
            *db.scalars(restated),
            *db.scalars(select(facts.c.id).where(listed(facts.c.moment_id, cuts))),
        }
        for fact in db.execute(
            FACTS.where(listed(facts.c.id, ids - {None} - doomed.facts.keys()))
        ).all():
            if fact.moment_id is not None and not still_stated_in(db, doomed, fact):
                doomed.facts[fact.id] = fact

    def _summaries_of(self, cuts: dict[int, Cut]) -> None:
        for summary in read_moments(
            self._db, {cut.moment.folded_into for cut in cuts.values()} - {None}
        ):
            folded = [cut for cut in cuts.values() if cut.moment.folded_into == summary.id]
            title, _, lines = self._doomed.text_of(summary).partition("\n")
            if (left := without_lines_of(folded, lines)) != lines:
                told = (each for cut in folded for each in self._echoed_of(cut))
                self._cut(summary, left and f"{title}\n{left}", told)

    def _follow_links(self, cuts: dict[int, Cut], fact_ids: Collection[int]) -> set[int]:
        """Returns the conversations that these have reached."""
        doomed, reached = self._doomed, set[int | None]()
        for each in cuts.values():
            reached.add(self._reach(each.moment, self._echoed_of(each)))
        made = listed(sources.c.from_moment, cuts) | listed(sources.c.from_fact, fact_ids)
        query = MOMENTS.add_columns(*sources.c["from_fact", "from_moment"])
        for link in self._db.execute(query.where(made, sources.c.moment_id == moments.c.id)).all():
            cut = cuts.get(link.from_moment)
            gone = [*cut.pieces, *cut.decided] if cut else [doomed.facts[link.from_fact].text]
            if link.origin != Origin.LOCAL:
                reached.add(self._reach(link, self._echoed_of(cut) if cut else gone))
            elif (text := doomed.text_of(link)) and (quoted := _quotations(text, gone, cut)):
                self._cut(link, _without_listed(text, quoted), quoted)
        return {each for each in reached if each is not None}

    def _echoed_of(self, cut: Cut) -> list[str]:
        return list(self._carried.get(cut.moment.id, ()))

    def _cut(self, moment: Row[Any], left: str, told: Iterable[str]) -> None:
        if left != self._doomed.text_of(moment):
            self._doomed.cut(moment, left)
            self._carried.setdefault(moment.id, set()).update(told)

    def _reach(self, moment: Row[Any], told: list[str]) -> int | None:
        family_id, reached = moment.family_id, self._doomed.reached
        if family_id is not None:
            reached[family_id] = min(reached.get(family_id, moment.id), moment.id)
            self._told[family_id].update(told)
        return None if family_id is None else int(family_id)

    def _search_conversation(self, family_id: int) -> None:
        db, doomed, told = self._db, self._doomed, self._told[family_id]
        start = doomed.reached[family_id]
        made = moments.c.origin.in_((Origin.UPSTREAM, Origin.PLUGIN, Origin.TOOL))
        later = (sessions.c.family_id == family_id, moments.c.id >= start, moments.c.text != "")
        # Each is made only if it is needed, since a long conversation makes that slow.
        first_look = cache(lambda: Echoes(told, ()))
        second_look = cache(lambda: Echoes(told, self._kept(family_id)))

        def without_echoes(text: str) -> str:
            is_suspect = text and told and first_look().cut_from(text) != text
            return second_look().cut_from(text) if is_suspect else text

        for reply in db.execute(MOMENTS.where(made, *later)).all() if told else ():
            self._cut(reply, without_echoes(doomed.text_of(reply)), told)
        decided = rows_from(db, decisions, family_id, start)
        for decision, question, answer in with_their_cuts(db, doomed, decided, family_id, start):
            what, left = decision.what, doomed.decisions.get(decision.id, decision._asdict())
            if question and question.is_changed:
                what = excerpt(question.left, QUESTION_LENGTH)
            result = left["result"] if left and (answer is None or answer.left) else ""
            cut_decision(db, doomed, decision, what, without_echoes(result))

    def _kept(self, family_id: int) -> list[str]:
        """What the person has said in that conversation, and the facts that it could be told."""
        db, doomed = self._db, self._doomed
        said = MOMENTS.where(sessions.c.family_id == family_id, moments.c.role == "user")
        rows = db.execute(said).all()
        is_apart = any(each.apart for each in rows)
        known = (
            select(*facts.c["id", "text"])
            .outerjoin(moments, moments.c.id == facts.c.moment_id)
            .outerjoin(sessions, sessions.c.id == moments.c.session_id)
            .where(facts.c.owner_id == doomed.owner_id, within(family_id if is_apart else None))
        )
        told = (fact.text for fact in db.execute(known) if fact.id not in doomed.facts)
        return [*map(doomed.text_of, rows), *told]


def _statements_in(cut: Cut) -> set[str]:
    """A reply that goes whole may hold stock sentences, which other replies use too."""
    return set(cut.pieces if cut.moment.role == "user" or cut.left else cut.attached)


def still_stated_in(db: Connection, doomed: Doomed, fact: Row[Any]) -> list[int]:
    """The fact's sources that are left."""

    def is_left(source: Row[Any]) -> bool:
        cut, pattern = doomed.cuts.get(source.id), pattern_of(fact.text)
        if cut is None or not cut.is_changed:
            return bool(source.text)
        if fact.cited and fact.cited in source.text:
            return fact.cited in cut.left
        if pattern.search(source.text):
            return bool(pattern.search(cut.left))
        return bool(cut.left) and not Echoes(cut.pieces, [cut.left]).include(fact.text)

    again = db.scalars(select(sources.c.from_moment).where(sources.c.fact_id == fact.id))
    stating = read_moments(db, {fact.moment_id, *again})
    # The first release filed some facts under the reply to the message that they came from.
    said = [each for each in stating if each.role == "user"] or stating
    return sorted(each.id for each in said if is_left(each))


def _quotations(answer: str, gone: list[str], cut: Cut | None) -> list[str]:
    quoted = quoted_in(answer)
    if cut is None:
        # A line may begin with the question that its fact answers. A quotation has one source.
        listed = [q for q in quoted if any(q == g or q.endswith(f"? {g}") for g in gone)]
        return quoted if our_quotation(answer) else listed
    if not cut.left:
        return quoted
    return [
        each
        for each in quoted
        if any(pattern_of(a).search(b) for piece in gone for a, b in ((each, piece), (piece, each)))
    ]


def _without_listed(answer: str, quoted: list[str]) -> str:
    """A list loses those lines, and any other answer goes whole."""
    lines = answer.splitlines()
    if not set(lines) & {f"- {each}" for each in quoted}:
        return ""
    return "\n".join(GONE if line.removeprefix("- ") in quoted else line for line in lines)
