""" "Remember that…" and "Forget that…"."""

import asyncio
import re

from sqlalchemy import Connection

from senter_proxy.answers.answer import Answer, Question
from senter_proxy.language import lexicon, statements
from senter_proxy.language.gist import is_pleasantry
from senter_proxy.language.secrets import masked
from senter_proxy.language.statements import Statement
from senter_proxy.language.text import is_question, sentences, stems
from senter_proxy.notebook.content import forgetting
from senter_proxy.notebook.content.facts import facts_matching
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.writing.exchange import Exchange
from senter_proxy.turn import Turn

REMEMBERED = "I'll remember that: "
FORGOTTEN = "Forgotten. That is no longer in my notebook."
SEVERAL = "Nothing is forgotten yet, as several facts fit. Say “forget that” with one in full:"
EVERYTHING = "Nothing is forgotten yet. To erase the whole notebook, run `senter-proxy purge`."
WORK = 200  # characters of a reply from which "remember that…" may be a complaint about it

_POLITELY = rf"{lexicon.BEFORE_TEACHING}(?P<asks>{lexicon.CAN_YOU} (?:please )?)?"
_REMEMBER = re.compile(
    _POLITELY + r"(?:remember|(?:make a )?note|keep in mind|don['’]?t forget)"
    r"(?: this| for (?:later|next time|the future))?(?:[:,]? that|[:,])? (?P<fact>.+?)"
    rf"{lexicon.TRAILING_PLEASE}[ .!?]*",
    re.I,
)
_FORGET = re.compile(
    _POLITELY + r"(?:forget|(?:delete|erase)(?= what i))(?: (?P<how>that|about|what i (?:said"
    r"|told you) about))?(?: (?P<fact>.+?))??"
    rf"{lexicon.TRAILING_PLEASE}[ .!?]*",
    re.I,
)
# A second clause may be a request, and "you" makes it an instruction.
_MORE_THAN_A_FACT = re.compile(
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
    if not is_statement or _MORE_THAN_A_FACT.search(fact) or masked(fact) != fact:
        return None
    return statements.taught(fact, corrects=bool(statements.CORRECTS.search(words)))


async def remember(question: Question) -> Answer | None:
    statement = taught_in(question.turn.words)
    if statement is None or _may_want_rework(question.turn, statement):
        return None

    async def store() -> None:
        await question.notebook.written()
        facts = ((statement, "taught"),)
        exchange = Exchange(question.history, None, "remember", answered_locally=True, facts=facts)
        # A locked store must not hold the request for long.
        async with asyncio.timeout(question.settings.policy.senter.timeout_ms / 1000):
            await question.notebook.record(exchange)

    return Answer(f"{REMEMBERED}“{statement.text}”.", store)


def _may_want_rework(turn: Turn, statement: Statement) -> bool:
    """ "Remember that I'm vegan", after a recipe, wants another recipe. It is stored either way."""
    previous = turn.history[-1].words if turn.history else ""
    if could_have_written(previous):
        return False
    return len(previous) > WORK or not stems(previous).isdisjoint(stems(statement.text))


async def forget(question: Question) -> Answer | None:
    turn, notebook = question.turn, question.notebook
    said = [each for each in sentences(turn.words) if not is_pleasantry(each)]
    asked = _FORGET.fullmatch(" ".join(said[0].split())) if len(said) == 1 else None
    if asked and re.fullmatch(r"everything (you know )?about me", asked["fact"] or "", re.I):
        return Answer(EVERYTHING)
    if not asked or not await notebook.written():
        return None
    wording = asked["fact"] or _quoted_by_us(turn)
    if (asked["how"] or "").lower() == "about" and any(
        stems(wording) & stems(m.words) for m in turn.history[-1:]
    ):
        return None  # "Forget about Python", after some Python, steers the work
    place = await notebook.locate(question.history)
    if not stems(wording) or _MORE_THAN_A_FACT.search(wording) or place.owner_id is None:
        return None
    matching = await notebook.store.read(facts_matching, place, wording)
    if len(matching) > 1:
        return Answer("\n".join([SEVERAL, *(f"- {fact.text}" for fact in matching)]))
    # "Forget about the tests" steers the work. Only a whole statement reaches beyond the facts.
    if not matching and not (asked["how"] == "that" and await _was_said(question, place, wording)):
        return None

    def erase(db: Connection) -> None:
        assert place.owner_id is not None
        within = list(place.branch) if place.apart else None
        if matching:
            forgetting.forget_fact(db, place.owner_id, matching[0].id, within)
        else:
            forgetting.forget_text(db, place.owner_id, wording, within=within)

    return Answer(FORGOTTEN, lambda: notebook.erase(erase))


async def _was_said(question: Question, place: Place, wording: str) -> bool:
    if len(stems(wording)) < 2 or not lexicon.OPENS_A_STATEMENT.match(wording):
        return False
    found = await question.notebook.search(place, Query(wording, question.history.time))
    said = (
        s for passage in found if passage.origin == Origin.PERSON for s in sentences(passage.text)
    )
    return any(stems(wording) <= stems(sentence) for sentence in said)


def _quoted_by_us(turn: Turn) -> str:
    """What a bare "forget that" means, straight after we have repeated something."""
    previous = turn.history[-1].words if turn.history else ""
    quoted = re.fullmatch(rf"(?:{REMEMBERED}|On \d+ \w+ \d{{4}} you said: )“(.+)”\.?", previous)
    return quoted[1] if quoted else ""


def could_have_written(text: str) -> bool:
    return text == FORGOTTEN or text.startswith(f"{REMEMBERED}“")
