"""Whether a turn needs the history that a checkpoint leaves out."""

import re
from collections.abc import Sequence
from enum import IntEnum

from senter_proxy.phrasing import is_question, sentences, stems
from senter_proxy.turn import Message

EDGE = 1000  # characters read at each end of a long turn
MOSTLY = 0.5  # share of a turn that asks, from which asking is its point


class Need(IntEnum):
    NOTHING = 0
    GLANCE = 1  # an aside touches on something older
    SEARCH = 2
    EVERYTHING = 3


REFERS_BACK = re.compile(
    r"\b(?:(?:i|we|you)(?:['’]ve| have| had)? (?:\w+ )?(?:said|told|mentioned|discussed|decided"
    r"|agreed|suggested|recommended|wrote|gave|talked about|settled on)"
    r"|did (?:i|we|you) (?:say|tell|mention|discuss|decide|agree|suggest|talk)"
    r"|remind me (?:what|of|where|when|who|which|how)|(?:do|can) you (?:remember|recall)"
    r"|(?:previous|earlier|last|other) (?:conversation|chat|session|discussion)"
    r"|as (?:discussed|agreed|before)|go back to)\b",
    re.I,
)
_POINTS_BACK = re.compile(
    r"\b(earlier|previous(ly)?|above|original(ly)?|at the (start|beginning))\b", re.I
)
_ABOUT_ALL = re.compile(
    r"\b(recap|summar(y|i[sz]e)|list|review|compile|write up|put together)\b.{0,60}"
    r"\b(conversation|chat|discussion|everything|so far|all (of )?(the|that|this|we|my|our))\b"
    r"|\b(recap|first (message|question|thing i)|everything (i|we|you))\b",
    re.I,
)
_ABOUT_ATTACHMENT = re.compile(
    r"\b(image|picture|photo|screenshot|file|document|pdf|recording)s?\b", re.I
)
_POLITE_REQUEST = re.compile(
    r"\b(can|could|would|will) you\b|\bplease\b|\bi (need|want|would like)\b", re.I
)
_ASKS = re.compile(
    r"(?:(?:now|ok|okay|so|and|also|then|next|great|thanks|good)\W+)*"
    r"(?:what|when|where|who|which|why|how|let['’]?s|add|apply|build|calculate|change|check|combine"
    r"|compare|continue|convert|create|delete|describe|do|draft|edit|expand|explain|find|finish|fix"
    r"|generate|give|implement|include|list|make|merge|move|name|plan|print|put|redo|refactor|remove"
    r"|rename|repeat|replace|revert|revise|rewrite|run|send|set|shorten|show|suggest|summari[sz]e"
    r"|tell|test|translate|try|turn|update|use|write)\b(?!.*!$)",
    re.I,
)
_ABOUT_THE_LISTENER = re.compile(r"\b(you|your|ya|yours)\b", re.I)


def assess(words: str, left_out: Sequence[Message], in_view: Sequence[Message]) -> Need:
    text = words if len(words) <= 2 * EDGE else f"{words[:EDGE]}\n{words[-EDGE:]}"
    said = sentences(text)
    asking = [sentence for sentence in said if _asks(sentence)]
    asked = " ".join(asking)
    had_attachments = any(each.part for message in left_out for each in message.attachments)
    if _ABOUT_ALL.search(asked) or (had_attachments and _ABOUT_ATTACHMENT.search(text)):
        return Need.EVERYTHING
    is_the_point = len(asked) >= MOSTLY * sum(map(len, said))
    if REFERS_BACK.search(asked) or _POINTS_BACK.search(asked):
        return Need.SEARCH
    # A turn that only asks is safe when what it names is the subject of the last exchange.
    nearby = in_view[-2:] if is_the_point else in_view
    unexplained = stems(asked if is_the_point or not REFERS_BACK.search(text) else text)
    for known in [*(m.as_record for m in nearby), *(s for s in said if s not in asking)]:
        unexplained -= stems(known)
    if is_the_point and asking and len(stems(asked)) > 1 and unexplained:
        return Need.SEARCH if _mentioned(stems(asked), left_out) else Need.NOTHING
    return Need.GLANCE if _mentioned(unexplained, left_out) else Need.NOTHING


def _asks(sentence: str) -> bool:
    if _POLITE_REQUEST.search(sentence) or (REFERS_BACK.search(sentence) and is_question(sentence)):
        return True
    if _ABOUT_THE_LISTENER.search(sentence) and not REFERS_BACK.search(sentence):
        return False  # "How about you?" is answered from nobody's notes
    return is_question(sentence) or bool(_ASKS.match(sentence))


def _mentioned(words: frozenset[str], messages: Sequence[Message]) -> bool:
    return any(not words.isdisjoint(stems(message.as_record)) for message in messages)
