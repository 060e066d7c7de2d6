"""Trains the first look at a message: its language, and whether it holds certain things.

uv run --group training python training/train_hints.py DATA
"""

import numpy as np
from options import options, thinned
from pairs import look_ups
from sklearn.linear_model import LogisticRegression
from tagged import Example, Variation, examples, letter_matrix, public_messages

from senter_proxy.language.tags import WISHES, Role
from senter_proxy.models.understanding import hints


def truths_of(row):
    asks = row.roles & {Role.LOOK_UP, Role.LIST_FACTS}
    of_health = any(topic in ("health", "diet") for _, topic, _ in row.segments)
    return row.language != "en", bool(row.roles & set(WISHES)), bool(asks), of_health


def main():
    given = options(__doc__, hints.WEIGHTS, reads_data=True)
    own = thinned([*examples(), *look_ups()[::3]], given.scale, least=600)
    checking = [row for row in own if row.is_for_checking]
    rows, variation = [row for row in own if not row.is_for_checking], Variation(examples())
    rows += [*map(variation.of, rows), *public_messages(given.data)]
    # A message may be no more than one piece of these.
    rows += [Example("", (piece,), row.language) for row in rows[::2] for piece in row.segments]
    features, fitted = letter_matrix([row.text for row in rows]), []
    for at, name in enumerate(hints.Hints._fields):
        model = LogisticRegression(
            C=10, class_weight="balanced", solver="liblinear", random_state=0
        )
        fitted.append(model.fit(features, [truths_of(row)[at] for row in rows]))
        truth = np.array([truths_of(row)[at] for row in checking])
        found = model.predict_proba(letter_matrix([row.text for row in checking]))[:, 1] > (
            hints.WORTH_TAGGING if at else 0.5
        )
        print(f"{name:8} found {found[truth].mean():.3f}, false {found[~truth].mean():.3f}")
    np.savez_compressed(
        given.out,
        weights=np.vstack([each.coef_ for each in fitted]).T.astype(np.float16),
        bias=np.hstack([each.intercept_ for each in fitted]).astype(np.float32),
    )


if __name__ == "__main__":
    main()
