"""What a turn gains from the owner's other conversations. It is bought on top, so it is capped."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from senter_proxy.handoff import document
from senter_proxy.handoff.cost.ledger import Note
from senter_proxy.handoff.memory.depth import Depth
from senter_proxy.handoff.memory.relevant_facts import relevant_facts
from senter_proxy.language import lexicon
from senter_proxy.language.statements import informative_sentences
from senter_proxy.language.text import normalise, stems
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.items import Origin, Passage
from senter_proxy.notebook.content.outcomes import decisions_seen
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import of_fact, of_moment
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.search import mentions
from senter_proxy.policy.patterns import Pattern, any_found
from senter_proxy.turn import Json, Message, once_per_message

# Cosines. A moment on a turn that did not ask for it needs more.
ASKED_ABOUT = 0.25
DETAIL_MATCH = 0.35
SAME_SUBJECT = 0.35
DETAIL_WORDS = 0.4  # the share of a question's words that its answer must hold
LEAST_DEPTH = 40
TOKENS_PER_DEPTH = 25  # of the budget, for each passage that is worth ranking


@dataclass(frozen=True)
class Memory:
    notebook: Notebook
    place: Place
    history: History
    counter: TokenCounter
    budget: int
    told: Collection[str] = ()  # facts that earlier notes hold, and that so cost nothing more
    withheld: tuple[Pattern, ...] = ()
    is_wanted: Callable[[str], bool] = bool

    async def recollect(self, words: str, depth: Depth, has_tools: bool = False) -> Note:
        if self.place.owner_id is None or self.budget <= 0 or depth is Depth.NONE:
            return Note()
        known = await self.notebook.store.read(current_facts, self.place)
        others = [fact for fact in known if not fact.own]
        facts = await relevant_facts(others, words, has_tools, self.notebook.embed)
        texts = [fact.text for fact in facts if self._may_tell(fact.text)]
        lines = {"facts": [text for text in texts if text not in self.told]}
        found, decided = list[Passage](), dict[str, int]()
        if depth is not Depth.FACTS:
            decided = await self._decisions(words, depth)
            lines["decisions_summary"] = list(decided)
            found = await self._passages(words, depth)
        fields = self._within_budget(lines)
        # What this conversation said is in the request, unless the client has compacted it away.
        distinct = {(p.moment_id, p.position): p for p in found}.values()
        elsewhere = [p for p in distinct if self._may_tell(p.text) and not self._is_in_request(p)]
        if elsewhere:
            room = self.budget - self._size(fields)
            if entries := document.fitting(elsewhere, room, self.counter.count):
                fields["relevant_moments"] = entries
        size = self._size(fields) if fields else 0
        # They are still given, since a new checkpoint may drop the notes that hold them.
        if again := [text for text in texts if text in self.told]:
            fields = document.merged(fields, {"facts": again})
        shown = "\n".join(entry["text"] for entry in fields.get("relevant_moments", ()))
        sources = (
            *(of_fact(fact.id) for fact in facts if fact.text in fields.get("facts", ())),
            *(of_moment(decided[line]) for line in fields.get("decisions_summary", ())),
            *(of_moment(p.moment_id) for p in elsewhere if p.moment_id and p.text.strip() in shown),
        )
        return Note(memory=fields, memory_tokens=size, sources=sources)

    def _may_tell(self, text: str) -> bool:
        return self._is_new(text) and self.is_wanted(text) and not any_found(self.withheld, text)

    async def _decisions(self, words: str, depth: Depth) -> dict[str, int]:
        """Each line with the moment that it is from."""
        least = 0.3 if depth is Depth.PAST else 0.6
        lines = [
            (f"{date.fromtimestamp(each.time)}: {each.result}", each.moment_id)
            for each in await self.notebook.store.read(decisions_seen, self.place)
            if not each.own and _overlap(words, f"{each.what} {each.result}") >= least
            if self._may_tell(f"{each.what} {each.result}")
        ]
        return dict(lines[-3:])

    async def _passages(self, words: str, depth: Depth) -> list[Passage]:
        notebook, owner_id = self.notebook, self.place.owner_id
        assert owner_id is not None
        if depth is Depth.DETAIL:
            worded = await notebook.store.read(mentions, owner_id, words, DETAIL_WORDS)
            if not any(_states(words, text) for text in worded):
                return []
        most = max(LEAST_DEPTH, self.budget // TOKENS_PER_DEPTH)
        query = replace(await notebook.query(words, self.history.time), depth=most)
        found = _relevant(await notebook.search(self.place, query), query, depth)
        found[1:1] = await self._said_since(found[:2])
        return found

    async def _said_since(self, found: list[Passage]) -> list[Passage]:
        """ "Ana has left" belongs with "My manager is Ana", though the question names no Ana."""
        names = " ".join(
            name for each in found for name in re.findall(r"(?<=[a-z] )[A-Z]\w+", each.text)
        )
        if not names or len(names) > 40:
            return []
        query = Query(names, found[0].time, depth=LEAST_DEPTH)
        naming = await self.notebook.search(self.place, query)
        later = (p for p in naming if p.origin == Origin.PERSON and p.time > found[0].time)
        return [p for p in later if stems(names) & stems(p.text) and len(p.text) < 200][:2]

    def _within_budget(self, lines: dict[str, list[str]]) -> Json:
        fields: Json = {name: texts for name, texts in lines.items() if texts}
        if not fields or self._size(fields) <= self.budget:
            return fields
        fields = {}
        for name, texts in lines.items():
            for text in texts:
                if self._size(grown := document.merged(fields, {name: [text]})) <= self.budget:
                    fields = grown
        return fields

    def _size(self, fields: Json) -> int:
        return self.counter.count(document.render(fields | {"question": "?"}))

    def _is_new(self, text: str) -> bool:
        return normalise(text[:300]) not in self._openings

    @cached_property
    def _openings(self) -> set[str]:
        return set(map(_opening, self.history.messages[-200:]))

    def _is_in_request(self, passage: Passage) -> bool:
        on_branch = self.place.on_branch(passage.session_id, passage.moment_id or 0)
        opening = passage.text.strip()[:40]
        return on_branch and any(opening in message.as_record for message in self.history.messages)


@once_per_message
def _opening(message: Message) -> str:
    return normalise(message.words[:300])


def _relevant(found: list[Passage], query: Query, depth: Depth) -> list[Passage]:
    spoken = [p for p in found if p.origin not in (Origin.TOOL, Origin.MATERIAL)]
    own = [p for p in spoken[:20] if p.origin == Origin.PERSON]
    if depth is Depth.SUBJECT:
        near = (p for p in own if p.similarity >= SAME_SUBJECT)
        personal = (p for p in near if lexicon.FIRST_PERSON.search(p.text))
        return [p for p in personal if informative_sentences(p.text)][:4]
    if depth is Depth.DETAIL:
        if not any(p.similarity >= DETAIL_MATCH and _states(query.text, p.text) for p in own):
            return []
        spoken = [p for p in spoken if p.origin == Origin.PERSON][:6]

    def matches(passage: Passage) -> bool:
        return (
            passage.similarity >= ASKED_ABOUT
            or _overlap(query.text, passage.text) >= 0.5
            or (query.period is not None and passage.time in query.period)
        )

    anchors = list(filter(matches, spoken))
    if not any(map(_informs, anchors)):
        return []
    # A correction often names nothing ("make that Friday"), so a match brings what followed it.
    following = {(p.session_id, p.position + step) for p in anchors[:3] for step in range(1, 5)}
    related = (p for p in spoken if (p.session_id, p.position) in following or matches(p))
    return sorted(
        filter(_informs, related),
        key=lambda p: -p.score * (1 if p.origin == Origin.PERSON else 0.6),
    )


def _informs(passage: Passage) -> bool:
    return passage.origin != Origin.PERSON or bool(informative_sentences(passage.text))


def _states(question: str, text: str) -> bool:
    return _overlap(question, " ".join(informative_sentences(text))) >= DETAIL_WORDS


def _overlap(text: str, other: str) -> float:
    """The share of the first text's words that the second holds."""
    words = stems(text)
    return len(words & stems(other)) / len(words) if words else 0.0
