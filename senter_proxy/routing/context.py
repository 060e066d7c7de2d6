"""Reading the conversation around a message: is anything pending, and do instructions bind it?"""

import asyncio
import heapq
import re
import time
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import lru_cache
from statistics import fmean

import numpy as np

from senter_proxy.decision import OTHER
from senter_proxy.language.text import edges, is_foreign, is_question, normalise, sentences
from senter_proxy.models.heads import Head, load_heads
from senter_proxy.models.roster import Models
from senter_proxy.policy.patterns import any_found, any_whole
from senter_proxy.policy.rulebook import Context, Rulebook
from senter_proxy.routing.patterns import certain_intent
from senter_proxy.turn import Message, Turn, once_per_message

# Probabilities. Wrongly forbidding costs one upstream call, so most of them are low.
WAITING = 0.3
WAITING_UNADDRESSED = 0.6
OPEN = 0.6
BINDING = 0.3
BINDING_EARLIER = 0.2
# The more rules a prompt has, the surer it is that one of them looks a little binding.
BINDING_IN_A_MEDIUM_PROMPT = 0.65
BINDING_IN_A_LONG_PROMPT = 0.95
MOSTLY_BINDING = 0.55  # the mean over a long prompt, by words alone
SURELY_BINDING = 0.85
SURELY_BINDING_EARLIER = 0.95
MAY_SURELY_BIND = 0.1  # by words alone; below it, a sentence need not be encoded for that

BRIEF_RULE = 15  # words
SHORT_PROMPT = 7  # sentences
MEDIUM_PROMPT = 20
MOST_ENCODED = 16  # sentences of one text or history, at about 4 ms each
SENTENCE = 240  # characters judged of each
SMALL_TALK = 30  # characters up to which an earlier sentence may be only a greeting
MESSAGE_EDGE = 1500  # characters read at each end of a chat message
PROMPT_EDGE = 40_000
TURN_S = 0.0003  # another request needs a dozen turns of the loop

_ADDRESSES_SOMEONE = re.compile(r"\b(i|we|me|you|your|let|please|confirm\w*|ready|next)\b", re.I)
_REPORTS_DONE = re.compile(r"(\w+, )?i(.ve| have) (\w+ly )?(\w+ed|set|sent|made) [\w ]+[.!]?", re.I)
_BARE_VALUE = re.compile(r"[^\n]{0,40}[^.!?\s]|[{\[].*[}\]]", re.DOTALL)
_MARKUP = re.compile(r"[`<\[]|:$")
_ABOUT_REPLIES = re.compile(
    r"\b(repl|respon|answer|translat|speak|talk|writ|always|every|whatever)", re.I
)


class Stance(Enum):
    FINISHED = "finished"
    OPEN = "open"  # "Anything else?"
    WAITING = "waiting"


async def stance_of(reply: str, rules: Context, models: Models) -> Stance:
    """What the assistant's previous reply expects of the person."""
    said = _sentences(reply, MESSAGE_EDGE * 2)
    questions = [sentence for sentence in said if is_question(sentence)]
    if reply.count("```") % 2 or len(questions) > MOST_ENCODED:
        return Stance.WAITING
    if said and is_foreign(" ".join(said[-3:])) and len(said[-1].split()) != 1:
        return Stance.WAITING  # the heads read English
    invitations = {each for each in said[-3:] if any_whole(rules.open_invitations, normalise(each))}
    if any(any_found(rules.proposals, each) for each in said if each not in invitations):
        return Stance.WAITING
    heads = load_heads()
    doubtful = _most_suspect(said, heads.reply_words, "waiting", 4)
    stance = Stance.FINISHED
    for sentence in dict.fromkeys([*said[-2:], *questions, *doubtful]):
        if sentence in invitations:
            stance = Stance.OPEN
            continue
        odds = await _judged(sentence, heads.reply, models)
        if odds["open"] >= OPEN:
            stance = Stance.OPEN
        elif is_question(sentence) or odds["waiting"] >= _waiting_threshold(sentence):
            return Stance.WAITING
    return stance


def _waiting_threshold(sentence: str) -> float:
    addresses = _ADDRESSES_SOMEONE.search(sentence) and not _REPORTS_DONE.fullmatch(sentence)
    return WAITING if addresses else WAITING_UNADDRESSED


async def instructions_bind(
    turn: Turn, rules: Rulebook, models: Models, surely: bool = False
) -> bool:
    """Whether the system prompt, or anything said earlier, gives this message another meaning."""
    in_prompt, in_chat = (
        (SURELY_BINDING, SURELY_BINDING_EARLIER) if surely else (BINDING, BINDING_EARLIER)
    )
    if _teaches_by_example(turn.history) and not surely:
        return True
    # An agent sends the same prompt, and the same words of the person's, on every call of a turn.
    said = [message for message in turn.history if message.role == "user"]
    of_prompt = ("prompt", surely, hash((turn.instructions, turn.latest.client_notes)))
    of_chat = ("chat", surely, hash(tuple(message.words for message in said)))
    known = models.verdicts.under(rules)
    if (binds := known.get(of_prompt)) is None:
        binds = known[of_prompt] = await _prompt_binds(turn, in_prompt, rules.context, models)
    if not binds and (binds := known.get(of_chat)) is None:
        binds = known[of_chat] = await _chat_binds(said, in_chat, rules, models)
    return bool(binds)


