"""The parts of a handoff that one turn alone needs, taken from its own conversation."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import Connection

from senter_proxy.handoff import document
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.shortening.checkpoint import DECISION_TOKENS, newest_within
from senter_proxy.handoff.shortening.need import Need
from senter_proxy.language import gist
from senter_proxy.language.secrets import masked
from senter_proxy.language.text import excerpt, stems
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.notebook.content.cuts import Forgotten
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.items import Passage
from senter_proxy.notebook.content.outcomes import decisions_seen, own_escalations
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.search.in_request import passages_of
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.turn import Json, Message

RECENT = 3
ALSO_SENT_WHOLE = 200  # characters shown of a recent moment that is among the messages as well
OUTLINE = 600
PAST_ESCALATIONS = 3


def _quoted_in(layout: Layout) -> dict[int | None, list[str]]:
    """What earlier notes have brought back, by message."""
    quoted = defaultdict[int | None, list[str]](list)
    for fields in layout.shown_notes.values():
        for entry in fields.get("relevant_moments", ()):
            for index, start, end in entry.get("quotes", ()):
                quoted[index].append(layout.turn.spoken[index].as_record[start:end])
    return quoted


@dataclass(frozen=True)
class Slicer:
    db: Connection | None
    place: Place
    history: History
    counter: TokenCounter

    def outline(self) -> Json:
        """For a turn whose history goes whole, so that the document still names its subject."""
        before = self._left()[:-1]
        asked = [message for message in before if message.role == "user"]
        return {
            "task": masked(gist.task_of(before)),
            "session_summary": masked(gist.summary_of_messages(asked, OUTLINE)),
        }

    def everything(self, cut: int, question: int) -> Json:
        """Every moment before the question: whole before the cut, and from there by its opening."""
        pieces = passages_of(self.db, self.place, self.history, question)
        first_recent, left = question - RECENT, self._left()
        # Small talk is left out: it would cost more as entries than it did as messages.
        older = [
            p
            for p in pieces
            if (p.message_index or 0) < min(cut, first_recent) and not self._is_small_talk(p)
        ]
        recent = []
        for index, piece in sorted({p.message_index or 0: p for p in pieces}.items()):
            if index >= first_recent:
                said = left[index]
                is_whole = said is self.history.messages[index]
                opening = excerpt(
                    masked(said.as_record if is_whole else said.words), ALSO_SENT_WHOLE
                )
                content = (
                    {"index": index}
                    if index < cut and is_whole
                    else {"text": f"{piece.role}: {opening}"}
                )
                recent.append(document.entry_for(piece, dated=False) | content)
        decided = decisions_seen(self.db, self.place) if self.db is not None else []
        return {
            "task": masked(gist.task_of(left[:question])),
            "decisions_summary": newest_within(
                [each.result for each in decided if each.own], DECISION_TOKENS, self.counter
            ),
            "recent_moments": recent,
            "relevant_moments": document.entries_for(older, self.history.messages),
        }

    def retrieved(self, short: Layout, query: Query, need: Need, budget: int) -> Json:
        """What the checkpoint left out and this turn asks about, within the budget."""
        if short.checkpoint is None:
            return {}
        frozen = short.checkpoint.fields
        moments = [*frozen.get("recent_moments", ()), *frozen.get("relevant_moments", ())]
        shown = {entry.get("index") for entry in moments}
        pieces = passages_of(self.db, self.place, self.history, short.cut, query)
        ranked = sorted(pieces, key=lambda piece: (piece.score, piece.position), reverse=True)
        messages, seen = self.history.messages, _quoted_in(short)
        wanted = [
            piece
            for piece in ranked
            if piece.message_index not in shown
            and (piece.score or need is Need.EVERYTHING)
            and not any(piece.text.strip() in text for text in seen.get(piece.message_index, ()))
        ]
        entries = document.fitting(wanted, budget, self.counter.count, messages)
        fields = {"relevant_moments": entries} if entries else {}
        with_past = fields | {"past_escalations": self._past_escalations(query, pieces)}
        if (
            with_past["past_escalations"]
            and self.counter.count(document.render(with_past, messages)) <= budget
        ):
            return with_past
        return fields

    def _left(self) -> tuple[Message, ...]:
        """A ledger will hold these words, so they are without what has been forgotten."""
        return Forgotten.before_the_latest(self.db, self.place, self.history).messages()

    def _is_small_talk(self, piece: Passage) -> bool:
        return not piece.multimodal_summary and gist.is_pleasantry(piece.text)

    def _past_escalations(self, query: Query, left_out: list[Passage]) -> list[Json]:
        if self.db is None:
            return []
        asked, moment_ids = stems(query.text[:2000]), {piece.moment_id for piece in left_out}
        return [
            {"reason": " ".join(each.topics), "response_summary": each.response_summary}
            for each in own_escalations(self.db, self.place)
            if each.moment_id in moment_ids and len(asked & stems(" ".join(each.topics))) >= 2
        ][-PAST_ESCALATIONS:]
