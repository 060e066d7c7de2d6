"""One way to send a turn: the client's messages, with our edits to them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from propcache import cached_property

from senter_proxy.handoff import document
from senter_proxy.handoff.cost.ledger import Checkpoint, Ledger, Note
from senter_proxy.handoff.cost.prompt_cache import Piece, Prompt
from senter_proxy.handoff.results.retold import Retold, retold, with_fetched
from senter_proxy.models.tokens import PER_MESSAGE, TokenCounter
from senter_proxy.turn import Json, Message, Turn, once_per_message
from senter_proxy.wire.cache_marks import marked
from senter_proxy.wire.contents import only_text, tool_name, with_only_text
from senter_proxy.wire.formats import format_of
from senter_proxy.wire.results import with_results

LONGEST_QUESTION = 2000  # characters; a longer one follows the document instead of joining it


class _Part(NamedTuple):
    items: Sequence[Json]
    message: Message | None = None
    document: str = ""
    holds_message: bool = False  # as its question
    other_edit: str = ""  # which parts it from the same message unedited, in the cache
    saved: int = 0  # tokens, by that edit


@dataclass(frozen=True)
class Layout:
    """The client's own set-up, then the checkpoint, then the turns since, each with its note."""

    turn: Turn
    counter: TokenCounter
    checkpoint: Checkpoint | None = None
    notes: Mapping[int, Note] = field(default_factory=dict)  # also those before the cut
    rounds: Mapping[int, list[Json]] = field(default_factory=dict)
    masked: tuple[int, ...] = ()
    pointed: tuple[int, ...] = ()
    folded: int = 0
    unsigned: int = 0
    views: Mapping[int, int] = field(default_factory=dict)
    tools: tuple[Json, ...] = ()
    model: str | None = None  # where it is another than usual, which has its own cache
    foreign: frozenset[int] = frozenset()  # the messages with another upstream's reasoning

    def with_edits(
        self, ledger: Ledger, checkpoint: Checkpoint | None, tools: tuple[Json, ...]
    ) -> Self:
        """The conversation as the upstream last saw it on that checkpoint, or whole."""
        since = checkpoint.made_at if checkpoint else 0
        return replace(
            self,
            checkpoint=checkpoint,
            notes=ledger.notes,
            rounds={at: each for at, each in ledger.rounds.items() if at >= since},
            masked=ledger.masked,
            pointed=ledger.pointed,
            folded=ledger.folded,
            unsigned=ledger.unsigned,
            views=ledger.views,
            tools=tools,
        )

    def edits(self) -> Json:
        """For the ledger, once this has been sent."""
        kept = {"checkpoint": self.checkpoint} if self.checkpoint else {}
        depth = len(self.turn.spoken)
        views = {start: view for start, view in self.views.items() if start < depth}
        if self._view_at(depth - 1) != self._view:
            views[depth] = self._view
        return kept | {
            "views": views,
            "went_whole": self.checkpoint is None,
            "notes": dict(self.notes),
            "rounds": dict(self.rounds),
            "masked": self.masked,
            "pointed": self.pointed,
            "folded": self.folded,
            "unsigned": self.unsigned,
            "has_tools": bool(self.tools),
        }

    @property
    def stale_after_an_edit(self) -> int:
        wire = format_of(self.turn.inbound)
        stale = wire.stale_after_an_edit(self.turn)
        return stale if stale and wire.signatures_in(self.turn.body) else 0

    @property
    def is_original(self) -> bool:
        return self.is_unedited and not self.foreign

    @property
    def is_unedited(self) -> bool:
        edits = (self.checkpoint, self.shown_notes, self.tools, self._voided, self._retold)
        return not any(edits)

    @property
    def is_shortened(self) -> bool:
        return bool(self.cut or self._retold)

    @property
    def tool_names(self) -> set[str]:
        """Of ours."""
        return set(map(tool_name, self.tools))

    @property
    def cut(self) -> int:
        return self.checkpoint.cut if self.checkpoint else self.folded

    @cached_property
    def shown_notes(self) -> dict[int, Json]:
        """The fields of each note that is sent."""
        since = self.checkpoint.made_at - 1 if self.checkpoint else len(self.turn.spoken)
        shown = {}
        for at, note in self.notes.items():
            if self.cut <= at < len(self.turn.spoken):
                retrieved = note.retrieved if at >= since else {}
                if (fields := document.merged(note.memory, note.request, retrieved)) or note.is_due:
                    shown[at] = fields
        return shown

    def body(self) -> Json:
        tools = {"tools": [*(self.turn.body.get("tools") or ()), *self.tools]} if self.tools else {}
        items = [item for part in self._parts for item in part.items]
        return self.turn.body | {format_of(self.turn.inbound).items_key: items} | tools

    def with_marks(self, pieces: Sequence[int], are_long: bool) -> Json:
        """The fields of the body that change when those pieces of its prompt get a cache mark."""
        items, changed = [list(part.items) for part in self._parts], {}
        for piece in pieces:
            if not items[piece - 1] and (system := marked(self.turn.body.get("system"), are_long)):
                changed["system"] = system
                continue
            for own in filter(None, reversed(items[:piece])):
                if content := marked(own[-1].get("content"), are_long):
                    own[-1] = own[-1] | {"content": content}
                    break
        key = format_of(self.turn.inbound).items_key
        return changed | {key: [item for own in items for item in own]}

    @property
    def documents(self) -> list[str]:
        return [part.document for part in self._parts if part.document]

    @cached_property
    def prompt(self) -> Prompt:
        tools, tokens = self.counter.of_tools((*self.turn.tools, *self.tools))
        opening = Piece((self.model or self.turn.model) + tools, None, tokens)
        return Prompt.of([opening, *map(self._piece, self._parts)])

    @property
    def _view(self) -> int:
        return self.checkpoint.view if self.checkpoint else 0

    def _view_at(self, at: int) -> int:
        start = max((each for each in self.views if each <= at), default=None)
        return 0 if start is None else self.views[start]

    @cached_property
    def _voided(self) -> set[int]:
        """The messages whose signed reasoning was written after something else than this sends.

        Each view keeps its own, so that the whole history stays cached while a short one is sent.
        """
        if not (self.unsigned or self.views or self.checkpoint):
            return set()
        wire, spoken = format_of(self.turn.inbound), self.turn.spoken
        bound = wire.stale_after_an_edit(self.turn)
        return {
            at
            for at in range(self.cut, min(len(spoken), max(bound, self.unsigned)))
            if any(map(wire.signed_in, spoken[at].items))
            and (at < self.unsigned or self._view_at(at) != self._view)
        }

    @cached_property
    def _retold(self) -> dict[int, Retold]:
        return retold(self.turn.spoken, self.cut, self.masked, self.pointed)

    def _piece(self, part: _Part) -> Piece:
        counter, message = self.counter, part.message
        if message is None:
            text = part.document or part.other_edit
            return Piece(text, None, PER_MESSAGE + counter.count(text))
        own = PER_MESSAGE if part.holds_message else counter.of_message(message)
        added = counter.count(part.document) if part.document else 0
        return Piece(part.document or part.other_edit, message, own + added - part.saved)

    @cached_property
    def _parts(self) -> list[_Part]:
        return list(self._arrange())

    def _arrange(self) -> Iterator[_Part]:
        cut, notes, at = self.cut, self.shown_notes, -1
        rounds, wire = self.rounds if self.tools else {}, format_of(self.turn.inbound)
        for message in self.turn.messages:
            if not message.is_spoken:
                yield _Part(message.items, message)
                continue
            at += 1
            if self.checkpoint and at == cut:
                text = document.render(self.checkpoint.fields, self.turn.spoken)
                yield _Part([{"role": "user", "content": text}], document=text)
            if at < cut:
                continue
            if at in notes and message.role == "user":
                yield self._with_note(message, notes[at], self.notes[at])
                continue
            if at in self._retold:
                yield _with_results(message, self._retold[at], self.counter, self.counter.ready)
                continue
            part = self._unsigned(message) if at in self._voided else _Part(message.items, message)
            if at in self.foreign:
                part = part._replace(items=wire.for_another_upstream(part.items))
            if at in rounds and message.role == "assistant":
                hidden = wire.for_another_upstream(rounds[at]) if at in self.foreign else rounds[at]
                hidden = [with_fetched(each, self.turn.spoken) for each in hidden]
                if at in self._voided:
                    hidden = [wire.unsigned(each, wire.signed_in(each)) for each in hidden]
                yield _Part(hidden, other_edit=json.dumps(hidden))
                part = part._replace(items=wire.after_rounds(part.items, rounds[at]))
            yield part

    def _with_note(self, message: Message, fields: Json, note: Note) -> _Part:
        """The same for a string as for one text block, since clients change one for the other."""
        (item,), spoken = message.items, self.turn.spoken
        said = only_text(item)
        is_plain = said is not None and message.text.strip() == message.words
        if is_plain and len(message.text) <= LONGEST_QUESTION and not note.is_apart:
            text = document.render(fields | {"question": message.text}, spoken, brief=note.is_brief)
            return _Part([with_only_text(item, text)], message, text, holds_message=True)
        text = document.render(fields, spoken, before_message=True, brief=note.is_brief)
        if said is None:
            return _Part([format_of(self.turn.inbound).with_text_before(item, text)], message, text)
        return _Part([with_only_text(item, f"{text}\n{said}")], message, text)

    def _unsigned(self, message: Message) -> _Part:
        wire = format_of(self.turn.inbound)
        stale = [each for item in message.items for each in wire.signed_in(item)]
        items = [wire.unsigned(item, stale) for item in message.items]
        return _Part(items, message, other_edit="unsigned")


@once_per_message
def _with_results(message: Message, new: Retold, counter: TokenCounter, _is_exact: bool) -> _Part:
    changed = [(each.text, text) for each, text in zip(*new, strict=True) if text]
    saved = sum(counter.count(own) - counter.count(text) for own, text in changed)
    items, edit = [with_results(message.items[0], new.texts)], "".join(t for _, t in changed)
    return _Part(items, message, other_edit=edit, saved=saved)
