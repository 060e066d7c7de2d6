"""Trains the adapters. It needs torch, and about an hour of one core for all.

uv run --group training --with torch python training/train_adapters.py DATA [NETWORK]...
"""

import argparse
import random
from pathlib import Path

import numpy as np
import torch
from adapting import Adapted
from judging import judge, turn
from options import data_folder, fraction, thinned
from pairs import look_ups, pairs
from tagged import ENCODER, Variation, examples, public_requests
from torch.nn import functional

from senter_proxy.language.tags import TOPICS, Role
from senter_proxy.models.hub import model_file
from senter_proxy.models.onnx_encoder import OnnxEncoder
from senter_proxy.models.understanding.recipes import ADAPTERS, RECIPES
from senter_proxy.models.understanding.tagging import REPLY_TOKENS, WINDOW
from senter_proxy.models.understanding.vocabulary import Vocabulary
from senter_proxy.models.understanding.workers import MARGIN_A_LOGIT, as_asked

ROLES = list(Role)
UNTAGGED = -100


def vocabulary_of(recipe):
    return Vocabulary(model_file(recipe.base, recipe.vocabulary))


def tagging_row(vocabulary, example):
    said = vocabulary.tokens(example.text)[:WINDOW]
    ids, second = vocabulary.pair(vocabulary.tokens(example.reply)[-REPLY_TOKENS:], said)
    by_letter = [
        (ROLES.index(role), TOPICS.index(topic) if topic else UNTAGGED)
        for role, topic, text in example.segments
        for _ in text
    ]
    tags = [(UNTAGGED, UNTAGGED)] * second + [by_letter[max(0, token.end - 1)] for token in said]
    return (ids, second), torch.tensor([*tags, (UNTAGGED, UNTAGGED)])


def tagging_loss(scores, targets):
    """A message of three words counts for nearly as much as a long one."""
    tags = torch.nn.utils.rnn.pad_sequence(targets, batch_first=True, padding_value=UNTAGGED)
    heads = scores.transpose(1, 2).split([len(ROLES), len(TOPICS)], 1)
    roles, topics = (
        functional.cross_entropy(head, tags[..., at], reduction="none", label_smoothing=0.02)
        for at, head in enumerate(heads)
    )
    counts = (tags[..., 0] != UNTAGGED).sum(1) + 3
    return ((roles + 0.7 * topics).sum(1) / counts).mean()


