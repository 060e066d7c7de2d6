"""Choosing, by words alone, the few sentences of a long text that the judge should read."""

from collections.abc import Iterable
from functools import lru_cache

from senter_proxy.language.text import edges, sentences
from senter_proxy.models.heads import Head

MOST_JUDGED = 16  # sentences of one text or history, at about 4 ms each
SENTENCE = 240  # characters judged of each
MESSAGE_EDGE = 1500  # characters read at each end of a chat message


def sentences_at_edges(text: str, edge: int) -> list[str]:
    return [sentence[:SENTENCE] for sentence in sentences(edges(text, edge))]


def most_suspect(said: Iterable[str], head: Head, label: str, count: int) -> list[str]:
    return sorted(dict.fromkeys(said), key=lambda each: -suspicion(each, head, label))[:count]


@lru_cache(maxsize=2048)
def suspicion(sentence: str, head: Head, label: str) -> float:
    return head.probabilities(sentence)[label]
