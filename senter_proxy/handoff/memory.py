"""What a turn gains from the owner's other conversations. It is bought on top, so it is capped."""

import re
from datetime import date

from senter_proxy.handoff import document
from senter_proxy.handoff.ledger import Note
from senter_proxy.handoff.need import REFERS_BACK
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.notebook.facts import current_facts
from senter_proxy.notebook.history import History
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.notebook.outcomes import decisions_seen
from senter_proxy.notebook.records import Fact, Origin, Passage
from senter_proxy.notebook.search import Query
from senter_proxy.notebook.sessions import Place
from senter_proxy.notebook.statements import own_sentences
from senter_proxy.phrasing import is_question, normalise, sentences, stems
from senter_proxy.turn import Json

# Cosines. A fact costs a dozen tokens, so it needs little; a moment on an unasked turn needs much.
FACT_APPLIES = {"taught": 0.15, "upstream": 0.2, "learned": 0.2}
ASKED_ABOUT = 0.25
SAME_SUBJECT = 0.45
MOST_FACTS = 8
LONGEST_QUESTION = 400

_OF_ONESELF = re.compile(r"\b(my|our|we)\b", re.I)
_FIRST_PERSON = re.compile(r"\b(my|our|mine|i|we|me)\b", re.I)
_ASKS_FOR_A_DETAIL = re.compile(
    r"\W*(\w+\W+){0,2}(whats?|whens?|wheres?|whos?|which|how (many|much|old|long|often)|name|did|do i|am i|is my)\b",
    re.I,
)
# Preferences about the answers themselves apply to every turn, whatever its subject.
_ABOUT_ANSWERS = re.compile(
    r"\b(answers?|repl(y|ies)|responses?|explanations?|units|spelling|call me)\b", re.I
)


def asks_about_the_past(words: str, has_tools: bool) -> bool:
    if REFERS_BACK.search(words[:2000]):
        return True
    if has_tools or len(words) > LONGEST_QUESTION:
        return False  # an agent's "what is in my cart?" is for its tools
    said = sentences(words)
    personal = _FIRST_PERSON.search(words)
    return bool(personal) and any(is_question(s) or _ASKS_FOR_A_DETAIL.match(s) for s in said)


async def recollect(
    notebook: Notebook,
    place: Place,
    history: History,
    words: str,
    *,
    asked: bool,
    has_tools: bool,
    already_sent: str,
    budget: int,
    counter: TokenCounter,
) -> Note:
    """`asked`: the turn is about the past. Unasked, only facts and close matches are worth it."""
    if place.owner_id is None or budget <= 0:
        return Note()
    query = await notebook.query(words, history.time)
    in_request = {normalise(message.words[:300]) for message in history.messages[-200:]}

    def is_new(text: str) -> bool:
        return text.strip()[:80] not in already_sent and normalise(text[:300]) not in in_request

    facts = await notebook.store.read(current_facts, place, query.vector)
    applying = [f for f in facts if not f.own and is_new(f.text) and _applies(f, words, has_tools)]
    best = sorted(applying, key=lambda fact: -fact.similarity)[:MOST_FACTS]
    lines = {"facts": [fact.text for fact in applying if fact in best]}
    found: list[Passage] = []
    if asked or not has_tools:
        decided = await notebook.store.read(decisions_seen, place)
        lines["decisions_summary"] = [
            f"{date.fromtimestamp(each.time)}: {each.result}"
            for each in decided
            if asked and not each.own and _overlap(words, f"{each.what} {each.result}") >= 0.3
        ][-3:]
        found = _relevant(await notebook.search(place, query), query, asked)

    def size(fields: Json) -> int:
        return counter.count(document.render(fields | {"question": "?"}))

    fields: Json = {}
    for name, texts in lines.items():
        for text in texts:
            if size(grown := document.merged(fields, {name: [text]})) <= budget:
                fields = grown
    # What this conversation said is in the request, unless the client has compacted it away.
    elsewhere = (p for p in found if is_new(p.text) and not _is_resent(p, place, history))
    if entries := document.fitting(elsewhere, budget - size(fields), counter.count):
        fields["relevant_moments"] = entries
    return Note(memory=fields, memory_tokens=size(fields) if fields else 0)


def _applies(fact: Fact, words: str, has_tools: bool) -> bool:
    if fact.kind == "preference" and _ABOUT_ANSWERS.search(fact.text):
        return True
    threshold = FACT_APPLIES.get(fact.origin, 0.2) + 0.1 * has_tools
    return fact.similarity >= threshold or _overlap(fact.text, words[:2000]) >= 0.3


def _relevant(found: list[Passage], query: Query, asked: bool) -> list[Passage]:
    spoken = [p for p in found if p.origin not in (Origin.TOOL, Origin.MATERIAL)]
    stated = [p for p in spoken[:20] if p.origin == Origin.PERSON and own_sentences(p.text)]
    if not asked and not _is_one_question(query.text):
        # Only what the person stated: an earlier request on the same subject tells nothing.
        return [p for p in stated if p.similarity >= SAME_SUBJECT and _OF_ONESELF.search(p.text)][
            :2
        ]
    if not asked:
        # "When is the cutover?" may be about the notes, or about the world.
        named = [p for p in stated if _overlap(query.text, " ".join(own_sentences(p.text))) >= 0.5]
        spoken = spoken if any(p.similarity >= ASKED_ABOUT for p in named) else []
    anchors = [
        p
        for p in spoken
        if p.similarity >= ASKED_ABOUT
        or _overlap(query.text, p.text) >= 0.5
        or (query.period and p.time in query.period)
    ]
    # A correction often names nothing ("make that Friday"), so a match brings what followed it.
    following = {(p.session_id, p.position + step) for p in anchors[:3] for step in range(1, 5)}
    related = [p for p in spoken if p in anchors or (p.session_id, p.position) in following]
    informative = [p for p in related if p.origin != Origin.PERSON or own_sentences(p.text)]
    if not any(p in anchors for p in informative):
        return []
    return sorted(informative, key=lambda p: -p.score * (1 if p.origin == Origin.PERSON else 0.6))


def _is_one_question(words: str) -> bool:
    return (
        len(words) <= LONGEST_QUESTION
        and len(sentences(words)) == 1
        and (is_question(words) or bool(_ASKS_FOR_A_DETAIL.match(words)))
    )


def _is_resent(passage: Passage, place: Place, history: History) -> bool:
    on_branch = place.on_branch(passage.session_id, passage.moment_id or 0)
    opening = passage.text.strip()[:40]
    return on_branch and any(opening in message.as_record for message in history.messages)


def _overlap(text: str, other: str) -> float:
    """The share of the first text's words that the second holds."""
    words = stems(text)
    return len(words & stems(other)) / len(words) if words else 0.0
