"""What a checkpoint says of the messages that it does not quote."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from senter_proxy.handoff import document
from senter_proxy.language import gist
from senter_proxy.language.secrets import masked
from senter_proxy.language.text import edges, excerpt, is_question, sentences, stems
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.turn import Message, once_per_message

EDGE = 1500  # characters read at each end of a message
LINE = 300  # characters
CONSTRAINT_TOKENS = 250
STATES_A_CONSTRAINT = 0.3  # odds
SHARE, LEAST_TOKENS, MOST_TOKENS = 0.02, 250, 1200  # for figures, by the size of what is left out
MOST_NAMES = 20

_FIGURE = re.compile(r"\d[\d,.:]*\d|(?<![\w.])\d(?![.)])")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*")


class _Line(NamedTuple):
    role: str
    text: str
    figures: frozenset[str]
    settles: bool
    health: float


def constraints(messages: Sequence[Message], counter: TokenCounter) -> list[str]:
    """Allergies, diets and conditions, which bind turns that have no word in common with them."""
    lines = [line for line in _lines_of(messages) if line.health >= STATES_A_CONSTRAINT]
    surest = sorted(lines, key=lambda line: -line.health)
    return [line.text for line in _within(surest, lines, CONSTRAINT_TOKENS, counter)]


def summary(messages: Sequence[Message], told: Iterable[str], counter: TokenCounter) -> str:
    """Sentences that settle something or give a new figure, then the names that they lack."""
    lines, shown = _lines_of(messages), "\n".join(told)
    known, ranked = set(_FIGURE.findall(shown)), []
    # The person's before the assistant's, and the newest first, since it may be a correction.
    newest = lines[::-1]
    for line in sorted(newest, key=lambda each: (each.role != "user", not each.settles)):
        if (line.settles or line.figures - known) and line.text.rstrip(".") not in shown:
            known |= line.figures
            ranked.append(line)
    size = sum(map(counter.of_message, messages))
    budget = int(min(MOST_TOKENS, max(LEAST_TOKENS, SHARE * size)))
    kept = [f"{line.role}: {line.text}" for line in _within(ranked, lines, budget, counter)]
    shown += "\n".join(kept)
    counts = Counter(name for each in messages for name in _names_in(each) if name not in shown)
    names = ", ".join(name for name, _ in counts.most_common(MOST_NAMES))
    return "\n".join([*kept, f"Also named: {names}"] if names else kept)


def what_is_left_out(count: int) -> str:
    return (
        f"{count} earlier messages are left out, but for these extracts. If you need more of them,"
        " search the notebook or say so; do not guess."
    )


def _within(
    ranked: Iterable[_Line], in_order: Sequence[_Line], budget: int, counter: TokenCounter
) -> list[_Line]:
    chosen = set()
    for line in dict.fromkeys(ranked):
        if budget < document.PER_ENTRY:
            break
        if (cost := counter.count(line.text) + document.PER_LINE) <= budget:
            chosen.add(line)
            budget -= cost
    return [line for line in dict.fromkeys(in_order) if line in chosen]


def _lines_of(messages: Sequence[Message]) -> list[_Line]:
    return [line for message in messages if message.role != "tool" for line in _lines(message)]


@once_per_message
def _lines(message: Message) -> list[_Line]:
    is_own = message.role == "user"
    lines = (
        _Line(
            message.role,
            excerpt(each, LINE),
            frozenset(_FIGURE.findall(each)),
            is_own and gist.settles(each),
            hints_for(each).health if is_own else 0.0,
        )
        for each in sentences(_readable(message))
        if len(stems(each)) >= (1 if is_own else 2) and (is_own or not is_question(each))
    )
    return [e for e in lines if e.figures or e.settles or e.health >= STATES_A_CONSTRAINT]


@once_per_message
def _names_in(message: Message) -> list[str]:
    return [] if message.role == "tool" else _NAME.findall(_readable(message))


def _readable(message: Message) -> str:
    """Masked while it is whole, since one line of a key does not look like a secret."""
    return edges(masked(message.words), EDGE)