async def _prompt_binds(turn: Turn, threshold: float, rules: Context, models: Models) -> bool:
    heads = load_heads()
    prompt = _sentences(turn.instructions, PROMPT_EDGE)
    # The opening says what the assistant is. A prompt for some other purpose shows it there.
    strict = prompt if len(prompt) <= SHORT_PROMPT else prompt[:2]
    if await _any_binds(strict, heads.system, threshold, rules, models):
        return True
    if len(prompt) <= MEDIUM_PROMPT:
        threshold = max(threshold, BINDING_IN_A_MEDIUM_PROMPT)
        if await _any_binds(prompt[len(strict) :], heads.system, threshold, rules, models):
            return True
    body = prompt[len(strict) :]
    if (
        len(prompt) > MEDIUM_PROMPT
        and fmean(_suspicion(s, heads.system_words, "binding") for s in body) > MOSTLY_BINDING
    ):
        return True
    notes = _sentences(turn.latest.client_notes, PROMPT_EDGE)
    rest = [sentence for sentence in (*body, *notes) if not _describes_protocol(sentence)]
    doubtful = [*_most_suspect(rest, heads.system_words, "binding", MOST_ENCODED), *rest[-3:]]
    return await _any_binds(doubtful, heads.system, BINDING_IN_A_LONG_PROMPT, rules, models)


def _describes_protocol(sentence: str) -> bool:
    """Agents' prompts explain at length how messages reach them, in a translator's very words."""
    explains = len(sentence.split()) > BRIEF_RULE and not _ABOUT_REPLIES.search(sentence)
    return explains or bool(_MARKUP.search(sentence))


def _teaches_by_example(history: Sequence[Message]) -> bool:
    """Few-shot prompts instruct with no instruction: "cat", "chat"; "dog", "chien"; "hello"."""
    replies = [message.words for message in history if message.role == "assistant"]
    return len(replies) >= 2 and all(map(_BARE_VALUE.fullmatch, replies))


async def _chat_binds(
    asked: list[Message], threshold: float, rules: Rulebook, models: Models
) -> bool:
    said = await _suspects_among(asked)
    doubtful = [
        sentence
        for sentence in heapq.nlargest(MOST_ENCODED, said, key=said.__getitem__)
        if len(sentence) > SMALL_TALK or certain_intent(normalise(sentence), rules) in (None, OTHER)
    ]
    if threshold >= SURELY_BINDING_EARLIER:
        named = rules.context.binding_instructions
        doubtful = [s for s in doubtful if said[s] >= MAY_SURELY_BIND or any_found(named, s)]
    return await _any_binds(doubtful, load_heads().earlier, threshold, rules.context, models)


async def _suspects_among(asked: list[Message]) -> dict[str, float]:
    """In short turns on the loop. A thread that keeps calling numpy would starve it."""
    head, said, until = load_heads().earlier_words, {}, time.perf_counter() + TURN_S
    for message in asked:
        if not (known := _suspects_in(message)):
            found = {}
            for sentence in _sentences(message.words, MESSAGE_EDGE):
                found[sentence] = _suspicion(sentence, head, "binding")
                if time.perf_counter() > until:
                    await asyncio.sleep(0)
                    until = time.perf_counter() + TURN_S
            known.update(found)
        said.update(known)
    return said


@once_per_message
def _suspects_in(_: Message) -> dict[str, float]:
    return {}


async def _any_binds(
    said: Iterable[str], head: Head, threshold: float, rules: Context, models: Models
) -> bool:
    for sentence in said:
        if any_whole(rules.harmless_instructions, normalise(sentence)):
            continue
        if any_found(rules.binding_instructions, sentence):
            return True
        if (await _judged(sentence, head, models))["binding"] >= threshold:
            return True
    return False


async def _judged(sentence: str, head: Head, models: Models) -> dict[str, float]:
    return _probabilities(sentence, head, (await models.embed(sentence)).tobytes())


@lru_cache(maxsize=512)
def _probabilities(sentence: str, head: Head, vector: bytes) -> dict[str, float]:
    return head.probabilities(sentence, np.frombuffer(vector, np.float32))


def _sentences(text: str, edge: int) -> list[str]:
    return [sentence[:SENTENCE] for sentence in sentences(edges(text, edge))]


def _most_suspect(said: Iterable[str], head: Head, label: str, count: int) -> list[str]:
    return sorted(dict.fromkeys(said), key=lambda each: -_suspicion(each, head, label))[:count]


@lru_cache(maxsize=2048)
def _suspicion(sentence: str, head: Head, label: str) -> float:
    return head.probabilities(sentence)[label]
