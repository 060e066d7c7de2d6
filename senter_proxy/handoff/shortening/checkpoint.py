"""Where a history may be cut, and what the handoff must keep of the part before the cut."""

import re
from collections.abc import Callable, Sequence
from itertools import islice

from sqlalchemy import Connection

from senter_proxy.handoff import document
from senter_proxy.handoff.shortening import retelling
from senter_proxy.language import gist
from senter_proxy.language.asking import asking_sentences
from senter_proxy.language.secrets import masked
from senter_proxy.language.text import edges, is_foreign, sentences
from senter_proxy.models.heads import load_heads
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.notebook.content.cuts import Forgotten
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.outcomes import decisions_seen
from senter_proxy.notebook.content.sessions import Place, written_summary
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.search.in_request import passages_of
from senter_proxy.turn import Json, Message, once_per_message

DECISION_TOKENS = 2000
FACT_TOKENS, OTHER_FACT_TOKENS = 100, 100  # for what was taught or is in the profile, and the rest
SHORT_MESSAGE = 600  # characters; a longer one is a paste or a draft
SHORTEST_DRAFT = 120
PIECES_OF_WORK = 3
LIKELY_AN_INSTRUCTION = 0.5

_INSTRUCTS = re.compile(
    r"\b(from now on|going forward|from here on|throughout (this|our|the)|rest of (this|our)"
    r"|(in all|every|each|any) (of )?(your )?(repl|answer|response)"
    r"|(rules?|requirements?|constraints?):)"
    r"|^(please |and |also,? |but )*(always|never(?! (give up|been|seen|saw|heard|tried|thought))"
    r"|(do not|don['’]t) (ever )?(use|mention|include|add|change|suggest|write|call|touch|reveal)"
    r"|avoid|make sure|stick (to|with)|keep (it|all|every|your|the|answers|replies)(?! up)"
    r"|only (use|answer|reply)|(answer|reply|respond|write|speak) (only )?in|use|call me"
    r"|no \w+( \w+)?,? please|remember (to|that)|stop \w+ing|be (more |less )?(brief"
    r"|concise|formal)"
    r"|(do not|don['’]t) (give|tell|show) me|i(['’]d| would)? (like|want|need) you to)\b"
    r"|^(\w+ ){1,3}only\b|\b(all|every) \w+ (should|must)\b"
    r"|\b(you|answers?|replies|code|everything) "
    r"(must(?! (be|have|feel))|should (always|never|not))\b",
    re.I,
)
_MAY_INSTRUCT = re.compile(
    r"\b(repl(y|ies)|respon(d|ses?)|answers?|pretend|act as|you are (an?|my)|format|spelling|tone"
    r"|(when(ever)?|if|whatever|everything) i (say|send|type|write|ask|paste))\b",
    re.I,
)
_ASKS_TO_WRITE = re.compile(r"\b(write|draft|rewrite|revise|compose|update|edit|shorten)\b", re.I)
_ASKS_FOR_WORK = re.compile(
    r"\b(write|draft|rewrite|revise|edit|compose|create|make|generate|shorten|expand|translate"
    r"|update|change|add|fix|outline|plan)\b",
    re.I,
)


def last_exchange_start(messages: Sequence[Message]) -> int:
    """From the previous question on, nothing is ever cut: that covers an open tool loop too."""
    questions = (i for i in reversed(range(len(messages))) if messages[i].role == "user")
    return next(islice(questions, 1, None), 0)


def cut_point(messages: Sequence[Message], tail_tokens: int, counter: TokenCounter) -> int:
    """An assistant message to resume at, or 0.

    The handoff takes the user's turn before it, so roles still alternate, and tool results are
    never parted from their call.
    """
    latest = last_exchange_start(messages)
    kept = sum(map(counter.of_message, messages[latest:]))
    cut = 0
    for index in reversed(range(1, latest)):
        kept += counter.of_message(messages[index])
        if cut and kept > tail_tokens:
            break
        if messages[index].role == "assistant":
            cut = index
    return cut


def must_survive(messages: Sequence[Message], cut: int) -> list[int]:
    """Standing instructions, and the thing being worked on, among the messages before the cut."""
    asked = [index for index, message in enumerate(messages) if message.role == "user"]
    opening = next((i for i in asked if gist.is_substantial(messages[i].words)), cut)
    instructions = [index for index in asked if _gives_instruction(messages[index])]
    code = [i for i, m in enumerate(messages) if _holds_code(m)]
    pastes = [index for index in asked if len(messages[index].as_record) > SHORT_MESSAGE]
    drafts = [
        index + 1
        for index in asked[:-1]
        if _asks_for_work(messages[index]) and len(messages[index + 1].words) > SHORTEST_DRAFT
    ]
    # Later requests ("list three titles") have long answers too, so the last pieces of writing
    # are kept beside the last pieces of any work.
    written = [index for index in drafts if _asks_to_write(messages[index - 1])]
    work = [*code[-PIECES_OF_WORK:], *pastes[-1:], *drafts[-2:], *written[-2:]]
    return sorted({index for index in (opening, *instructions, *work) if index < cut})


@once_per_message
def _holds_code(message: Message) -> bool:
    return message.role != "tool" and "```" in message.as_record


