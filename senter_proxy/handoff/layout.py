"""One way to send a turn: which messages go, with which handoff documents and tools."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from senter_proxy.handoff import document
from senter_proxy.handoff.cost.ledger import Checkpoint
from senter_proxy.handoff.cost.prompt_cache import Prompt
from senter_proxy.models.tokens import PER_MESSAGE, TokenCounter
from senter_proxy.turn import Json, Message, Turn
from senter_proxy.wire.formats import format_of

LONGEST_QUESTION = 2000  # characters; a longer one follows the document instead of joining it
# The items to send, the document in them, and the message that they carry besides.
_Piece = tuple[Sequence[Json], str, Message | None]


@dataclass(frozen=True)
class Layout:
    """The client's own set-up, then the checkpoint, then the turns since, each with its note."""

    turn: Turn
    counter: TokenCounter
    checkpoint: Checkpoint | None = None
    notes: Mapping[int, Json] = field(default_factory=dict)  # by spoken message
    tools: tuple[Json, ...] = ()
    model: str | None = None  # where it is another than usual, which has its own cache

    @property
    def is_original(self) -> bool:
        return not (self.checkpoint or self.notes or self.tools)

    @property
    def cut(self) -> int:
        return self.checkpoint.cut if self.checkpoint else 0

    def body(self) -> Json:
        tools = {"tools": [*(self.turn.body.get("tools") or ()), *self.tools]} if self.tools else {}
        items = [item for each, _, _ in self._pieces for item in each]
        return self.turn.body | {format_of(self.turn.inbound).items_key: items} | tools

    @property
    def documents(self) -> list[str]:
        return [text for _, text, _ in self._pieces if text]

    @cached_property
    def prompt(self) -> Prompt:
        tools, tokens = self.counter.of_tools((*self.turn.tools, *self.tools))
        model = self.model or self.turn.model
        pieces: list[tuple[str, Message | None, int]] = [(model + tools, None, tokens)]
        for _, text, message in self._pieces:
            own = self.counter.of_message(message) if message else PER_MESSAGE
            pieces.append((text, message, own + self.counter.count(text) if text else own))
        return Prompt.of(pieces)

    @cached_property
    def _pieces(self) -> list[_Piece]:
        return list(self._arrange())

    def _arrange(self) -> Iterator[_Piece]:
        spoken, cut, index = self.turn.spoken, self.cut, -1
        for message in self.turn.messages:
            if not message.is_spoken:
                yield message.items, "", message
                continue
            index += 1
            if self.checkpoint and index == cut and self.checkpoint.fields:
                text = document.render(self.checkpoint.fields, spoken)
                yield [{"role": "user", "content": text}], text, None
            if index < cut:
                continue
            if index not in self.notes:
                yield message.items, "", message
                continue
            (item,) = message.items
            if self._joins_document(item, message):
                text = document.render(self.notes[index] | {"question": message.text}, spoken)
                yield [item | {"content": text}], text, None
            else:
                text = document.render(self.notes[index], spoken, before_message=True)
                yield [format_of(self.turn.inbound).with_text_before(item, text)], text, message

    def _joins_document(self, item: Json, message: Message) -> bool:
        plain = isinstance(item.get("content"), str) and message.text.strip() == message.words
        return plain and len(message.text) <= LONGEST_QUESTION and not self.turn.demand
