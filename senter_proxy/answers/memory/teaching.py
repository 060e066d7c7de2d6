""" "Remember that…"."""

import re

from senter_proxy.answers.answer import Answer, Question
from senter_proxy.language import lexicon, statements
from senter_proxy.language.secrets import masked
from senter_proxy.language.statements import Statement
from senter_proxy.language.text import is_question, sentences, stems
from senter_proxy.notebook.orders import Order
from senter_proxy.turn import Turn

REMEMBERED = "I'll remember that: "
WORK = 200  # characters of a reply from which "remember that…" may be a complaint about it

POLITELY = rf"{lexicon.BEFORE_TEACHING}(?P<asks>{lexicon.CAN_YOU} (?:please )?)?"
_REMEMBER = re.compile(
    POLITELY + r"(?:remember|(?:make a )?note|keep in mind|don['’]?t forget)"
    r"(?: this| for (?:later|next time|the future))?(?:[:,]? that|[:,])? (?P<fact>.+?)"
    rf"{lexicon.TRAILING_PLEASE}[ .!?]*",
    re.I,
)
# A second clause may be a request, and "you" makes it an instruction.
MORE_THAN_A_FACT = re.compile(
    r"\byou(r|rs)?\b|[;?]| [-–—] |, (?:so|but|please|now|then)\b|\b(?:so|and|then)"
    r"(?: please| also)? "
    r"(?:tell|give|show|write|make|find|suggest|book|plan|add|fix|send|use|help|list|schedule|draft"
    r"|recommend|what|how|can|don['’]?t)\b|, (?:what|how|can|suggest|give|tell|write"
    r"|find|recommend)\b",
    re.I,
)


def taught_in(words: str) -> Statement | None:
    """The one fact that the whole message asks to have remembered."""
    asked = _REMEMBER.fullmatch(" ".join(words.split())) if len(words) <= 400 else None
    if not asked or len(sentences(words)) != 1 or (is_question(words) and not asked["asks"]):
        return None
    fact = asked["fact"]
    is_statement = lexicon.OPENS_A_STATEMENT.match(fact) and len(fact.split()) >= 2
    if not is_statement or MORE_THAN_A_FACT.search(fact) or masked(fact) != fact:
        return None
    return statements.taught(fact, corrects=bool(statements.CORRECTS.search(words)))


async def remember(question: Question) -> Answer | None:
    words = question.turn.words
    if (statement := taught_in(words)) is None:
        return None
    text = "" if _may_want_rework(question.turn, statement) else f"{REMEMBERED}“{statement.text}”."

    async def store() -> Answer:
        await question.notebook.orders.give(Order(remember=statement, said=words), question.history)
        return Answer(text)

    return Answer(text, store)


def _may_want_rework(turn: Turn, statement: Statement) -> bool:
    """ "Remember that I'm vegan", after a recipe, wants another recipe. It is stored either way."""
    previous = turn.history[-1].words if turn.history else ""
    if could_have_written(previous) or previous.startswith("Forgotten"):
        return False
    return len(previous) > WORK or not stems(previous).isdisjoint(stems(statement.text))


def could_have_written(text: str) -> bool:
    return text.startswith(f"{REMEMBERED}“")
