"""What a message or a conversation is about, without an LLM."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from senter_proxy.language import lexicon
from senter_proxy.language.text import content_words, excerpt, is_question, sentences, stems
from senter_proxy.turn import Message, once_per_message

READ = 2000  # characters of a message
MOST_CONCEPTS = 6
_SMALL_TALK = stems(
    "hi hello hey thanks thank bye goodbye good morning great sure cool noted welcome help"
)
_SETTLES = re.compile(r"\b(decided?|agreed|chose|go(ing)? with|settled|deadline|must)\b", re.I)
_STRESSES = re.compile(r"\b(agree|remember|important|never|always)\b", re.I)
_SPECIFIC = re.compile(r"\d|(?<=[a-z,] )[A-Z][a-z]")
_STUCK = re.compile(r"\b(blocked|stuck|waiting (for|on)|still (fails|failing|broken))\b", re.I)


def concepts(text: str) -> list[str]:
    counts = Counter(word for word in content_words(text[:READ]) if len(word) > 2)
    return sorted(counts, key=lambda word: (-counts[word], -len(word)))[:MOST_CONCEPTS]


def is_substantial(text: str) -> bool:
    return len(stems(text[:READ]) - _SMALL_TALK) >= 2


def is_pleasantry(text: str) -> bool:
    """Only a greeting or thanks. A bare "yes" is not: it approves something."""
    return bool(stems(text[:READ])) and stems(text[:READ]) <= _SMALL_TALK - stems("sure great good")


def settles(text: str) -> bool:
    return bool(_SETTLES.search(text))


def importance(role: str, text: str) -> float:
    return 0.1 if role == "tool" else _importance(role, text[:READ])


@once_per_message
def _importance_of(message: Message) -> float:
    return importance(message.role, message.words)


@lru_cache(maxsize=512)
def _importance(role: str, text: str) -> float:
    if not is_substantial(text):
        return 0.1
    score = 0.3 if role == "user" else 0.2
    is_weighty = settles(text) or bool(_STRESSES.search(text))
    score += 0.3 * is_weighty + 0.15 * bool(_SPECIFIC.search(text))
    is_personal = role == "user" and bool(lexicon.DESCRIBES_ONESELF.search(text))
    score += 0.15 * is_personal + 0.1 * (len(text) > 400)
    return round(score, 2)


def task_of(messages: Iterable[Message]) -> str:
    asked = (m.words for m in messages if m.role == "user" and is_substantial(m.words))
    return excerpt(next(asked, ""), 120)


def status_of(messages: tuple[Message, ...], closed: bool) -> str:
    if closed:
        return "done"
    last_said = next((m.words for m in reversed(messages) if m.role == "user"), "")
    if _STUCK.search(last_said[:READ]):
        return "blocked"
    return "in_progress" if messages[-1].role == "assistant" else "pending"


def open_threads(messages: tuple[Message, ...]) -> list[str]:
    """Questions in the last message, which nobody has answered yet."""
    ending = messages[-1].words[-READ:]
    asked = filter(is_question, sentences(ending)) if any(m in ending for m in "?？؟") else ()
    return [excerpt(sentence, 200) for sentence in asked][-3:]


def summary_of(said: Iterable[tuple[str, str]], length: int) -> str:
    """The weightiest sentence of the weightiest messages (role and text), in their order."""
    return _summary([(importance(role, text), role, text) for role, text in said], length)


def summary_of_messages(messages: Iterable[Message], length: int) -> str:
    return _summary([(_importance_of(each), each.role, each.words) for each in messages], length)


def _summary(weighed: list[tuple[float, str, str]], length: int) -> str:
    lines: dict[int, str] = {}
    for order in sorted(range(len(weighed)), key=lambda each: weighed[each][0])[::-1][:100]:
        _, role, text = weighed[order]
        line = _line_for(role, text[:READ])
        if line and len(line) < length and line not in lines.values():
            lines[order] = line
            length -= len(line) + 1
    return "\n".join(lines[order] for order in sorted(lines))


@lru_cache(maxsize=512)  # a session's summary is made again from its own lines at every turn
def _line_for(role: str, text: str) -> str:
    prose = sentences(text) or [""]
    best = max(prose, key=lambda each: importance(role, each)) if len(prose) > 1 else prose[0]
    return f"{role}: {excerpt(best, 200)}" if is_substantial(best) else ""
