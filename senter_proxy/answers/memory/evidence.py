"""Choosing the one sentence to quote, if nothing said since puts it in doubt."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from senter_proxy.answers.memory import claims
from senter_proxy.language import lexicon
from senter_proxy.language.questions import DAY, NUMBER, PROPER, Asked
from senter_proxy.language.secrets import MASK
from senter_proxy.language.statements import CORRECTS, asks_to_forget, own_sentences
from senter_proxy.language.text import WORD, is_question, sentences, stems
from senter_proxy.notebook.content.items import Fact
from senter_proxy.notebook.content.wording import GONE

LONGEST_QUOTE = 355
RELATED = 0.1  # cosine
SHORT_MESSAGE = 160
NEXT_TURNS = 4
NEARBY = 8  # messages within which "make that Friday" may refer to what was said

_ENDS = re.compile(
    r"\b(left|quit|died|passed away|fired|retired|replaced|took over|sold|closed"
    r"|broke up|gone|(is|called) off)\b",
    re.I,
)
_RETRACTS = re.compile(
    r"\b(wrong|kidding|not true|second thoughts?|make (that|it)|scratch that"
    r"|never ?mind|instead|i meant|my mistake|typo"
    r"|cancell?ed|correction)\b"
    r"|^\W*(no|wait|sorry|actually|oops)\b\W+(\w+\W+)?(it|that|not|\w+\W*$)|\b(it|that)\b.*\b(moved|changed)\b",
    re.I,
)
_DENIED = re.compile(r"(?:\b(?:not|no longer|no more)|n['’]t) ((?:\w+ ?){1,3})", re.I)
_IS_NEW = re.compile(r"\b(now|new|relocated|started|joined|different|another)\b", re.I)
_OWN_SUBJECT = re.compile(
    r"(and |also,? )?((my|our) \w+|the (\w+ ){1,3}(is|are)\b|i (live|work as|am|have)\b)", re.I
)
_NEW_REQUEST = re.compile(r"(now )?(tell|write|explain|give|show|list|describe|draft|name)\b", re.I)
_REFERS = re.compile(r"\b(it|that|them|those|instead|actually|no)\b", re.I)
_FIGURES = [re.compile(kind, re.I) for kind in (DAY, NUMBER)]
_SPECIFICS = [*_FIGURES, re.compile(PROPER, re.I)]


@dataclass(frozen=True)
class Said:
    text: str
    time: float
    later: tuple[tuple[str, str], ...] = ()  # role and text of what followed in that conversation
    voice: str = "you said"
    about: str = ""  # for a decision, the question that it settled
    similarity: float = 0.0  # to the sentence that is about to be quoted
    message: str = ""  # for a sentence, the message that holds it
    source: str = ""  # the stored item, or the hash of a message that is not stored yet


def settle(asked: Asked, sources: Sequence[Said], outdated: Collection[str]) -> Said | None:
    """`sources` are whole messages, oldest first; `outdated`, facts that have been replaced."""
    statements = [each for source in sources for each in _statements(source)]
    answering = [each for each in statements if _answers(asked, each)]
    if not answering:
        return None
    *others, latest = answering

    def is_outdated(said: Said) -> bool:
        return any(old in said.text for old in outdated)

    stands_alone = CORRECTS.search(latest.text) or all(
        is_outdated(other) or _agree(asked, other.text, latest.text) for other in others
    )
    if is_outdated(latest) or not stands_alone or len(latest.text) > LONGEST_QUOTE:
        return None
    value = _value_of(asked, latest.text)
    for said in statements[statements.index(latest) :]:
        if said is not latest and _contradicts(asked, latest.text, value, said.text):
            return None
        if said.time > latest.time and _may_replace(asked, latest.text, said):
            return None
        mentions = said is latest or (asked.terms <= stems(said.text) and _is_brief(said.text))
        if mentions and _revised(asked, latest.text, value, said):
            return None
    return latest if not asked.period or latest.time in asked.period else None


def could_settle(asked: Asked, texts: Iterable[str]) -> bool:
    """Whether any sentence of them answers, whatever was said since."""
    return any(_answers(asked, each) for text in texts for each in _statements(Said(text, 0)))


def bearing_on(asked: Asked, facts: Iterable[Fact]) -> list[Fact]:
    """Those that could answer, or put an answer in doubt. `settle` would pass over the rest."""
    terms = asked.terms
    return [f for f in facts if 2 * len(terms & f.stems) >= len(terms) or f.once(_may_withdraw)]


def _may_withdraw(fact: Fact) -> bool:
    return bool(_ENDS.search(fact.text) or _DENIED.search(fact.text))


def _statements(source: Said) -> Iterator[Said]:
    said = [source.text] if source.about else own_sentences(source.text)
    for index, sentence in enumerate(said):
        rest = ("user", "\n".join(said[index + 1 : index + 3]))
        yield replace(source, text=sentence, message=source.text, later=(rest, *source.later))


def _answers(asked: Asked, said: Said) -> bool:
    if said.about:
        fits = asked.terms <= stems(f"{said.text} {said.about}")
    else:
        fits = _is_on_topic(asked, said.text) and claims.answers(asked, said.text, said.message)
    is_whole = MASK not in said.text and GONE not in said.text
    is_an_order = not said.about and (_NEW_REQUEST.match(said.text) or asks_to_forget(said.text))
    return fits and is_whole and not is_an_order and bool(_value_of(asked, said.text))


def _is_brief(sentence: str) -> bool:
    return len(stems(sentence)) <= 8


def _is_on_topic(asked: Asked, text: str) -> bool:
    return 2 * len(asked.terms & stems(text)) >= len(asked.terms)


def _value_of(asked: Asked, sentence: str) -> frozenset[str]:
    """The names and figures near the question's words, or failing those, the other words there."""
    near = claims.around(asked, sentence) or sentence
    specifics = " ".join(each[0] for kind in _SPECIFICS for each in kind.finditer(near))
    known = asked.terms | asked.optional
    return stems(specifics) - known or stems(near) - known or stems(sentence) - known


