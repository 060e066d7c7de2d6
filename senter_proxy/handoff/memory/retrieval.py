"""What a turn gains from the owner's other conversations. It is bought on top, so it is capped."""

import contextlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from senter_proxy.failure import Unavailable
from senter_proxy.handoff import document
from senter_proxy.handoff.cost.ledger import Note
from senter_proxy.handoff.memory.depth import Depth
from senter_proxy.handoff.memory.earlier_talk import DETAIL_WORDS, earlier_talk, overlap
from senter_proxy.handoff.memory.fact_lines import FactLines, Known
from senter_proxy.handoff.memory.relevant_facts import relevant_facts
from senter_proxy.handoff.memory.screening import is_asked_for, is_secret
from senter_proxy.language.text import normalise
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.models.vectors import Vector
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.items import Fact, Passage, Pin
from senter_proxy.notebook.content.outcomes import decisions_seen
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import of_fact, of_moment
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.notebook.search.search import is_mentioned
from senter_proxy.policy.patterns import Pattern, any_found
from senter_proxy.turn import Json, Message, once_per_message

LEAST_DEPTH = 40
TOKENS_PER_DEPTH = 25  # of the budget, for each passage that is worth ranking
OPENING = 300  # characters, by which a text is known to be in the request
FRAME = 50  # tokens of a note that holds nothing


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
    profile_tokens: int = 0

    async def recollect(self, words: str, depth: Depth, has_tools: bool = False) -> Note:
        if self.place.owner_id is None or self.budget <= 0:
            return Note()
        vector, asking = None, (self.place.owner_id, words, DETAIL_WORDS)
        if depth is Depth.DETAIL and not await self.notebook.store.read(is_mentioned, *asking):
            depth = Depth.FACTS
        if depth is not Depth.FACTS:
            with contextlib.suppress(Unavailable):
                vector = await self.notebook.models.embed(words)
        facts = await self._facts(words, vector if depth is Depth.PAST else None, has_tools, depth)
        fields: Json = {"facts": [line for line in facts.lines if line not in self.told]}
        found, decided = list[Passage](), dict[str, int]()
        if depth is not Depth.FACTS:
            decided = await self._decisions(words, depth, self.budget - FRAME - facts.spent)
            fields["decisions_summary"] = list(decided)
            found = await self._passages(words, vector, depth)
        fields = {name: lines for name, lines in fields.items() if lines}
        stated = {normalise(fact.text) for group in facts.chosen.values() for fact in group}
        # What this conversation said is in the request, unless the client has compacted it away.
        elsewhere = [p for p in found if self._may_tell(p.text) and not self._is_in_request(p)]
        if elsewhere := [p for p in elsewhere if normalise(p.text) not in stated]:
            room = self.budget - self._size(fields)
            if entries := document.fitting(elsewhere, room, self.counter.count):
                fields["relevant_moments"] = entries
        size = self._size(fields) if fields else 0
        # Those that were told are still given, since a new checkpoint may drop their notes.
        fields |= {"facts": facts.lines} if facts.chosen else {}
        shown = "\n".join(entry["text"] for entry in fields.get("relevant_moments", ()))
        sources = (
            *(of_fact(fact.id) for group in facts.chosen.values() for fact in group),
            *map(of_moment, decided.values()),
            *(of_moment(p.moment_id) for p in elsewhere if p.moment_id and p.text.strip() in shown),
        )
        return Note(memory=fields, memory_tokens=size, sources=sources)

    async def _facts(
        self, words: str, looked_up: Vector | None, has_tools: bool, depth: Depth
    ) -> FactLines:
        def may_tell(fact: Fact) -> bool:
            is_shown = not fact.once(is_secret) or fact.pin == Pin.PINNED
            is_shown = is_shown or is_asked_for(fact, words, looked_up)
            return is_shown and self._may_tell(fact.text, fact.once(_opening_of))

        known = await self.notebook.store.read(current_facts, self.place)
        others = [fact for fact in known if not fact.own or self.history.follows_summary]
        lines = FactLines(Known.of(others), self.told, self.counter.count, may_tell)
        room = self.budget - FRAME
        if others:
            # A question of its own comes before the last of the profile.
            near = await relevant_facts(lines.known, words, has_tools, self.notebook.models)
            if self.profile_tokens:
                budget = min(self.profile_tokens, room // 2 if near else room)
                lines.begin_with_profile(budget, self.counter.ready)
            # What it asks for may be in a passage, which needs room too.
            is_asking = depth in (Depth.PAST, Depth.DETAIL)
            lines.add(near, min(room, lines.spent + room // 6) if is_asking else room)
        return lines

    def _may_tell(self, text: str, opening: str = "") -> bool:
        is_new = (opening or normalise(text[:OPENING])) not in self._openings
        return (
            is_new
            and self.is_wanted(text)
            and not (self.withheld and any_found(self.withheld, text))
        )

    async def _decisions(self, words: str, depth: Depth, room: int) -> dict[str, int]:
        """Each line with the moment that it is from."""
        least = 0.3 if depth is Depth.PAST else 0.6
        lines = [
            (f"{date.fromtimestamp(each.time)}: {each.result}", each.moment_id)
            for each in await self.notebook.store.read(decisions_seen, self.place)
            if not each.own and overlap(words, f"{each.what} {each.result}") >= least
            if self._may_tell(f"{each.what} {each.result}")
        ][-3:]
        while sum(self.counter.count(line) + document.PER_LINE for line, _ in lines) > max(0, room):
            lines.pop(0)
        return dict(lines)

    async def _passages(self, words: str, vector: Vector | None, depth: Depth) -> list[Passage]:
        notebook = self.notebook
        most = max(LEAST_DEPTH, self.budget // TOKENS_PER_DEPTH)
        query = replace(await notebook.query(words, self.history.time), depth=most)
        found = await notebook.search(self.place, query)
        return await notebook.store.read(earlier_talk, self.place, found, query, vector, depth)

    def _size(self, fields: Json) -> int:
        return self.counter.count(document.render(fields | {"question": "?"}))

    @cached_property
    def _openings(self) -> set[str]:
        return set(map(_opening, self.history.messages[-200:]))

    def _is_in_request(self, passage: Passage) -> bool:
        on_branch = self.place.on_branch(passage.session_id, passage.moment_id or 0)
        opening = passage.text.strip()[:40]
        return on_branch and any(opening in message.as_record for message in self.history.messages)


@once_per_message
def _opening(message: Message) -> str:
    return normalise(message.words[:OPENING])


def _opening_of(fact: Fact) -> str:
    return normalise(fact.text[:OPENING])
