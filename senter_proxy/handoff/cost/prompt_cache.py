"""A model of the provider's prompt cache: which prefixes it holds, and what a prompt reads."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from propcache import cached_property

from senter_proxy.notebook.content.history import digest
from senter_proxy.turn import Message
from senter_proxy.upstreams.caching import LONG_LIFETIME_S, Caching, Writes
from senter_proxy.wire.cache_marks import RequestMarks, blocks_in, marks_in

Held = dict[str, float]  # a prefix's digest, and when it was last sent

HELD_AT_END = 4  # the next request shares all but the last few messages, or only the opening
MOST_HELD = 60
WEIGHED_LAYOUTS = 4  # on each turn: as it came, with notes, and on the old and a new checkpoint


class Piece(NamedTuple):
    text: str  # of ours
    message: Message | None
    tokens: int


@dataclass(frozen=True)
class Prompt:
    """A request as the cache sees it: after each piece, a digest and a token count so far."""

    prefixes: tuple[tuple[str, int], ...]
    messages: tuple[Message | None, ...]

    @classmethod
    def of(cls, pieces: Iterable[Piece]) -> Self:
        prefixes, messages, so_far, tokens = [], [], "", 0
        for text, message, count in pieces:
            so_far = _after(message, so_far, text) if message else digest(so_far, text)[:12]
            tokens += count
            prefixes.append((so_far, tokens))
            messages.append(message)
        return cls(tuple(prefixes), tuple(messages))

    @property
    def tokens(self) -> int:
        return self.prefixes[-1][1]

    @cached_property
    def marked(self) -> list[int]:
        return [at for at, message in enumerate(self.messages) if message and marks_in(message)]

    @cached_property
    def opening(self) -> int:
        """The last piece of the tools and instructions."""
        said = (at for at, m in enumerate(self.messages) if at and not (m and m.role == "system"))
        return next(said, len(self.messages)) - 1

    @cached_property
    def end(self) -> int:
        """The last piece that is no closing reminder of the client's, which would not stay."""
        places = reversed(range(len(self.messages)))
        return next((at for at in places if (m := self.messages[at]) and m.is_spoken), 0)

    def without_last(self, pieces: int) -> "Prompt":
        end = max(1, len(self.prefixes) - pieces)
        return Prompt(self.prefixes[:end], self.messages[:end])


class Use(NamedTuple):
    """A prompt's tokens, and how many of them are read from the cache and written to it."""

    tokens: int = 0
    cached: int = 0
    written: int = 0


class Added(NamedTuple):
    """The marks that the proxy adds."""

    end: bool = False
    opening: bool = False
    bridge: bool = False  # on a cached prefix that lies too far back for the others to find


@dataclass(frozen=True)
class Cache:
    """The provider's rules, as they apply to one request's marks."""

    rules: Caching
    marks: RequestMarks
    added: Added = field(default_factory=Added)

    @property
    def seconds(self) -> float:
        return LONG_LIFETIME_S if self.marks.are_long else self.rules.seconds

    @property
    def assured_s(self) -> float:
        return LONG_LIFETIME_S if self.marks.are_long else self.rules.assured_s

    def use(self, prompt: Prompt, held: Held, now: float, ahead: int = 0) -> Use:
        """`ahead`: as if that many more blocks had been added."""
        hit = self._hit(prompt, held, now, ahead)
        cached = 0 if hit is None else prompt.prefixes[hit][1]
        return Use(prompt.tokens, cached, max(0, self.cacheable(prompt) - cached))

    def is_used_by(self, prompt: Prompt) -> bool:
        """For its messages, once it is long enough."""
        has_marks = self.marks.last or self.added.end
        has_marks = has_marks or any(at > prompt.opening for at in prompt.marked)
        return has_marks or self.rules.writes is not Writes.AT_MARKS

    def cacheable(self, prompt: Prompt) -> int:
        return max((prompt.prefixes[at][1] for at in self._writes(prompt)), default=0)

    def after(self, prompt: Prompt, held: Held, now: float) -> Held:
        """What is held once this has been sent."""
        own, hit = self._writes(prompt), self._hit(prompt, held, now, 0)
        # Where any prefix can be read back, the few that it extends say nothing more.
        extended = dict(prompt.prefixes) if self.rules.writes is Writes.EVERYWHERE else {}
        live = {p: at for p, at in held.items() if at > now - self.seconds and p not in extended}
        newest = sorted(live, key=live.__getitem__)[-MOST_HELD:]
        renewed = own if hit is None or extended else [*own, hit]
        return {p: live[p] for p in newest} | {prompt.prefixes[at][0]: now for at in renewed}

    def to_mark(self, prompt: Prompt, held: Held, now: float) -> list[int]:
        """The pieces that get a mark of ours."""
        unbridged = replace(self, added=self.added._replace(bridge=False))
        places, hit = self._added_to(prompt), self._hit(prompt, held, now, 0)
        is_far = hit is not None and hit != unbridged._hit(prompt, held, now, 0)
        return [*places, hit] if hit and is_far else places

    def _added_to(self, prompt: Prompt) -> list[int]:
        wanted = ((prompt.opening, self.added.opening), (prompt.end, self.added.end))
        places = (at for at, is_wanted in wanted if at and is_wanted)
        return [at for at in places if prompt.prefixes[at][1] >= self.rules.smallest]

    def _writes(self, prompt: Prompt) -> list[int]:
        last, marks = len(prompt.prefixes) - 1, self.marks
        if self.rules.writes is Writes.EVERYWHERE:
            places = [*range(min(3, last)), *range(max(0, last + 1 - HELD_AT_END), last + 1)]
        elif self.rules.writes is Writes.AT_THE_END:
            places = [last]
        else:
            outside = ((0, marks.tools), (prompt.opening, marks.system), (last, marks.last))
            places = [*(at for at, is_marked in outside if is_marked), *prompt.marked]
            places += self._added_to(prompt)
        return [at for at in places if prompt.prefixes[at][1] >= self.rules.smallest]

    def _hit(self, prompt: Prompt, held: Held, now: float, ahead: int) -> int | None:
        since, prefixes = now - self.seconds, prompt.prefixes
        found = (
            at for at in self._looked_at(prompt, ahead) if held.get(prefixes[at][0], since) > since
        )
        hit = next(found, None)
        return hit if hit is not None and prefixes[hit][1] >= self.rules.smallest else None

    def _looked_at(self, prompt: Prompt, ahead: int) -> Iterator[int]:
        """The longest prefixes first."""
        if self.rules.lookback is None:
            yield from reversed(range(len(prompt.prefixes)))
            return
        if self.added.bridge:
            yield from range(max(self._writes(prompt), default=-1), -1, -1)
            return
        for start in sorted(self._writes(prompt), reverse=True):
            left = self.rules.lookback - ahead * (start > prompt.opening)
            for at in range(start, -1, -1):
                if left <= 0:
                    break
                yield at
                left -= blocks_in(message) if (message := prompt.messages[at]) else 1


def _after(message: Message, before: str, text: str) -> str:
    known: dict[tuple[str, str], str] = message.derived.setdefault(_after, {})
    if (after := known.get((before, text))) is None:
        if len(known) >= WEIGHED_LAYOUTS:
            known.clear()
        after = digest(before, text, message.text, str(message.tool_calls))[:12]
        known[before, text] = after
    return after
