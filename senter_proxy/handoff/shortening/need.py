"""Whether a turn needs the history that a checkpoint leaves out."""

import re
from collections.abc import Sequence
from enum import IntEnum

from senter_proxy.language import lexicon
from senter_proxy.language.text import edges, is_foreign, is_question, sentences, stems
from senter_proxy.turn import Message, once_per_message

EDGE = 1000  # characters read at each end of a long turn
MOSTLY = 0.7  # share of a turn that asks, from which asking is its point


class Need(IntEnum):
    NOTHING = 0
    GLANCE = 1  # an aside touches on something older
    SEARCH = 2
    EVERYTHING = 3


REFERS_BACK = re.compile(
    r"""\b(?:
        (?:i|we|you)(?:['’]ve|\ have|\ had)?\ (?:\w+\ )?
            (?:said|told|mentioned|discussed|decided|agreed|suggested|recommended|proposed|pitched
            |listed|wrote|gave|talked\ about|settled\ on)
      | did\ (?:i|we|you)\ (?:say|tell|mention|discuss|decide|agree|suggest|recommend|talk)
      | remind\ me\ (?:what|of|where|when|who|which|how) | (?:do|can)\ you\ (?:remember|recall)
      | (?:previous|earlier|last|other)\ (?:conversation|chat|session|discussion)
      | as\ (?:discussed|agreed|before)
    )\b""",
    re.I | re.VERBOSE,
)
_POINTS_BACK = re.compile(
    r"\b(earlier|previous(ly)?|above|original(ly)?|at the (start|beginning)|go back to"
    r"|(the|your) (first|second|third|other) (?!day|time|side|step|week|night)\w+"
    r"|which of (your|the))\b",
    re.I,
)
_ABOUT_ALL = re.compile(
    r"\b(recap|summar(y|i[sz]e)|list|review|compile|write up|put together)\b.{0,60}"
    r"\b(conversation|chat|discussion|so far|all (of )?(the|that|this|we|my|our))\b"
    r"|\b(recap|first (message|question|thing i)|everything)\b",
    re.I,
)
_ABOUT_ATTACHMENT = re.compile(
    r"\b(image|picture|photo|screenshot|file|document|pdf|recording)s?\b", re.I
)
_COMMANDS = """add apply build calculate change check combine compare continue convert create cut
delete describe draft edit expand explain find finish fix generate give implement include list make
map merge move name plan print put redo refactor remind remove rename repeat replace revert revise
rewrite run send set shorten show suggest summari[sz]e tell test translate turn update use write"""
_ASKS = re.compile(
    rf"{lexicon.BEFORE_A_FOLLOW_UP}"
    rf"(?:what|when|where|who|which|why|how|{'|'.join(_COMMANDS.split())})\b(?!.*!$)",
    re.I,
)
# Any verb can give an order: "Email the caterer.", "Let's take the second."
_ORDERS = re.compile(
    r"(let['’]?s (go with|use|take|pick|book)|(?!(love|loved|and|but|all|in|on|at|for"
    r"|with|keep|enjoy|from|to)\b)"
    r"[a-z]+(?<!ing)(?<!ed)(?<![^s]s) (the|my|our))\b[^!]*$",
    re.I,
)
_ABOUT_THE_LISTENER = re.compile(r"\b(you|your|ya|yours|y['’]all)\b", re.I)
_ABOUT_WHAT_WAS_JUST_SAID = re.compile(r"\b(it|its|that|this|they|them|their|those|these)\b", re.I)
_RHETORICAL = re.compile(
    r"\bhuh\?|^\W*(what|how)(['’]s| is| has)( been)? (up|new|it|everything|life)\b", re.I
)


def assess(words: str, left_out: Sequence[Message], in_view: Sequence[Message]) -> Need:
    text = edges(words, EDGE)
    said = sentences(text)
    asking = asking_sentences(text)
    asked = " ".join(asking)
    had_attachments = any(each.part for message in left_out for each in message.attachments)
    if is_foreign(text):
        return Need.EVERYTHING  # none of what follows can read it
    if _ABOUT_ALL.search(asked) or (had_attachments and _ABOUT_ATTACHMENT.search(text)):
        return Need.EVERYTHING
    if REFERS_BACK.search(asked) or _POINTS_BACK.search(asked):
        return Need.SEARCH

    # A request is safe only when all that it names is the subject of the last exchange.
    unexplained = stems(asked)
    for known in [*(m.as_record for m in in_view[-2:]), *(s for s in said if s not in asking)]:
        unexplained -= stems(known)
    is_the_point = len(asked) >= MOSTLY * sum(map(len, said))
    is_work = lexicon.FIRST_PERSON_OR_US.search(asked) or not all(map(is_question, asking))
    follows_on = _ABOUT_WHAT_WAS_JUST_SAID.search(asked) and len(stems(asked)) < 3
    if unexplained and (is_the_point or is_work) and not follows_on:
        # Its words may not be the history's own: "food" for "catering".
        names_something = len(stems(asked)) > 1 and is_the_point
        return (
            Need.SEARCH if names_something or _mentioned(stems(asked), left_out) else Need.NOTHING
        )
    touched = stems(text) if REFERS_BACK.search(text) else unexplained
    return Need.GLANCE if _mentioned(touched, left_out) else Need.NOTHING


def asking_sentences(text: str) -> list[str]:
    return list(filter(_asks, sentences(text)))


def _asks(sentence: str) -> bool:
    if lexicon.ASKS_POLITELY.search(sentence):
        return True
    if _RHETORICAL.search(sentence):
        return False
    looks_back = REFERS_BACK.search(sentence) or _POINTS_BACK.search(sentence)
    is_about_us = looks_back or lexicon.FIRST_PERSON_POSSESSIVE.search(sentence)
    if _ABOUT_THE_LISTENER.search(sentence) and not is_about_us:
        return False  # "How about you?" is answered from nobody's notes
    return is_question(sentence) or bool(_ASKS.match(sentence) or _ORDERS.match(sentence))


def _mentioned(words: frozenset[str], messages: Sequence[Message]) -> bool:
    wanted = [f" {word} " for word in words]
    return any(word in _vocabulary(message) for word in wanted for message in messages)


@once_per_message
def _vocabulary(message: Message) -> str:
    """As text, which takes a tenth of a set's memory."""
    return f" {' '.join(stems(message.as_record))} "
