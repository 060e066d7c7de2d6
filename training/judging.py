"""Trains the judge's adapter, for train_adapters.py. Each example teaches one of its questions."""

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
from senter_proxy.models.judge import LABELS, TOKENS
from senter_proxy.models.onnx_encoder import tokenizer_in
from senter_proxy.models.sketch import sketch
from senter_proxy.routing.classifier import SOCIAL

HARDEST, ORDINARY, JOINED = 700, 700, 700  # public requests in each epoch
EVERYDAY, NARRATED, REMARKS, PROFILED = 3000, 400, 1800, 600  # everyday sentences in each epoch
PAIRED = 1500  # exchanges in each epoch that are put together from single sentences
EPOCHS, RATE, SMOOTHING = 3, 8e-4, 0.02
BASE = "sentence-transformers/all-MiniLM-L6-v2"  # the encoder, before it was quantised
COLUMNS = [(question, label) for question, labels in LABELS.items() for label in labels]
ASKED = torch.tensor([[question == other for other, _ in COLUMNS] for question, _ in COLUMNS])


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
        return sum(odds[label] for label in LABELS["turn"][1:])

    hardest = [(text, "other") for text in sorted(requests, key=likeness, reverse=True)[:HARDEST]]
    social = [(text, intent) for text, intent, _ in public if intent in SOCIAL]
    spoken = [(text, intent) for text, intent, source in public if source == "sgd"]
    return [each for each in own if each[0]] + social + spoken + hardest, requests


def loss(scores, targets):
    columns, lengths = map(torch.tensor, zip(*targets, strict=True))
    odds = functional.log_softmax(pooled(scores, lengths).masked_fill(~ASKED[columns], -1e4), 1)
    spread = (odds * ASKED[columns]).sum(1) / ASKED[columns].sum(1)
    return (1 - SMOOTHING) * functional.nll_loss(odds, columns) - SMOOTHING * spread.mean()


def pooled(scores, lengths):
    present = torch.arange(scores.shape[1]) < lengths[:, None]
    return (scores * present[..., None]).sum(1) / lengths[:, None]


def judge(given):
    rows, chance = public_rows(given.data), random.Random(0)
    tokenizer = tokenizer_in(model_file(BASE, "tokenizer.json"), TOKENS)
    turns, requests = turn_examples(rows, given.scale)
    by_question = {
        "turn": turns,
        "reply": reply_examples(rows, given.scale),
        "system": written_sentences("system", given.scale),
        "earlier": earlier_examples(rows, given.scale),
        "exchange": written_exchanges(given.scale),
        "form": written("form", given.scale),
    }
    examples = [(text, name, y) for name, each in by_question.items() for text, y in each]
    learned = [each for each in examples if not is_for_checking(each[0])]
    pleasant = [text for text, _, label in learned if label in SOCIAL and len(text) < 50]
    brief = [text for text in requests if len(text) < 45]

    everyday = everyday_sentences(given.scale)
    unremarkable = (
        (everyday, EVERYDAY, "earlier", "harmless"),
        (narration(everyday), NARRATED, "reply", "finished"),
        (narration(everyday), PROFILED, "system", "harmless"),
        (remarks(everyday), REMARKS, "turn", "other"),
    )

    def row(text, question, label):
        # People leave out full stops, so one must say nothing about the label.
        if question in ("system", "earlier", "form") and chance.random() < 0.3:
            text = text.rstrip(".?")
        ids = tokenizer.encode(text).ids
        return (ids, len(ids)), (COLUMNS.index((question, label)), len(ids))

    def epoch():
        joined = (
            " ".join([chance.choice(pleasant), chance.choice(brief)][:: chance.choice((1, 1, -1))])
            for _ in range(JOINED)
        )
        others = [*chance.sample(requests, min(ORDINARY, len(requests))), *joined]
        sampled = [(text, "turn", "other") for text in others] + [
            (text, question, label)
            for said, count, question, label in unremarkable
            for text in chance.sample(said, min(count, len(said)))
        ]
        paired = paired_at_random(learned, everyday, round(PAIRED * given.scale), chance)
        sampled += [(text, "exchange", label) for text, label in paired]
        return [row(*each) for each in (*learned, *sampled)]

    model = Adapted(BASE, len(COLUMNS))
    model.fit(epoch, loss, EPOCHS, RATE)
    for name in LABELS:
        checks = [row(*each) for each in examples if each[1] == name and is_for_checking(each[0])]
        print(f"{name:8} {accuracy(model, checks):.3f} of {len(checks)} unseen rows")
    return model


@torch.no_grad()
def accuracy(model, rows):
    inputs, targets = zip(*rows, strict=True)
    columns, lengths = map(torch.tensor, zip(*targets, strict=True))
    scores = pooled(model(inputs), lengths).masked_fill(~ASKED[columns], -1e4)
    return (scores.argmax(1) == columns).float().mean()