def train_tagger(recipe, main, sampled, epochs, frozen_layers=0):
    """Each epoch has all of `main`, and that many of each list in `sampled`."""
    vocabulary, chance = vocabulary_of(recipe), random.Random(0)
    variation = Variation(examples_to_learn())
    model = Adapted(recipe.base, len(ROLES) + len(TOPICS), frozen_layers)

    def epoch():
        more = (row for rows, n in sampled for row in chance.sample(rows, min(n, len(rows))))
        joined = (variation.joined() for _ in range(len(main) // 40))
        return [tagging_row(vocabulary, variation.of(each)) for each in (*main, *more, *joined)]

    model.fit(epoch, tagging_loss, epochs, 2e-3)
    return model


def examples_to_learn():
    return [each for each in examples() if not each.is_for_checking]


def tagger(given):
    english = thinned([e for e in examples_to_learn() if e.language == "en"], given.scale)
    public = (public_requests(given.data), len(english) // 7)
    asked = (look_ups(), len(english) // 25)
    return train_tagger(RECIPES["tagger"], english, [public, asked], epochs=5)


def multilingual(given):
    known = thinned(examples_to_learn(), given.scale)
    others = [each for each in known if each.language != "en"]
    english = ([each for each in known if each.language == "en"], len(others) * 2 // 3)
    return train_tagger(RECIPES["multilingual"], others, [english], epochs=5, frozen_layers=3)


def pairs_to_learn(scale):
    return thinned([each for each in pairs() if not each.is_for_checking], scale)


def reranker(given):
    known, chance, recipe = pairs_to_learn(given.scale), random.Random(0), RECIPES["tagger"]
    vocabulary, model = vocabulary_of(recipe), Adapted(recipe.base, 1)
    # It starts from what the published model has learned of relevance.
    published = model.fixed["classifier.weight"] @ model.fixed["pooler.dense.weight"]
    model.learned["head.weight"].data = published / published.norm() * 0.4

    def row(question, statement, fits):
        return vocabulary.pair(*map(vocabulary.tokens, (question, statement))), float(fits)

    def epoch():
        some = chance.sample(known, len(known) // 12)
        strays = [(each.question, chance.choice(known).statement, False) for each in some]
        return [row(*each) for each in (*known, *strays)]

    def loss(scores, targets):
        return functional.binary_cross_entropy_with_logits(scores[:, 0, 0], torch.tensor(targets))

    model.fit(epoch, loss, epochs=4, rate=1e-3)
    # Halfway back to the published model, which is better on long and formal sentences.
    for name, value in model.learned.items():
        value.data *= 0.5 if name.endswith(".up") else 1
    return model


def reader(given):
    """It knows where an answer lies. It learns here whether a terse, personal sentence has one."""
    recipe = RECIPES["reader"]
    vocabulary, model = vocabulary_of(recipe), Adapted(recipe.base, 2, frozen_layers=2)
    for part in ("weight", "bias"):
        model.learned[f"head.{part}"].data = model.fixed[f"qa_outputs.{part}"].clone()
    rows = []
    for each in pairs_to_learn(given.scale):
        ids, second = vocabulary.pair(
            *map(vocabulary.tokens, (as_asked(each.question), each.statement))
        )
        rows.append(((ids, second), (second, len(ids) - 1, float(each.fits))))

    def loss(scores, targets):
        found = (
            own[first:last].max(0).values - own[0]
            for own, (first, last, _) in zip(scores, targets, strict=True)
        )
        truths = torch.tensor([0.02 + 0.96 * answers for _, _, answers in targets])
        return functional.binary_cross_entropy_with_logits(
            torch.stack(list(found)).sum(1) / MARGIN_A_LOGIT, truths
        )

    model.fit(lambda: rows, loss, epochs=2, rate=3e-4)
    return model


def bridge(given):
    """No adapter: a rotation from the multilingual model's vectors to the encoder's."""
    recipe, encoder = RECIPES["multilingual"], OnnxEncoder(ENCODER)
    said = [text for e in examples() if e.language == "en" for _, _, text in e.segments]
    texts = sorted({text.strip() for text in said if 12 < len(text) < 120})
    texts = sorted(thinned(texts, 0.4 * given.scale), key=len)
    vocabulary, pooled = vocabulary_of(recipe), []
    model = Adapted(recipe.base, 384, frozen_layers=recipe.shape[0]).eval()
    for at in range(0, len(texts), 64):
        tokens = map(vocabulary.tokens, texts[at : at + 64])
        rows = [
            [*vocabulary.opening, *(t.id for t in each), *vocabulary.closing] for each in tokens
        ]
        states, present = model.states([(ids, len(ids)) for ids in rows])
        pooled.append((states * present[..., None]).sum(1) / present.sum(1, keepdim=True))
    theirs, ours = torch.cat(pooled), torch.tensor(np.array(list(map(encoder.embed, texts))))
    # A free linear map fits English better, but draws all other languages together.
    left, _, right = torch.linalg.svd(functional.normalize(theirs).T @ ours)
    model.learned["head.weight"] = (left @ right).T
    cosines = functional.cosine_similarity(theirs @ model.learned["head.weight"].T, ours)
    print(f"mean cosine with the encoder's vectors: {cosines.mean():.2f}")
    return model


def main():
    networks = (tagger, reranker, judge, turn, reader, multilingual, bridge)
    trainers = {each.__name__: each for each in networks}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=data_folder, help="as training/build_data.py writes it")
    parser.add_argument("networks", nargs="*", default=list(trainers))
    parser.add_argument("--out", type=Path, default=ADAPTERS, help="default: the shipped folder")
    parser.add_argument("--scale", type=fraction, default=1.0, help="share of the examples to use")
    given = parser.parse_args()
    if unknown := set(given.networks) - set(trainers):
        parser.error(f"no network is called {min(unknown)}; choose from {', '.join(trainers)}")
    if given.scale < 1 and given.out == ADAPTERS:
        parser.error("--scale needs --out, since a trial must not replace the shipped files")
    given.out.mkdir(exist_ok=True)
    for name in given.networks:
        trainers[name](given).save(given.out / f"{name}.npz")


if __name__ == "__main__":
    main()