def _differs(source: str, other: str, kinds: Sequence[re.Pattern[str]] = _SPECIFICS) -> bool:
    """Whether the other text has a day, number or name where the source has a different one."""

    def values(kind: re.Pattern[str], text: str) -> set[str]:
        return {each[0].lower().strip(".,'‘“\"").removesuffix("s") for each in kind.finditer(text)}

    return any((ours := values(kind, source)) and values(kind, other) - ours for kind in kinds)


def _agree(asked: Asked, one: str, other: str) -> bool:
    def next_word(sentence: str) -> list[frozenset[str]]:
        words = [stems(word) for word in WORD.findall(sentence) if stems(word)]
        last = max((i for i, word in enumerate(words) if word & asked.terms), default=0)
        return words[last + 1 : last + 2]

    near_one, near_other = claims.around(asked, one), claims.around(asked, other)
    alike = next_word(one) and next_word(one) == next_word(other)
    return one == other or (bool(alike) and not _differs(near_one, near_other))


def _contradicts(asked: Asked, source: str, value: frozenset[str], later: str) -> bool:
    """For anything that the person said since, in any conversation."""
    is_brief = _is_brief(later)
    if is_brief and _withdraws(value, later):
        return True
    if later == source or not _is_on_topic(asked, later):
        return False
    near, lacking = later if is_brief else claims.around(asked, later), asked.terms - stems(later)
    if CORRECTS.search(near) or _ENDS.search(near):
        return not lacking or (is_brief and _differs(source, near))
    source_near = claims.around(asked, source)
    differs = _differs(source_near, near, _SPECIFICS if is_brief else _FIGURES)
    return not lacking and (
        differs or bool(claims.DENIES.search(claims.around(asked, later)) and is_brief)
    )


def _may_replace(asked: Asked, source: str, later: Said) -> bool:
    """ "I report to Ben now" shares no word with "My manager is Ana"."""
    changes = CORRECTS.search(later.text) or _IS_NEW.search(later.text)
    related = (
        later.similarity >= RELATED
        and lexicon.FIRST_PERSON_PRONOUN.search(later.text)
        and not _has_own_subject(asked, later.text)
    )
    return bool(
        changes and related and _is_brief(later.text) and _offers_another(asked, source, later.text)
    )


def _has_own_subject(asked: Asked, sentence: str) -> bool:
    return bool(_OWN_SUBJECT.match(sentence)) and not asked.terms & stems(sentence)


def _offers_another(asked: Asked, source: str, later: str) -> bool:
    """A different value of the answer's own kind."""
    return _differs(claims.around(asked, source) or source, later)


def _withdraws(value: frozenset[str], later: str) -> bool:
    """ "Tomas has left", or "not Monday"."""
    denied = " ".join(_DENIED.findall(later))
    return bool(value & stems(later if _ENDS.search(later) else denied))


def _is_an_afterthought(asked: Asked, sentence: str, message: str, distance: int) -> bool:
    """A short follow-up with no subject of its own, which may well be about the last one."""
    size = len(stems(sentence))
    short = len(message) <= SHORT_MESSAGE if distance else size <= 3
    loose = size <= 3 or _REFERS.search(sentence) or _IS_NEW.search(sentence)
    asks = is_question(sentence) or _NEW_REQUEST.match(sentence)
    return bool(short and loose) and not asks and not _has_own_subject(asked, sentence)


def _revised(asked: Asked, source: str, value: frozenset[str], mention: Said) -> bool:
    """A correction often names nothing, and an assistant or its tools can change things too."""
    for distance, (role, text) in enumerate(mention.later):
        for sentence in sentences(text[:4000]):
            size, corrects = len(stems(sentence)), CORRECTS.search(sentence)
            if role != "user":
                changes = role == "tool" or corrects or _ENDS.search(sentence)
                if changes and _is_on_topic(asked, sentence) and _differs(source, sentence):
                    return True
            elif size <= 8 and (corrects or _ENDS.search(sentence)) and value & stems(sentence):
                return True
            elif distance <= NEXT_TURNS and _is_an_afterthought(asked, sentence, text, distance):
                if _offers_another(asked, source, sentence) or _RETRACTS.search(sentence):
                    return True
            elif distance <= NEARBY and size <= 6:
                if _RETRACTS.search(sentence) or (corrects and _differs(source, sentence)):
                    return True
                if _REFERS.search(sentence) and _differs(source, sentence, _FIGURES):
                    return True
    return False
