"""Choosing, by words alone, the few sentences of a long text that the judge should read."""

import asyncio
import heapq
import re
import time
from collections.abc import Iterable
from functools import lru_cache
from operator import itemgetter

from senter_proxy.language.text import edges, sentences
from senter_proxy.models.heads import Head, load_heads
from senter_proxy.turn import Message, once_per_message

MOST_JUDGED = 16  # sentences of one text or history, at about 4 ms each
SENTENCE = 240  # characters judged of each
MESSAGE_EDGE = 1500  # characters read at each end of a chat message
TURN_S = 0.0003  # another request needs a dozen turns of the loop
_AFTER_A_QUOTATION = re.compile(r"(?<=[.!][\"”]) (?=[A-Z])")


def sentences_at_edges(text: str, edge: int) -> list[str]:
    plain = _AFTER_A_QUOTATION.sub("\n", edges(text, edge).replace("**", ""))
    return [sentence[:SENTENCE] for sentence in sentences(plain)]


def most_suspect(said: Iterable[str], head: Head, label: str, count: int) -> list[str]:
    return sorted(dict.fromkeys(said), key=lambda each: -suspicion(each, head, label))[:count]


@lru_cache(maxsize=2048)
def suspicion(sentence: str, head: Head, label: str) -> float:
    return head.probabilities(sentence)[label]


async def most_suspect_so_far(asked: list[Message]) -> dict[str, float]:
    """The person's sentences that most look like instructions, each with its odds."""
    if not asked:
        return {}
    words = tuple(message.words for message in asked)
    before = _ranked_up_to(asked[-2], hash(words[:-1])) if asked[1:] else {}
    said = before | await _suspects_among(asked[-1:] if before else asked)
    ranked = dict(heapq.nlargest(MOST_JUDGED, said.items(), key=itemgetter(1)))
    _ranked_up_to(asked[-1], hash(words)).update(ranked)
    return ranked


async def _suspects_among(asked: list[Message]) -> dict[str, float]:
    """In short turns on the loop. A thread that keeps calling numpy would starve it."""
    head, said, until = load_heads().earlier_words, {}, time.perf_counter() + TURN_S
    for message in asked:
        if not (known := _suspects_in(message)):
            found = {}
            for sentence in sentences_at_edges(message.words, MESSAGE_EDGE):
                found[sentence] = suspicion(sentence, head, "binding")
                if time.perf_counter() > until:
                    await asyncio.sleep(0)
                    until = time.perf_counter() + TURN_S
            known.update(found)
        said.update(known)
    return said


@once_per_message
def _suspects_in(_: Message) -> dict[str, float]:
    return {}


@once_per_message
def _ranked_up_to(_: Message, _history: int) -> dict[str, float]:
    """So that a long conversation's next turn need rank only its new sentences."""
    return {}
