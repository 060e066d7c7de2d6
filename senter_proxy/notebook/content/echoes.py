"""Knowing the sentences that repeat a forgotten statement.

Words decide only within what that has reached: its own message, and the replies made from it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from senter_proxy.language import lexicon
from senter_proxy.language.text import is_question
from senter_proxy.language.values import values_in
from senter_proxy.notebook.content.wording import SENTENCE, cut_sentences, needles, words_of

_CLAUSES = re.compile(
    r",? (?:and|but|so) (?=(?:i|my|we|our)\b)|[,;] (?=(?:is|can|what|how)\b)", re.I
)


class Echoes:
    """Of forgotten statements. Whatever a statement that is kept accounts for is no echo."""

    def __init__(self, forgotten: Iterable[str], kept: Iterable[str]) -> None:
        said = list(_sentences(forgotten))
        self._by_word: dict[str, list[tuple[frozenset[str], str]]] = defaultdict(list)
        for clause in (each for sentence in said for each in _CLAUSES.split(sentence)):
            for word in (words := words_of(clause)):
                self._by_word[word].append((words, clause))
        self._values = set[str]().union(*map(values_in, said))
        numbers = (each for each in self._values if each.isdigit())
        self._needles = needles(self._by_word) | set(map(_needle, numbers))
        # People type a name in lower case, and a reply shows that it is one.
        self._may_be_names = {w for w, each in self._by_word.items() if _is_personal(each[0][1])}
        # What is kept may be a whole history, so it is read only as far as an answer needs.
        self._kept = _Kept(kept)

    def may_be_in(self, text: str) -> bool:
        lower = text.lower()
        return any(needle in lower for needle in self._needles)

    def cut_from(self, text: str) -> str:
        return cut_sentences(text, self.include) if self.may_be_in(text) else text

    def include(self, sentence: str) -> bool:
        if not self.may_be_in(sentence):
            return False
        words, values = words_of(sentence), values_in(sentence)
        names = filter(str.isalpha, values & self._may_be_names)
        if not all(map(self._kept.mentions, [*self._values & (words | values), *names])):
            return True  # "214 it is"
        return any(
            _repeats(sentence, words, statement, gone) and not self._is_kept(words, gone)
            for word in words
            for gone, statement in self._by_word.get(word, ())
        )

    def _is_kept(self, words: frozenset[str], gone: frozenset[str]) -> bool:
        """ "Your colleague likes green tea" does not repeat "I like tea"."""
        shared = words & gone
        rivals = self._kept.wordings_with(shared)
        return any(
            each <= words or words < gone or len(each & words) > len(shared) for each in rivals
        )


class _Kept:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = [(text, text.lower()) for text in texts]
        self._mentioned: dict[str, bool] = {}
        self._wordings: dict[frozenset[str], set[frozenset[str]]] = {}

    def mentions(self, term: str) -> bool:
        if term not in self._mentioned:
            found = self._that_may_hold([term])
            self._mentioned[term] = any(term in words_of(s) | values_in(s) for s in found)
        return self._mentioned[term]

    def wordings_with(self, words: frozenset[str]) -> set[frozenset[str]]:
        if words not in self._wordings:
            found = map(words_of, self._that_may_hold(words))
            self._wordings[words] = {each for each in found if words <= each}
        return self._wordings[words]

    def _that_may_hold(self, terms: Iterable[str]) -> Iterator[str]:
        sought = set(map(_needle, terms))
        texts = (text for text, lower in self._texts if all(map(lower.__contains__, sought)))
        return (each for each in _sentences(texts) if all(map(each.lower().__contains__, sought)))


def _needle(term: str) -> str:
    return term[-2:] if term.isdigit() else needles([term]).pop()


def _repeats(sentence: str, words: frozenset[str], statement: str, gone: frozenset[str]) -> bool:
    if is_question(statement):
        return words == gone and is_question(sentence)
    if len(gone) == 1:  # "vegan" alone is too little to go by
        return _is_personal(statement) and (_is_personal(sentence) or words == gone)
    return gone <= words or (words <= gone and _is_personal(statement))


def _is_personal(text: str) -> bool:
    return bool(lexicon.NAMES_THE_PERSON.search(text))


def _sentences(texts: Iterable[str]) -> Iterator[str]:
    return (sentence for text in texts for sentence in SENTENCE.findall(text))