@once_per_message
def _asks_for_work(message: Message) -> bool:
    asking = asking_sentences(message.words[:SHORT_MESSAGE])
    orders = (each for each in asking if not re.match(r"(?i)(how|what|why)\b", each))
    return any(map(_ASKS_FOR_WORK.search, orders))


@once_per_message
def _asks_to_write(message: Message) -> bool:
    return bool(_ASKS_TO_WRITE.search(message.words[:SHORT_MESSAGE]))


@once_per_message
def _gives_instruction(message: Message) -> bool:
    head, text = load_heads().earlier_words, edges(message.words, SHORT_MESSAGE)
    return is_foreign(text) or any(
        _INSTRUCTS.search(each)
        or (
            _MAY_INSTRUCT.search(each)
            and head.probabilities(each)["binding"] > LIKELY_AN_INSTRUCTION
        )
        for each in sentences(text)
    )


def frozen_fields(
    db: Connection | None, place: Place, history: History, cut: int, counter: TokenCounter
) -> Json:
    """The handoff for everything before the cut."""
    before = history.messages[:cut]
    # The kept tail is the most recent of all, so of what is cut only the last message is added:
    # the one that the tail answers.
    recent = [cut - 1] if len(before[-1].as_record) <= SHORT_MESSAGE else []
    lasting = [index for index in must_survive(history.messages, cut) if index not in recent]
    kept = {*recent, *lasting}
    opened = passages_of(db, place, history, cut, only=sorted(kept))
    first_pieces = {piece.message_index: piece for piece in reversed(opened)}

    forgotten = Forgotten.before_the_latest(db, place, history)

    def entries(indexes: Sequence[int], dated: bool) -> list[Json]:
        return [
            document.entry_for(first_pieces[index], dated) | named(history, forgotten, index)
            for index in indexes
            if index in first_pieces
        ]

    left = forgotten.messages()[:cut]
    rest = [message for index, message in enumerate(left) if index not in kept]
    facts = _facts_told(db, place, counter) if db is not None else []
    binding = retelling.constraints(rest, counter)
    facts = [*(each for each in binding if each.rstrip(".") not in facts), *facts]
    written = written_summary(db, place) if db is not None else ""
    summary = (
        retelling.what_is_left_out(cut),
        written,
        retelling.summary(rest, [written, *facts], counter),
    )
    decided = [e.result for e in decisions_seen(db, place) if e.own] if db is not None else []
    return {
        "task": masked(gist.task_of(left)),
        "session_summary": masked("\n".join(filter(None, summary))),
        "facts": facts,
        "decisions_summary": newest_within(decided, DECISION_TOKENS, counter),
        "recent_moments": entries(recent, False),
        "relevant_moments": entries(lasting, True),
    }


def _facts_told(db: Connection, place: Place, counter: TokenCounter) -> list[str]:
    """What lasts of this conversation, in order. Any of it may bind the rest."""
    own = {
        f"{fact.asked} {fact.text}" if fact.asked else fact.text: fact
        for fact in current_facts(db, place)
        if fact.own
    }
    first = [text for text, fact in own.items() if fact.origin != "learned" or fact.is_in_profile]
    rest = [text for text in own if text not in first]
    kept = newest_within(first, FACT_TOKENS, counter)
    kept += newest_within(rest, OTHER_FACT_TOKENS, counter)
    return [text for text in own if text in kept]


def named(history: History, forgotten: Forgotten, index: int) -> Json:
    """A message by its place, or what is left of it."""
    left = forgotten.left_of(index)
    return {"index": index} if left is None else {"text": f"{history.messages[index].role}: {left}"}


def storable(db: Connection | None, place: Place, history: History) -> Callable[[str], str]:
    """For text that a ledger will hold: without secrets, and without what was forgotten."""
    forgotten = Forgotten.before_the_latest(db, place, history)
    return lambda text: forgotten.cut_quotations(masked(text))


def newest_within(texts: Sequence[str], budget: int, counter: TokenCounter) -> list[str]:
    kept: list[str] = []
    for text in reversed(texts):
        budget -= counter.count(text) + document.PER_LINE
        if budget < 0:
            break
        kept.insert(0, text)
    return kept


def shrunk_to(fields: Json, budget: int, history: History, counter: TokenCounter) -> Json | None:
    """Within the budget, at the cost of whatever matters least. None if nothing would fit."""
    fields = dict(fields)

    def excess() -> int:
        return counter.count(document.render(fields, history.messages)) - budget

    if excess() > 0 and fields.get("session_summary"):  # its first line says what is left out
        fields["session_summary"] = fields["session_summary"].partition("\n")[0]
    for name in ("past_escalations", "decisions_summary"):
        if excess() > 0:
            fields.pop(name, None)
    for name in ("relevant_moments", "recent_moments"):
        while fields.get(name) and (over := excess()) > 0:
            kept = dict(enumerate(fields[name]))
            for place in sorted(kept, key=lambda each: -len(_text_of(kept[each], history))):
                if over > 0:
                    over -= counter.count(_text_of(kept.pop(place), history)) + document.PER_ENTRY
            fields[name] = list(kept.values())
    for name in ("session_summary", "facts"):
        if excess() > 0:
            fields.pop(name, None)
    return fields if excess() <= 0 else None


def _text_of(entry: Json, history: History) -> str:
    return document.text_of(entry, history.messages)
