"""Trains the judge's two adapters, for train_adapters.py."""

import random
import zlib

import torch
from adapting import Adapted
from conversation import everyday_sentences, narration, remarks
from exchanges import paired_at_random, written_exchanges
from sentences import (
    earlier_examples,
    public_rows,
    public_turns,
    reply_examples,
    written,
    written_sentences,
)
from torch.nn import functional

from senter_proxy.language.text import normalise
from senter_proxy.models.heads import load_heads
from senter_proxy.models.hub import model_file
from senter_proxy.models.judge import LABELS, TOKENS, TURN_LABELS
from senter_proxy.models.onnx_encoder import tokenizer_in
from senter_proxy.models.sketch import sketch
from senter_proxy.routing.classifier import SOCIAL

HARDEST, ORDINARY, JOINED = 700, 700, 700  # public requests in each epoch
EVERYDAY, NARRATED, REMARKS, PROFILED = 3000, 400, 1800, 600  # everyday sentences in each epoch
EPOCHS, RATE, SMOOTHING = 3, 8e-4, 0.02
BASE = "sentence-transformers/all-MiniLM-L6-v2"  # the encoder, before it was quantised


def is_for_checking(text):
    return zlib.crc32(text.encode()) % 20 == 0


def turn_examples(rows, scale):
    """Those for every epoch, and the public requests, of which each epoch takes a sample."""
    own = [(normalise(words), label) for words, label in written("turn", scale)]
    own += [
        (normalise(words), intent if intent in SOCIAL else "other")
        for words, intent in written("intents", scale)
    ]
    public = list(public_turns(rows))
    # A public question about the time or date may be about another place or day.
    requests = [text for text, intent, _ in public if intent not in (*SOCIAL, "time", "date")]
    head = load_heads().intent_sketch

    def likeness(text):
        odds = head.probabilities(text, sketch(text))
        return sum(odds[label] for label in TURN_LABELS[1:])

    hardest = [(text, "other") for text in sorted(requests, key=likeness, reverse=True)[:HARDEST]]
    social = [(text, intent) for text, intent, _ in public if intent in SOCIAL]
    spoken = [(text, intent) for text, intent, source in public if source == "sgd"]
    return [each for each in own if each[0]] + social + spoken + hardest, requests


def judge(given):
    rows, chance = public_rows(given.data), random.Random(0)
    by_question = {
        "reply": reply_examples(rows, given.scale),
        "system": written_sentences("system", given.scale),
        "earlier": earlier_examples(rows, given.scale),
        "exchange": written_exchanges(given.scale),
        "form": written("form", given.scale),
    }
    everyday = everyday_sentences(given.scale)
    unremarkable = (
        (everyday, EVERYDAY, "earlier", "harmless"),
        (narration(everyday), NARRATED, "reply", "finished"),
        (narration(everyday), PROFILED, "system", "harmless"),
    )

    def sampled(learned):
        paired = paired_at_random(learned, everyday, given.scale, chance)
        return [(text, "exchange", label) for text, label in paired] + [
            (text, question, label)
            for said, count, question, label in unremarkable
            for text in chance.sample(said, min(count, len(said)))
        ]

    examples = [(text, name, y) for name, each in by_question.items() for text, y in each]
    return Questions(LABELS, chance).learned_from(examples, sampled)


def turn(given):
    chance, said = random.Random(0), remarks(everyday_sentences(given.scale))
    turns, requests = turn_examples(public_rows(given.data), given.scale)
    brief = [text for text in requests if len(text) < 45]

    def sampled(learned):
        pleasant = [text for text, _, label in learned if label in SOCIAL and len(text) < 50]
        others = [
            " ".join([chance.choice(pleasant), chance.choice(brief)][:: chance.choice((1, 1, -1))])
            for _ in range(JOINED)
        ]
        others += chance.sample(requests, min(ORDINARY, len(requests)))
        others += chance.sample(said, min(REMARKS, len(said)))
        return [(text, "turn", "other") for text in others]

    examples = [(text, "turn", label) for text, label in turns]
    return Questions({"turn": TURN_LABELS}, chance).learned_from(examples, sampled)


class Questions:
    """Those of one adapter. An example is a text, the question that it teaches, and its label."""

    def __init__(self, labels, chance):
        self._labels, self._chance = labels, chance
        self._columns = [(name, label) for name, each in labels.items() for label in each]
        names = [name for name, _ in self._columns]
        self._asked = torch.tensor([[name == other for other in names] for name in names])
        self._tokenizer = tokenizer_in(model_file(BASE, "tokenizer.json"), TOKENS)

    def learned_from(self, examples, sampled):
        """`sampled` adds fresh examples to each epoch."""
        learned = [each for each in examples if not is_for_checking(each[0])]
        model = Adapted(BASE, len(self._columns))
        model.fit(lambda: self._rows([*learned, *sampled(learned)]), self._loss, EPOCHS, RATE)
        for name in self._labels:
            checks = self._rows(e for e in examples if e[1] == name and is_for_checking(e[0]))
            print(f"{name:8} {self._accuracy(model, checks):.3f} of {len(checks)} unseen rows")
        return model

    def _rows(self, examples):
        return [self._row(*each) for each in examples]

    def _row(self, text, question, label):
        # People leave out full stops, so one must say nothing about the label.
        if question in ("system", "earlier", "form") and self._chance.random() < 0.3:
            text = text.rstrip(".?")
        ids = self._tokenizer.encode(text).ids
        return (ids, len(ids)), (self._columns.index((question, label)), len(ids))

    def _loss(self, scores, targets):
        columns, lengths = map(torch.tensor, zip(*targets, strict=True))
        asked = self._asked[columns]
        odds = functional.log_softmax(pooled(scores, lengths).masked_fill(~asked, -1e4), 1)
        spread = (odds * asked).sum(1) / asked.sum(1)
        return (1 - SMOOTHING) * functional.nll_loss(odds, columns) - SMOOTHING * spread.mean()

    @torch.no_grad()
    def _accuracy(self, model, rows):
        inputs, targets = zip(*rows, strict=True)
        columns, lengths = map(torch.tensor, zip(*targets, strict=True))
        scores = pooled(model(inputs), lengths).masked_fill(~self._asked[columns], -1e4)
        return (scores.argmax(1) == columns).float().mean()


def pooled(scores, lengths):
    present = torch.arange(scores.shape[1]) < lengths[:, None]
    return (scores * present[..., None]).sum(1) / lengths[:, None]
