"""Fits one calibrated classifier, in the form that senter_proxy/models/heads.py loads."""

import numpy as np
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from senter_proxy.models.heads import ANCHOR_SCALE, WORD_BUCKETS, nearness, word_features
from senter_proxy.routing.suspects import SENTENCE

INVERSE_REGULARISATION = 20
ANCHORS = 2000
KERNEL_WEIGHT = 1.5  # against the words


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


def sample_of(vectors):
    sample = np.random.default_rng(0).permutation(vectors)[:ANCHORS]
    return np.round(sample * ANCHOR_SCALE).clip(-127, 127).astype(np.int8)


def train(name, examples, embed=None, kernel=False, length=SENTENCE):
    """Fit one head. Its temperature is chosen on predictions for rows that it had not seen."""
    texts, names = zip(*dict.fromkeys((text[:length], y) for text, y in examples), strict=True)
    labels, truth = np.unique(names, return_inverse=True)
    vectors = np.array([embed(text) if embed else [] for text in texts])
    anchors, whitening = np.zeros((0, 0), np.int8), np.eye(vectors.shape[1])
    if kernel:
        # Nystroem's method: whitened nearness to a sample stands in for the whole kernel.
        anchors = sample_of(vectors)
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
