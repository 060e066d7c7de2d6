"""What the memory's child processes do."""

import math
import os

import numpy as np

from senter_proxy.language.tags import Role, Tagged
from senter_proxy.models.understanding import tagging
from senter_proxy.models.understanding.network import Network, prepared
from senter_proxy.models.understanding.recipes import RECIPES
from senter_proxy.models.understanding.vocabulary import Vocabulary
from senter_proxy.models.vectors import Vector, unit

NICENESS = 5  # most of their work can wait, and the relay's cannot
QUESTION_TOKENS, STATEMENT_TOKENS, ANSWER_TOKENS = 48, 96, 20
MARGIN_A_LOGIT = 4  # of the reader's lead for its best answer over none


def as_asked(question: str) -> str:
    """In the form of the questions that the reader first learned from."""
    return f"{question[:1].upper()}{question[1:].rstrip(' ?.!')}?"


class _Worker:
    def __init__(self, name: str, source: str) -> None:
        os.nice(NICENESS)
        recipe, folder = RECIPES[name], prepared(name, source)
        self._networks = [Network(folder, each) for each in recipe.networks]
        self._vocabulary = Vocabulary(folder / recipe.vocabulary)

    def _paired(self, question: str, statement: str) -> tuple[list[int], int]:
        tokens = self._vocabulary.tokens
        return self._vocabulary.pair(
            tokens(question)[:QUESTION_TOKENS], tokens(statement)[:STATEMENT_TOKENS]
        )


class _Tagging(_Worker):
    def tag(self, text: str, reply: str) -> Tagged:
        """`reply` is what the message answers."""
        vocabulary, scores = self._vocabulary, list[Vector]()
        context = vocabulary.tokens(reply)[-tagging.REPLY_TOKENS :]
        windows = tagging.windows(vocabulary, text)
        for window in windows:
            last = scores[-1][-tagging.OPENING :].mean(0) if scores else None
            if last is not None and last[: len(Role)].argmax() == list(Role).index(Role.PASTED):
                scores.append(np.tile(last, (len(window), 1)))  # where it ends cannot be told
                continue
            opening = windows[0][: tagging.OPENING] if scores else []
            ids, second = vocabulary.pair(context, [*opening, *window])
            scores.append(self._networks[0].scores(ids, second)[second + len(opening) : -1])
        tokens = [token for window in windows for token in window]
        return tagging.parts_of(text, tokens, np.vstack(scores)) if tokens else Tagged(text, ())


class English(_Tagging):
    def rerank(self, question: str, statements: list[str]) -> list[float]:
        """For each, the odds that quoting it answers the question."""
        scores = (self._networks[1].scores(*self._paired(question, each)) for each in statements)
        return [1 / (1 + math.exp(-float(each[0, 0]))) for each in scores]


class Multilingual(_Tagging):
    def embed(self, text: str) -> Vector:
        """In the space of the English encoder, so that one index serves every language."""
        vocabulary = self._vocabulary
        tokens = vocabulary.tokens(text)[:STATEMENT_TOKENS]
        ids = [*vocabulary.opening, *(token.id for token in tokens), *vocabulary.closing]
        return unit(self._networks[1].scores(ids, len(ids)).mean(0))


class Reader(_Worker):
    def read(self, question: str, statement: str) -> tuple[str, float]:
        """The words that answer it, and the odds that any do."""
        ids, second = self._paired(as_asked(question), statement)
        scores, tokens = self._networks[0].scores(ids, second), self._vocabulary.tokens(statement)
        starts, ends = scores[second:-1].T
        lengths = np.arange(len(ends)) - np.arange(len(starts))[:, None]
        spans = np.where(
            (lengths >= 0) & (lengths < ANSWER_TOKENS), starts[:, None] + ends, -np.inf
        )
        first, last = np.unravel_index(spans.argmax(), spans.shape)
        words = statement[tokens[first].start : tokens[last].end]
        return words, 1 / (1 + math.exp(float(scores[0].sum() - spans.max()) / MARGIN_A_LOGIT))
