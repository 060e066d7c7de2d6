"""What must not go upstream with a turn: secrets that it does not ask for, and withdrawn words."""

from collections.abc import Iterable
from dataclasses import replace

from senter_proxy.language import lexicon
from senter_proxy.language.tags import SECRET
from senter_proxy.language.text import stems
from senter_proxy.language.values import values_in
from senter_proxy.models.vectors import Vector
from senter_proxy.notebook.content.changes import cosines
from senter_proxy.notebook.content.items import Passage, Said
from senter_proxy.notebook.content.wording import SENTENCE, pattern_of

LEFT_OUT = "[…]"
NAMED = 0.6  # the share of a secret's other words that a request must hold
LOOKED_UP = 0.6  # cosine with a question that looks something up
TERSE = 3  # words


def is_secret(said: Said) -> bool:
    """Until the tagger has read it, any number may be one."""
    return said.topic == SECRET if said.topic else bool(said.once(_codes_in))


def is_asked_for(secret: Said, words: str, looked_up: Vector | None) -> bool:
    """`looked_up` is the vector of a question about what the person has said."""
    subject = {word for word in secret.stems if not _is_code(word)} - values_in(secret.text)
    named = stems(words[:2000])
    is_theirs = len(named) <= TERSE or lexicon.FIRST_PERSON.search(words[:2000])
    if is_theirs and len(subject & named) >= NAMED * max(1, len(subject)):
        return True
    is_narrower = looked_up is not None and bool(named) and named <= subject
    return is_narrower or cosines([secret], looked_up)[0] >= LOOKED_UP


def without(passage: Passage, hidden: Iterable[Said]) -> Passage:
    """Less each sentence that says one of these, or repeats a number from it."""
    text = passage.text
    words, values = stems(text), values_in(text)
    for said in hidden:
        codes = said.once(_codes_in)
        if said.stems <= words or codes & values:
            pattern = pattern_of(said.text)
            for found in reversed(list(SENTENCE.finditer(text))):
                if pattern.search(found[0]) or codes & values_in(found[0]):
                    text = text[: found.start()] + LEFT_OUT + text[found.end() :]
            text = pattern.sub(LEFT_OUT, text)
            words, values = stems(text), values_in(text)
    return replace(passage, text=text)


def _codes_in(said: Said) -> frozenset[str]:
    return frozenset(filter(_is_code, values_in(said.text)))


def _is_code(value: str) -> bool:
    return any(map(str.isdigit, value))
