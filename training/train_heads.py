"""Train the heads in senter_proxy/models/heads.npz, and print their cross-validated quality.

    uv run --group training python training/train_heads.py DATA_FOLDER

DATA_FOLDER holds routing-train.jsonl; docs/architecture.md credits its sources. The text files
beside this script are model-written and model-labelled.
"""

import argparse
import json
import random
import re
from pathlib import Path

import numpy as np
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from senter_proxy.language.text import is_question, normalise, sentences
from senter_proxy.models.heads import (
    ANCHOR_SCALE,
    PROBE,
    WEIGHTS,
    WORD_BUCKETS,
    nearness,
    word_features,
)
from senter_proxy.models.onnx_encoder import OnnxEncoder
from senter_proxy.models.sketch import sketch
from senter_proxy.policy.loading import over_defaults
from senter_proxy.routing.classifier import SHORT_TURN
from senter_proxy.routing.context import SENTENCE

HERE = Path(__file__).parent
INVERSE_REGULARISATION = 20
ORDINARY_REQUESTS = 1500
PLAIN_STATEMENTS = 400
ANCHORS = 2000
KERNEL_WEIGHT = 1.5  # against the words


def written(folder):
    return [
        (line, path.stem)
        for path in sorted((HERE / folder).glob("*.txt"))
        for line in path.read_text().splitlines()
        if not line.startswith("# ")
    ]


def intent_examples(rows):
    examples = written("intents")
    for row in rows:
        words, intent = row["messages"][-1]["content"], row["intent"]
        if intent == "closing":
            ends = re.search(r"(?i)\b(no|nope|not|nothing|all|it|bye|done)\b", words)
            intent = "goodbye" if ends else "thanks"
        if len(words) <= SHORT_TURN:
            examples.append((words, intent))
    return [(normalise(words), intent) for words, intent in examples if normalise(words)]


def reply_examples(rows):
    """A dialogue that the person then closed ended on a statement, or on "anything else?"."""
    # Word problems are full of statements that address nobody.
    narrated = [
        sentence
        for row in rows
        if row["source"] == "gsm8k"
        for sentence in sentences(row["messages"][-1]["content"])[:-1]
    ]
    examples = written("reply") + [(each, "finished") for each in narrated[:PLAIN_STATEMENTS]]
    for row in rows:
        if len(row["messages"]) < 2:
            continue
        said = sentences(row["messages"][-2]["content"])
        for sentence in said:
            invites = re.search(r"(?i)\b(else|more|further|other|help|assist\w*)\b", sentence)
            if row["intent"] == "closing" and not is_question(sentence):
                examples.append((sentence, "finished"))
            elif row["intent"] == "closing" and invites:
                examples.append((sentence, "open"))
            elif row["intent"] == "other" and is_question(sentence) and not invites:
                examples.append((sentence, "waiting"))
    return examples


def earlier_examples(rows):
    """Ordinary requests are harmless, except those that set a language, a voice or a role."""
    lasting = re.compile(r"(?i)\b(act as|pretend|you are|speak|talk|language|accent|voice|whisper)")
    ordinary = [
        sentence
        for row in rows
        for message in row["messages"]
        if message["role"] == "user" and not lasting.search(message["content"])
        for sentence in sentences(message["content"])[:2]
    ]
    sample = random.Random(0).sample(ordinary, ORDINARY_REQUESTS)
    return written("earlier") + [(sentence, "harmless") for sentence in sample]


def word_matrix(texts):
    matrix = sparse.lil_matrix((len(texts), WORD_BUCKETS))
    for row, text in enumerate(texts):
        features = word_features(text)
        matrix[row, features] = len(features) ** -0.5
    return matrix.tocsr()


def two_columns(scores):
    """scikit-learn gives a two-class model one score; softmax wants one for each class."""
    scores = scores.reshape(len(scores), -1)
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def calibration_error(probabilities, truth):
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    bins = np.minimum((confidence * 10).astype(int), 9)
    return sum(abs((confidence - right)[bins == each].sum()) for each in range(10)) / len(truth)


def train(name, examples, embed, kernel=False):
    """Fit one head. Its temperature is chosen on predictions for rows that it had not seen."""
    texts, names = zip(*dict.fromkeys((text[:SENTENCE], y) for text, y in examples), strict=True)
    labels, truth = np.unique(names, return_inverse=True)
    vectors = np.array([embed(text) if embed else [] for text in texts])
    anchors, whitening = np.zeros((0, 0), np.int8), np.eye(vectors.shape[1])
    if kernel:
        # Nystroem's method: whitened nearness to a sample stands in for the whole kernel.
        sample = np.random.default_rng(0).permutation(vectors)[:ANCHORS]
        anchors = np.round(sample * ANCHOR_SCALE).clip(-127, 127).astype(np.int8)
        sample = anchors / ANCHOR_SCALE
        values, axes = np.linalg.eigh(nearness(sample, anchors))
        whitening = KERNEL_WEIGHT * axes / np.sqrt(np.maximum(values, 0.01))
        vectors = nearness(vectors, anchors) @ whitening
    features = sparse.hstack([word_matrix(texts), vectors]).tocsr()
    model = LogisticRegression(C=INVERSE_REGULARISATION, max_iter=1000)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    unseen = two_columns(
        cross_val_predict(model, features, truth, cv=folds, method="decision_function")
    )

    def loss(scale):
        return -special.log_softmax(unseen * scale, axis=1)[np.arange(len(truth)), truth].mean()

    scale = optimize.minimize_scalar(loss, bounds=(0.2, 5)).x
    probabilities = special.softmax(unseen * scale, axis=1)
    accuracy = (probabilities.argmax(axis=1) == truth).mean()
    error = calibration_error(probabilities, truth)
    print(f"{name:14} {len(texts):6} rows  accuracy {accuracy:.3f}  calibration error {error:.4f}")

    model.fit(features, truth)
    weights = two_columns(model.coef_.T) * scale
    return {
        f"{name}.labels": labels,
        f"{name}.word": weights[:WORD_BUCKETS].astype(np.float16),
        f"{name}.anchors": anchors,
        f"{name}.vector": (whitening @ weights[WORD_BUCKETS:]).astype(np.float32),
        f"{name}.bias": two_columns(model.intercept_[None])[0] * scale,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    with (arguments.data / "routing-train.jsonl").open() as lines:
        rows = [json.loads(line) for line in lines]
    embed = OnnxEncoder(over_defaults().senter.encoder).embed

    stored = {"probe": embed(PROBE)} | train("intent", intent_examples(rows), embed)
    stored |= train("intent_sketch", intent_examples(rows), sketch)
    for name, examples in (
        ("reply", reply_examples(rows)),
        ("system", written("system")),
        ("earlier", earlier_examples(rows)),
    ):
        stored |= train(name, examples, embed, kernel=True) | train(f"{name}_words", examples, None)
    np.savez_compressed(arguments.out, **stored)


if __name__ == "__main__":
    main()
