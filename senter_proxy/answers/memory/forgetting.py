""" "Forget that…". The answer says what went, or that nothing has."""

import re
from collections.abc import Callable, Iterable

from senter_proxy.answers.answer import Answer, Question
from senter_proxy.answers.memory.teaching import MORE_THAN_A_FACT, POLITELY, REMEMBERED
from senter_proxy.failure import Unavailable
from senter_proxy.language import lexicon
from senter_proxy.language.gist import is_pleasantry
from senter_proxy.language.secrets import masked
from senter_proxy.language.statements import asks_to_forget
from senter_proxy.language.text import edges, excerpt, sentences, stems
from senter_proxy.notebook.forgetting.asking import Meant, Naming, meant_by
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
LONGEST = 400  # characters of a request

_FORGET = re.compile(
    POLITELY
    + r"(?:forget|(?:delete|erase)(?= what i)|(?:delete|erase|remove|wipe)(?=.* from your ))"
    r"(?: (?P<how>that|about|what i (?:said|told you) about))?(?: (?P<fact>.+?))??"
    rf"(?P<whence> from your (?:memory|notes|notebook))?{lexicon.TRAILING_PLEASE}[ .!?]*",
    re.I,
)
_OF_THEIR_OWN = re.compile(r"(my|our|where i|i)\b", re.I)
# With a figure or a name in it, it may be a correction.
_A_REASON = re.compile(r", (I|i|it|we|because)\b[a-z'’ ]*$")
_OUR_QUOTE = re.compile(rf"(?:{REMEMBERED}|On \d+ \w+ \d{{4}} (?:you said|I noted): )“(.+)”\.?")


async def forget(question: Question) -> Answer | None:
    turn, notebook, history = question.turn, question.notebook, question.history
    asked = _request_in(turn.words)
    if asked and re.fullmatch(r"everything (you know )?about me", asked["fact"] or "", re.I):
        return Answer(EVERYTHING)
    if not asked or not (order := _order_for(asked, turn)):
        return None
    # Until the notebook has been read, "forget the tests" may only steer the work.
    is_plainly_ours = bool(
        order.naming is not Naming.SUBJECT or asked["whence"] or _OF_THEIR_OWN.match(order.forget)
    )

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
        meant = await notebook.store.read(meant_by, place, order.forget, order.naming)
    except Unavailable:
        return untold(FAILING) if notebook.problem or notebook.database else None
    foreseen = _answer_to(Done(meant), order)
    return Answer(foreseen.text, carry_out) if foreseen and meant.is_certain else foreseen


def is_asked_in(turn: Turn) -> bool:
    return turn.latest.role == "user" and _request_in(turn.words) is not None


def spared_by(words: str, waiting: Iterable[str]) -> Callable[[str], bool]:
    """Tells which notes may go upstream with a message: none that it asks to have forgotten.

    `waiting` are the subjects of earlier requests that have yet to be carried out.
    """
    asked = (_FORGET.fullmatch(each) for each in sentences(edges(words, LONGEST)))
    loosely = map(asks_to_forget, sentences(edges(words, LONGEST)))
    subjects = [*(re.split("[,;]", each["fact"] or "")[0] for each in asked if each), *loosely]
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
    if not stems(wording) or (not quoted and MORE_THAN_A_FACT.search(wording)):
        return None
    if how == "about" and stems(wording) & stems(previous):
        return None  # "Forget about Python", after some Python, steers the work
    if quoted or (how == "that" and lexicon.OPENS_A_STATEMENT.match(wording)):
        return Order(forget=wording, naming=Naming.STATEMENT)
    return Order(forget=wording, naming=Naming.SAID_ABOUT if "what" in how else Naming.SUBJECT)


def _answer_to(done: Done, order: Order) -> Answer | None:
    meant = done.meant or Meant()
    if not meant.fitting:  # asked for a second time, a statement must not be stored anew
        return Answer("", is_withdrawal=True) if order.naming is Naming.STATEMENT else None
    if not meant.is_certain:
        lines = [
            SEVERAL if len(meant.fitting) > 1 else PERHAPS,
            *(f"- {each}" for each in meant.fitting),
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
