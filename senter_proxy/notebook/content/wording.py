"""Cutting statements out of a text, and knowing the sentences that repeat them.

Words decide only within what a statement has reached: its message, and the replies made from it.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from senter_proxy.language import lexicon
from senter_proxy.language.text import WORD, is_question, stems

GONE = "[forgotten]"
SENTENCE = re.compile(r"\S(?:[^.!?\n]|[.!?](?=[^\s”]))*[.!?]?”?")
# What stands around a statement that is taught, withdrawn or acknowledged.
FRAMING = stems("remember forget forgotten note noted keep mind actually hey senter btw fyi")

_GAPS = re.compile(r"\[forgotten\](?:\s*\[forgotten\])*")
_VALUE = re.compile(r"\b(?=\w*\d)\w{3,}\b|(?<=[a-z] )[A-Z][a-z]{2,}\w*")
_CALENDAR = re.compile(r"days?$|^(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)")
_BEFORE_A_CLAUSE = re.compile(r"(^|[,;:“\"(]|\b(and|but|so|that))\s*$", re.I)
_AFTER_A_CLAUSE = re.compile(r"\s*($|[,;.!”\")]|(and|but|so) (i|my|we|our)\b)", re.I)
_QUOTED = re.compile(r"“(.+)”|^- (.+)", re.M)


def words_of(text: str) -> frozenset[str]:
    return stems(text.replace(GONE, "")) - FRAMING


def cut_sentences(text: str, is_doomed: Callable[[str], object]) -> str:
    return SENTENCE.sub(lambda found: GONE if is_doomed(found[0]) else found[0], text)


def pattern_of(statement: str) -> re.Pattern[str]:
    """Its words in order, however they are spaced or capitalised."""
    words = (
        re.escape(word).replace("’", "'").replace("'", "['’]") for word in WORD.findall(statement)
    )
    return re.compile(
        r"(?<![^\W_])" + r"[\W_]+".join(words) + r"(?![^\W_])" if statement else "$^", re.I
    )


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

    cut_text = SENTENCE.sub(cut, text) if WORD.search(statement) else text
    # A fact may run over several sentences.
    return (
        pattern.sub(GONE, text)
        if is_its_source and cut_text == text and WORD.search(statement)
        else cut_text
    )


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


def needles(words: Iterable[str]) -> set[str]:
    """For a quick first look: any word with one of these stems holds one of the needles."""
    return {
        stem[:-2]
        if len(stem) > 5
        else stem[:-1]
        if len(stem) > 3
        else stem[:1]
        if stem.isalpha() and len(stem) < 3
        else stem.rstrip("ie")
        for stem in words
    }


class Echoes:
    """Of forgotten statements. Whatever a statement that is kept accounts for is no echo."""

    def __init__(self, forgotten: Iterable[str], kept: Iterable[str]) -> None:
        gone = [(words, each) for each in _sentences(forgotten) if (words := words_of(each))]
        self._by_word: dict[str, list[tuple[frozenset[str], str]]] = defaultdict(list)
        for words, sentence in gone:
            for word in words:
                self._by_word[word].append((words, sentence))
        self._needles = needles(self._by_word)
        self._kept: dict[str, set[frozenset[str]]] = defaultdict(set)
        for words in map(words_of, _sentences(filter(self.may_be_in, kept))):
            for word in words & self._by_word.keys():
                self._kept[word].add(words)
        values = (v for _, each in gone for v in _VALUE.findall(each) if not _CALENDAR.search(v))
        self._values = words_of(" ".join(values)) - self._kept.keys()

    def may_be_in(self, text: str) -> bool:
        lower = text.lower()
        return any(needle in lower for needle in self._needles)

    def cut_from(self, text: str) -> str:
        return cut_sentences(text, self.include) if self.may_be_in(text) else text

    def include(self, sentence: str) -> bool:
        words = words_of(sentence)
        if not words.isdisjoint(self._values):
            return True  # "214 it is"
        for word in words:
            for gone, statement in self._by_word.get(word, ()):
                if _repeats(sentence, words, statement, gone) and not self._is_kept(words, gone):
                    return True
        return False

    def _is_kept(self, words: frozenset[str], gone: frozenset[str]) -> bool:
        """ "Your colleague likes green tea" does not repeat "I like tea"."""
        shared = words & gone
        rivals = (each for each in self._kept.get(min(shared), ()) if shared <= each)
        return any(
            each <= words or words < gone or len(each & words) > len(shared) for each in rivals
        )


def _repeats(sentence: str, words: frozenset[str], statement: str, gone: frozenset[str]) -> bool:
    if is_question(statement):
        return words == gone and is_question(sentence)
    is_personal = lexicon.NAMES_THE_PERSON.search
    if len(gone) == 1 and not (is_personal(statement) and (is_personal(sentence) or words == gone)):
        return False  # "vegan" alone is too little to go by
    return gone <= words or (words <= gone and bool(is_personal(statement)))


def _sentences(texts: Iterable[str]) -> Iterator[str]:
    return (sentence for text in texts for sentence in SENTENCE.findall(text))
