"""From a network's odds for each token to the parts of a message. For child processes."""

import re
from collections import Counter
from itertools import groupby

import numpy as np

from senter_proxy.language import lexicon
from senter_proxy.language.tags import OTHER_TOPIC, TOPICS, WISHES, Part, Role, Tagged
from senter_proxy.language.text import SENTENCE_END
from senter_proxy.models.understanding.vocabulary import Token, Vocabulary
from senter_proxy.models.vectors import Vector

READ = 4000  # characters of a message
REPLY = 400  # characters at the end of the reply that it answers
REPLY_TOKENS = 32
WINDOW = 160  # tokens
OPENING = 24  # of them, which say what a long text is, and are read again with each window
# What a change of role costs, in the logarithm of the odds.
BETWEEN_SENTENCES, AT_A_MARK, BETWEEN_WORDS, IN_A_WORD = 0.0, 1.5, 3.0, 50.0
SHORT_SENTENCE, MOST_FIRM = 8, 5  # tokens, and how many times those costs a long one has
TOPIC_SHARE = 0.3

_ROLES = list(Role)
_LASTING = [_ROLES.index(role) for role in (Role.LASTING, Role.CHANGE)]
_CHANGES = 1 - np.eye(len(_ROLES))
_IS_PLAIN = np.array([role not in (*WISHES, Role.TO_FORGET) for role in _ROLES])
_PLAIN_CHANGES = _CHANGES * np.outer(_IS_PLAIN, _IS_PLAIN)
_MARK = re.compile(r"[,;:–—(),，、；：]|\s-")
_EDGES = " \t\r\n,;:–—，、；：-*•>#"


def windows(vocabulary: Vocabulary, text: str) -> list[list[Token]]:
    """They end with a sentence where they can."""
    tokens, found = vocabulary.tokens(text[:READ]), list[list[Token]]()
    starts = {each.end() for each in SENTENCE_END.finditer(text[:READ])}
    while tokens:
        room = WINDOW - OPENING * bool(found)
        breaks = (at for at in range(room, room // 3, -1) if tokens[at].start in starts)
        end = next(breaks, room) if len(tokens) > room else room
        found.append(tokens[:end])
        tokens = tokens[end:]
    return found


def parts_of(text: str, tokens: list[Token], scores: Vector) -> Tagged:
    roles, topics = (_odds(each) for each in np.split(scores, [len(_ROLES)], axis=1))
    ends = [each.end() for each in SENTENCE_END.finditer(text[:READ])]
    sentence = np.searchsorted(ends, [token.start for token in tokens], "right").tolist()
    costs = [
        BETWEEN_SENTENCES
        if sentence[at] != sentence[at - 1]
        else _cost(text, *tokens[at - 1 :][:2])
        for at in range(1, len(tokens))
    ]
    lengths = Counter(sentence)
    # Each token repeats its neighbours' evidence, so a long sentence is cut less readily.
    firmness = [min(MOST_FIRM, max(1, lengths[each] / SHORT_SENTENCE)) for each in sentence[1:]]
    chosen, parts = _likeliest(np.log(roles + 1e-6), costs, firmness), []
    joints = [each.start() for each in lexicon.SECOND_STATEMENT.finditer(text[:READ])]
    clauses = np.searchsorted(joints, [token.start for token in tokens], "right")
    clauses *= np.isin(chosen, _LASTING)  # each has a topic of its own
    keys = list(zip(chosen, sentence, clauses.tolist(), strict=True))
    for (role, number, _), run in groupby(range(len(tokens)), keys.__getitem__):
        places = list(run)
        start = tokens[places[0]].start
        said = text[start : tokens[places[-1]].end]
        if any(map(str.isalnum, said)):
            odds = dict(zip(_ROLES, roles[places].mean(0).tolist(), strict=True))
            start += len(said) - len(said.lstrip(_EDGES))
            parts.append(
                Part(start, said.strip(_EDGES), _ROLES[role], _topic(topics[places]), odds, number)
            )
    return Tagged(text, tuple(parts))


def _odds(scores: Vector) -> Vector:
    raised = np.exp(scores - scores.max(1, keepdims=True))
    odds: Vector = raised / raised.sum(1, keepdims=True)
    return odds


def _cost(text: str, before: Token, after: Token) -> float:
    is_spaced = before.end < after.start
    if _MARK.search(text[max(0, before.start - 1) : before.end]) and (
        is_spaced or not text[before.end - 1].isascii()
    ):
        return AT_A_MARK if before.start != after.start else IN_A_WORD
    is_unspaced_script = ord(text[after.end - 1]) > 0x2E7F and text[after.end - 1].isalpha()
    return BETWEEN_WORDS if is_spaced or is_unspaced_script else IN_A_WORD


def _likeliest(gains: Vector, costs: list[float], firmness: list[float]) -> list[int]:
    """Viterbi's algorithm: a role for each token, with few changes."""
    best, came_from = gains[0], []
    for gain, cost, firm in zip(gains[1:], costs, firmness, strict=True):
        reached = best[:, None] - cost * (_CHANGES + (firm - 1) * _PLAIN_CHANGES)
        came_from.append(reached.argmax(0))
        best = reached.max(0) + gain
    chosen = [int(best.argmax())]
    for step in reversed(came_from):
        chosen.append(int(step[chosen[-1]]))
    return chosen[::-1]


def _topic(odds: Vector) -> str:
    """ "I'm Jo, a coeliac who restores old boats" is about diet, though few of its words are."""
    shares, sure = odds.mean(0), (odds > 0.7).sum(0)
    held = zip(TOPICS, shares.tolist(), sure.tolist(), strict=True)
    return next((name for name, share, n in held if share >= TOPIC_SHARE or n >= 3), OTHER_TOPIC)
