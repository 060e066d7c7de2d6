"""Finding a statement in a text, and cutting it out."""

import re
from collections.abc import Callable, Iterable

from senter_proxy.language.secrets import MASK
from senter_proxy.language.text import WORD, is_question, stems

GONE = "[forgotten]"
SENTENCE = re.compile(
    r"\S(?:[^.!?\n。！？]|[.!?](?=[^\s”])|(?<=\b(?:Mr|Ms|Dr|St))\.|(?<=\bMrs)\.)*[.!?。！？]?”?"
)
# What stands around a statement that is taught, withdrawn or acknowledged.
FRAMING = stems("remember forget forgotten note noted keep mind actually hey senter btw fyi")

_GAPS = re.compile(r"\[forgotten\](?:\s*\[forgotten\])*")
_CONTRACTIONS = (("i am", "i'm"), ("i have", "i've"), ("we are", "we're"), ("do not", "don't"))
_BEFORE_A_CLAUSE = re.compile(r"(^|[,;:“\"(]|\b(and|but|so|that))\s*$", re.I)
_AFTER_A_CLAUSE = re.compile(r"\s*($|[,;.!”\")]|(and|but|so) (i|my|we|our)\b)", re.I)
_QUOTED = re.compile(r"“(.+)”|^- (.+)", re.M)
_OUR_QUOTATION = re.compile(
    r"On \d+ \w+ \d{4} (?:you said|the recommendation was|I noted): “(.+)”", re.DOTALL
)


def words_of(text: str) -> frozenset[str]:
    return stems(text.replace(GONE, "")) - FRAMING


def cut_sentences(text: str, is_doomed: Callable[[str], object]) -> str:
    return SENTENCE.sub(lambda found: GONE if is_doomed(found[0]) else found[0], text)


def pattern_of(statement: str) -> re.Pattern[str]:
    """Its words in order, however they are spaced, capitalised or contracted."""
    said = " ".join(WORD.findall(statement)).replace("’", "'")
    for spelled, contracted in _CONTRACTIONS:
        either = f"(?:{spelled}|{contracted})"
        said = re.sub(rf"\b{either}\b", either, said, flags=re.I)
    words = said.replace("'", "['’]?").replace(" ", r"[\W_]+") or "(?!)"
    return re.compile(rf"(?<![^\W_]){words}(?![^\W_])", re.I)


def cut_statement(text: str, statement: str, is_its_source: bool = False) -> str:
    """With its sentence, if that says no more. Elsewhere it must be a clause of its own."""
    pattern = pattern_of(statement)

    def cut(sentence: re.Match[str]) -> str:
        if not (found := pattern.search(sentence[0])):
            return sentence[0]
        before, after = sentence[0][: found.start()], sentence[0][found.end() :]
        if not words_of(f"{before} {after}") and (is_its_source or not is_question(after)):
            return GONE
        is_clause = _BEFORE_A_CLAUSE.search(before) and _AFTER_A_CLAUSE.match(after)
        return before + GONE + after if is_its_source or is_clause else sentence[0]

    left = SENTENCE.sub(cut, text)
    # A fact may run over several sentences.
    return pattern.sub(GONE, text) if is_its_source and left == text else left


def missing_from(stored: str, original: str) -> list[str]:
    """The pieces of `original` that have been cut, where `stored` is what is left of it."""
    if not stored:
        return [original]
    first, *others = _GAPS.split(stored)
    pieces, at = [], len(first)
    for kept in others:
        end = original.find(kept, at + 1) if kept else -1
        end = len(original) if end < 0 else end
        pieces.append(original[at:end])
        at = end + len(kept)
    return [piece for each in pieces for piece in _GAPS.split(each) if piece.strip()]


def quoted_in(answer: str) -> list[str]:
    """What one of our own answers quotes or lists."""
    return [found[1] or found[2] for found in _QUOTED.finditer(answer)]


def our_quotation(reply: str) -> str | None:
    found = _OUR_QUOTATION.fullmatch(reply)
    return found[1] if found else None


def kept_spans(stored: str, original: str) -> list[tuple[int, int]]:
    """The start and end in `original` of each piece that is left of it."""
    spans, at = [], 0
    for piece in filter(str.strip, re.split(f"{_GAPS.pattern}|{re.escape(MASK)}", stored)):
        if (start := original.find(piece, at)) >= 0:
            spans.append((start, at := start + len(piece)))
    return spans


def needles(words: Iterable[str]) -> set[str]:
    """For a quick first look. A stem may end otherwise than its word: "happi", "hope", "die"."""
    return {stem.rstrip("ie") if len(stem) < 6 else stem[:-2] for stem in words}
