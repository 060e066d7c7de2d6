"""Whether a system prompt, or something said earlier, gives a message another meaning."""

import re
from collections.abc import Iterable, Sequence
from statistics import fmean

from senter_proxy.decision import OTHER
from senter_proxy.language.text import normalise
from senter_proxy.models.heads import load_heads
from senter_proxy.models.roster import Models
from senter_proxy.policy.patterns import any_found, any_whole
from senter_proxy.policy.rulebook import Context, Rulebook
from senter_proxy.routing.patterns import certain_intent
from senter_proxy.routing.suspects import (
    MOST_JUDGED,
    most_suspect,
    most_suspect_so_far,
    sentences_at_edges,
    suspicion,
)
from senter_proxy.turn import Message, Turn

# Probabilities. Wrongly forbidding costs one upstream call, so most of them are low.
BINDING = 0.25
BINDING_EARLIER = 0.2
BINDING_JUST_NOW = 0.1  # the person's previous message
# The more rules a prompt has, the surer it is that one of them looks a little binding.
BINDING_IN_A_LONG_PROMPT, SURELY_BINDING_IN_A_LONG_PROMPT = 0.8, 0.95
SUSPECT_IN_AN_AGENTS_PROMPT = 0.8  # by words alone, which must agree with the judge
MOSTLY_BINDING = 0.55  # the mean over a long prompt, by words alone
SURELY_BINDING = 0.85
SURELY_BINDING_EARLIER = 0.95
MAY_SURELY_BIND = 0.1  # by words alone; below it, a sentence need not be judged for that

BRIEF_RULE = 15  # words
SHORT_PROMPT = 20  # sentences
AGENTS_PROMPT = 100
SMALL_TALK = 30  # characters up to which an earlier sentence may be only a greeting
PROMPT_EDGE = 40_000

_BARE_VALUE = re.compile(r"[^\n]{0,40}[^.!?\s]|[{\[].*[}\]]", re.DOTALL)
_MARKUP = re.compile(r"[`<\[]|:$")
_ABOUT_REPLIES = re.compile(
    r"\b(repl|respon|answer|translat|speak|talk|writ|always|every|whatever)", re.I
)


async def instructions_bind(
    turn: Turn, rules: Rulebook, models: Models, surely: bool = False
) -> bool:
    in_chat = SURELY_BINDING_EARLIER if surely else BINDING_EARLIER
    if _teaches_by_example(turn.history) and not surely:
        return True
    # An agent sends the same prompt, and the same words of the person's, on every call of a turn.
    said = [message for message in turn.history if message.role == "user"]
    of_prompt = ("prompt", surely, hash((turn.instructions, turn.latest.client_notes)))
    of_chat = ("chat", surely, hash(tuple(message.words for message in said)))
    known = models.verdicts.under(rules)
    if (binds := known.get(of_prompt)) is None:
        binds = known[of_prompt] = await _prompt_binds(turn, surely, rules.context, models)
    if not binds and (binds := known.get(of_chat)) is None:
        binds = known[of_chat] = await _chat_binds(said, in_chat, rules, models)
    return bool(binds)


async def _prompt_binds(turn: Turn, surely: bool, rules: Context, models: Models) -> bool:
    head, threshold = load_heads().system_words, SURELY_BINDING if surely else BINDING
    prompt = sentences_at_edges(turn.instructions, PROMPT_EDGE)
    # The opening says what the assistant is. A prompt for some other purpose shows it there.
    strict = prompt if len(prompt) <= SHORT_PROMPT else prompt[:2]
    if await _any_binds(strict, "system", threshold, rules, models):
        return True
    body = prompt[len(strict) :]
    if body and fmean(suspicion(s, head, "binding") for s in body) > MOSTLY_BINDING:
        return True
    notes = sentences_at_edges(turn.latest.client_notes, PROMPT_EDGE)
    rest = [sentence for sentence in (*body, *notes) if not _describes_protocol(sentence)]
    doubtful = most_suspect(rest, head, "binding", MOST_JUDGED)
    if len(prompt) > AGENTS_PROMPT:
        least = SUSPECT_IN_AN_AGENTS_PROMPT
        doubtful = [each for each in doubtful if suspicion(each, head, "binding") >= least]
    doubtful += rest[-3:]
    threshold = SURELY_BINDING_IN_A_LONG_PROMPT if surely else BINDING_IN_A_LONG_PROMPT
    return await _any_binds(doubtful, "system", threshold, rules, models)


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
    said = await most_suspect_so_far(asked)
    doubtful = [
        sentence
        for sentence in said
        if len(sentence) > SMALL_TALK or certain_intent(normalise(sentence), rules) in (None, OTHER)
    ]
    if threshold >= SURELY_BINDING_EARLIER:
        named = rules.context.binding_instructions
        doubtful = [s for s in doubtful if said[s] >= MAY_SURELY_BIND or any_found(named, s)]
    elif asked:
        latest = [sentence for sentence in doubtful if sentence in asked[-1].words]
        if await _any_binds(latest, "earlier", BINDING_JUST_NOW, rules.context, models):
            return True
    return await _any_binds(doubtful, "earlier", threshold, rules.context, models)


async def _any_binds(
    said: Iterable[str], place: str, threshold: float, rules: Context, models: Models
) -> bool:
    """`place` is the judge's question: `system` or `earlier`."""
    for sentence in said:
        if any_whole(rules.harmless_instructions, normalise(sentence)):
            continue
        if any_found(rules.binding_instructions, sentence):
            return True
        if getattr(await models.judge(sentence), place)["binding"] >= threshold:
            return True
    return False
