""" "Forget that…". The answer says what went, or that nothing has."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from senter_proxy.answers.answer import Answer, Question
from senter_proxy.answers.memory.teaching import MORE_THAN_A_FACT, ONLY_HERE, POLITELY, REMEMBERED
from senter_proxy.failure import Unavailable
from senter_proxy.language import lexicon
from senter_proxy.language.gist import is_pleasantry
from senter_proxy.language.secrets import masked
from senter_proxy.language.tags import OWN, Role, Tagged
from senter_proxy.language.text import edges, excerpt, sentences, stems
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.forgetting.asking import Meant, Naming, meant_by
from senter_proxy.notebook.forgetting.meaning import Wanted, wanted_by
from senter_proxy.notebook.learning.reading import IS_WISH
from senter_proxy.notebook.orders import Done, Order
from senter_proxy.turn import Turn

FORGOTTEN, NOT_YET = "Forgotten", "Nothing is forgotten yet"
SEVERAL = f"{NOT_YET}, as several facts fit. Say “forget that” with one in full:"
PERHAPS = f"{NOT_YET}. If you mean this, say “forget that” with it in full:"
EVERYTHING = f"{NOT_YET}. To erase the whole notebook, run `senter-proxy purge`."
WAITING = (
    f"{NOT_YET}: my notebook is still writing down what you said earlier. Your request is stored, "
    "and will be carried out after that if it fits just one thing."
)
FAILING = f"{NOT_YET}: my notebook cannot be written at the moment. Please ask again later."
SET_ASIDE = (
    f"{NOT_YET}, as I am not sure what you mean. I have stopped using what follows. Say “forget "
    "that” with one in full to erase it, or tell me again to keep it:"
)
READ_WAIT_S = 2.0
LONGEST = 400  # characters of a request

_FORGET = re.compile(
    POLITELY
    + r"(?:forget|(?:delete|erase)(?= what i)|(?:delete|erase|remove|wipe)(?=.* from your ))"
    r"(?: (?P<how>that|about|what i (?:said|told you) about))?(?: (?P<fact>.+?))??"
    rf"(?P<whence> from your (?:memory|notes|notebook))?{lexicon.TRAILING_PLEASE}[ .!?]*",
    re.I,
)
_ALL_OF_IT = re.compile(r"\b(everything|all)( that)?( you\S* \w+)? (about|on) me\W*$", re.I)
_ALL_ABOUT = re.compile(r"\b(any|every)thing\b", re.I)
_A_CODE = re.compile(r"\w*\d{4}\w*")
_POINTING = stems("said say told tell mentioned wrote last message bit part thing")
_OF_THEIR_OWN = re.compile(r"(my|our|where i|i)\b", re.I)
# With a figure or a name in it, it may be a correction.
_A_REASON = re.compile(r", (I|i|it|we|because)\b[a-z'’ ]*$")
_OUR_QUOTE = re.compile(
    rf"(?:{REMEMBERED}|On \d+ \w+ \d{{4}} (?:you said|I noted): )“(.+)”\.?"
    rf"(?:{ONLY_HERE})?"
)


async def forget(question: Question) -> Answer | None:
    turn, tagged, asked = question.turn, question.tagged, _request_in(question.turn.words)
    is_meant = bool(tagged and tagged.forgetting(IS_WISH))
    # The usual form needs less of the tagger's word.
    if asked and tagged and tagged.parts and not is_meant:
        is_meant = tagged.parts[0].is_among(Role.FORGET, Role.TO_FORGET) >= 0.5
    if (is_meant or asked) and _ALL_OF_IT.search(turn.words):
        return Answer(EVERYTHING, is_owed=True)
    order = _order_for(asked, turn) if asked else None
    if order is None and tagged and is_meant:
        order = await _order_by_tags(question, tagged)
        asked = None
    if order is None:
        return None
    # Until the notebook has been read, "forget the tests" may only steer the work.
    is_plainly_ours = bool(
        asked is None
        or order.naming is not Naming.SUBJECT
        or asked["whence"]
        or _OF_THEIR_OWN.match(order.forget)
    )
    answer = await _answer(
        question, order, is_plainly_ours, by_meaning=is_meant and is_plainly_ours
    )
    if answer and tagged and asked is None and not _is_all_of(tagged):
        return _left_to_upstream(answer)
    return answer


async def _answer(
    question: Question, order: Order, is_plainly_ours: bool, by_meaning: bool
) -> Answer | None:
    notebook, history = question.notebook, question.history

    def untold(text: str) -> Answer | None:
        return Answer(text, is_withdrawal=True, is_owed=True) if is_plainly_ours else None

    async def carry_out() -> Answer | None:
        try:
            done = await notebook.orders.give(
                order.model_copy(update={"is_late": is_late}), history
            )
        except Unavailable:
            return untold(FAILING)
        return untold(WAITING) if done is None else _answer_to(done, order)

    if is_late := not await notebook.written(history.owner_key):
        return Answer(WAITING if is_plainly_ours else "", carry_out)
    try:
        place = await notebook.locate_surely(history)
        is_read = await notebook.understood(history, READ_WAIT_S)
        meant = await notebook.store.read(meant_by, place, order.forget, order.naming)
    except Unavailable:
        return untold(FAILING) if notebook.problem or notebook.database else None
    if is_late := not (is_read or meant.fitting) and is_plainly_ours:
        return Answer(WAITING, carry_out)
    is_open = not meant.is_certain and len(meant.fitting) < 2
    is_open |= bool(_ALL_ABOUT.search(question.turn.words))
    if by_meaning and is_open and (wanted := await _wanted(question, place, order)):
        order = order.model_copy(update={"wanted": wanted})
        return Answer(_said_of(wanted, wanted.is_certain), carry_out)
    foreseen = _answer_to(Done(meant), order)
    return Answer(foreseen.text, carry_out) if foreseen and meant.is_certain else foreseen


async def _wanted(question: Question, place: Place, order: Order) -> Wanted | None:
    notebook, said = question.notebook, (order.forget, question.turn.words)
    if place.owner_id is None:
        return None
    try:
        return await wanted_by(notebook.store, notebook.models, place, *said, question.history.time)
    except Unavailable:
        return None


def _is_all_of(tagged: Tagged) -> bool:
    """A reason may come with it, but no other request, and no new fact that needs an answer."""
    others = tagged.besides(Role.FORGET, Role.TO_FORGET, Role.WRONG, *OWN)
    return all(is_pleasantry(part.text) for part in others)


def _left_to_upstream(answer: Answer) -> Answer:
    """It is carried out all the same. Only a reply that admits that it was not stays ours."""

    async def silently() -> Answer | None:
        assert answer.effect
        done = await answer.effect()
        return done if done is None or done.is_owed else replace(done, text="")

    return replace(answer, text="", effect=silently) if answer.effect else answer


def is_asked_in(turn: Turn) -> bool:
    if turn.latest.role != "user" or len(turn.words) > LONGEST:
        return False
    return _request_in(turn.words) is not None or hints_for(turn.words).wish > 0.5


def spared_by(words: str, waiting: Iterable[str]) -> Callable[[str], bool]:
    """Tells which notes may go upstream with a message: none that it asks to have forgotten.

    `waiting` are the subjects of earlier requests that have yet to be carried out.
    """
    asked = (_FORGET.fullmatch(each) for each in sentences(edges(words, LONGEST)))
    subjects = [re.split("[,;]", each["fact"] or "")[0] for each in asked if each]
    named = list(map(stems, (*subjects, *waiting)))
    return lambda note: not any(2 * len(each & stems(note)) >= len(each) > 0 for each in named)


def could_have_written(text: str) -> bool:
    return text.startswith((f"{FORGOTTEN}: “", f"{FORGOTTEN}. That is no longer in my", NOT_YET))


def _request_in(words: str) -> re.Match[str] | None:
    if len(words) > LONGEST:
        return None
    said = [each for each in sentences(words) if not is_pleasantry(each)]
    return _FORGET.fullmatch(" ".join(said[0].split())) if len(said) == 1 else None


def _order_for(asked: re.Match[str], turn: Turn) -> Order | None:
    previous, how = turn.history[-1].words if turn.history else "", (asked["how"] or "").lower()
    # A bare "forget that" means what we have just repeated.
    quoted = None if asked["fact"] else _OUR_QUOTE.fullmatch(previous)
    wording = masked(quoted[1] if quoted else asked["fact"] or "")
    wording = wording if quoted or how == "that" else _A_REASON.sub("", wording)
    if not stems(wording) - _POINTING or (not quoted and MORE_THAN_A_FACT.search(wording)):
        return None
    if how == "about" and stems(wording) & stems(previous):
        return None  # "Forget about Python", after some Python, steers the work
    if quoted or (how == "that" and lexicon.OPENS_A_STATEMENT.match(wording)):
        return Order(forget=wording, naming=Naming.STATEMENT)
    return Order(forget=wording, naming=Naming.SAID_ABOUT if "what" in how else Naming.SUBJECT)


async def _order_by_tags(question: Question, tagged: Tagged) -> Order | None:
    """One that names nothing means what we have just quoted, or else what they have just said."""
    named = [each for each in tagged.having(Role.TO_FORGET) if stems(each.text) - _POINTING]
    if named:
        return Order(forget=named[0].text.rstrip(".!?。"))
    *_, said, reply = ("", "", *(message.words for message in question.turn.history[-2:]))
    if quoted := _OUR_QUOTE.fullmatch(reply):
        return Order(forget=quoted[1], naming=Naming.STATEMENT)
    if not 0 < len(said) <= LONGEST or question.turn.history[-2].role != "user":
        return None
    try:
        before = await question.notebook.models.tag(masked(said))
    except Unavailable:
        return None
    # "Forget that", after a request or some passing detail, only steers the work.
    own = before.spanning(before.having(Role.LASTING, Role.CHANGE))
    return Order(forget=own.rstrip(".!。"), naming=Naming.STATEMENT) if own else None


def _said_of(wanted: Wanted, is_erased: bool) -> str:
    if is_erased:
        return f"{FORGOTTEN}: “{excerpt(wanted.statements[0][0], LONGEST)}”."
    return "\n".join([SET_ASIDE, *(_listed(text) for text, _ in wanted.statements)])


def _listed(text: str) -> str:
    """The client sends our answer upstream with its next request."""
    return f"- {_A_CODE.sub('…', text)}"


def _answer_to(done: Done, order: Order) -> Answer | None:
    if order.wanted:
        text = _said_of(order.wanted, bool(done.removed))
        return Answer(text, is_withdrawal=True, is_owed=not done.removed)
    meant = done.meant or Meant()
    if not meant.fitting:  # asked for a second time, a statement must not be stored anew
        return Answer("", is_withdrawal=True) if order.naming is Naming.STATEMENT else None
    if not meant.is_certain:
        lines = [
            SEVERAL if len(meant.fitting) > 1 else PERHAPS,
            *map(_listed, meant.fitting),
        ]
        return Answer(
            "\n".join(lines), sources=tuple(meant.fitting.values()), is_owed=SEVERAL in lines
        )
    (text,) = meant.fitting
    kinds = [each["kind"] for each in done.removed]
    counts = {
        "earlier version": kinds.count("fact") - 1,
        "passage": kinds.count("message") + kinds.count("summary"),
        "decision": kinds.count("decision"),
    }
    more = [f"{count} {name}{'s' * (count > 1)}" for name, count in counts.items() if count > 0]
    also = f" I erased {' and '.join(more)} with it." if more else ""
    return Answer(f"{FORGOTTEN}: “{excerpt(text, LONGEST)}”.{also}", is_withdrawal=True)
