""" "Remember that…"."""

import re
from itertools import groupby

from senter_proxy.answers.answer import Answer, Question
from senter_proxy.language import lexicon, statements
from senter_proxy.language.gist import is_pleasantry
from senter_proxy.language.secrets import MASK, masked
from senter_proxy.language.statements import Statement
from senter_proxy.language.tags import OWN, Role, Tagged
from senter_proxy.language.text import is_question, sentences, stems
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.notebook.learning.reading import IS_WISH, off_the_record
from senter_proxy.notebook.orders import Order
from senter_proxy.turn import Turn

REMEMBERED = "I'll remember that: "
ONLY_HERE = " Memory is kept per conversation here, so other chats won't know it."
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


def taught_in(words: str, tagged: Tagged | None) -> list[Statement]:
    """What the message asks to have remembered."""
    if tagged and off_the_record(tagged):
        return []
    plain = _plainly_taught(words)
    if plain and not _asks_too(tagged):
        return [plain]
    if not (tagged and (plain or tagged.having(Role.REMEMBER, least=IS_WISH))):
        return []
    own = (
        list(parts) for is_own, parts in groupby(tagged.parts, lambda p: p.role in OWN) if is_own
    )
    texts = (tagged.spanning(parts).rstrip(".。!") for parts in own)
    return [
        statements.taught(text)
        for text in texts
        if MASK not in text and len(text) <= statements.LONGEST_FACT
    ]


def _plainly_taught(words: str) -> Statement | None:
    """The whole message is the command in its usual form, which needs no model."""
    asked = _REMEMBER.fullmatch(" ".join(words.split())) if len(words) <= 400 else None
    if not asked or len(sentences(words)) != 1 or (is_question(words) and not asked["asks"]):
        return None
    fact = asked["fact"]
    is_statement = lexicon.OPENS_A_STATEMENT.match(fact) and len(fact.split()) >= 2
    if not is_statement or MORE_THAN_A_FACT.search(fact) or masked(fact) != fact:
        return None
    return statements.taught(fact)


def _asks_too(tagged: Tagged | None) -> bool:
    """A request may follow the fact without any mark between them."""
    if not tagged or not (own := tagged.having(*OWN)):
        return False
    requests = tagged.having(Role.REQUEST, Role.LOOK_UP, least=IS_WISH)
    return any(each.start > own[0].start and not is_pleasantry(each.text) for each in requests)


def _is_all_taught(tagged: Tagged) -> bool:
    return all(is_pleasantry(part.text) for part in tagged.besides(Role.REMEMBER, *OWN))


async def remember(question: Question) -> Answer | None:
    words, tagged = question.turn.words, question.tagged
    if not (taught := taught_in(words, tagged)):
        return None
    if (await question.notebook.locate(question.history)).is_off_record:
        return None
    statement, is_plain = taught[0], _plainly_taught(words) and not _asks_too(tagged)
    is_all = is_plain or (tagged and len(taught) == 1 and _is_all_taught(tagged))
    # The upstream answers in the person's own language.
    is_ours = is_all and (is_plain or not hints_for(words).is_foreign)
    is_ours = is_ours and not _may_want_rework(question.turn, statement)
    limit = ONLY_HERE if question.history.apart else ""
    text = f"{REMEMBERED}“{statement.text}”.{limit}" if is_ours else ""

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
