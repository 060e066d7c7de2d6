"""Trains the second opinion on whether a statement lasts.

uv run --group training python training/train_lasting.py
"""

import numpy as np
from options import options, thinned
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from tagged import ENCODER, examples, letter_matrix

from senter_proxy.language.tags import OWN, Role
from senter_proxy.models.onnx_encoder import OnnxEncoder
from senter_proxy.models.understanding import lasting

# Whether text is pasted or supposed cannot be told without its context.
ROLES = (*OWN, Role.REQUEST, Role.LOOK_UP)
LONGEST = 200  # characters


def main():
    given, encoder = options(__doc__, lasting.WEIGHTS, scales=True), OnnxEncoder(ENCODER)
    english = thinned([each for each in examples() if each.language == "en"], given.scale)

    def labelled(checking):
        pieces = (s for each in english if each.is_for_checking == checking for s in each.segments)
        said = {text.strip(): role for role, _, text in pieces if role in ROLES}
        texts = [text for text in said if 0 < len(text) < LONGEST]
        features = sparse.hstack([letter_matrix(texts), np.array(list(map(encoder.embed, texts)))])
        return features.tocsr(), [said[text] in (Role.LASTING, Role.CHANGE) for text in texts]

    model = LogisticRegression(C=5, solver="liblinear", random_state=0).fit(*labelled(False))
    print(f"right on lines that it has not seen: {model.score(*labelled(True)):.3f}")
    np.savez_compressed(
        given.out, weights=model.coef_[0].astype(np.float16), bias=model.intercept_[0]
    )


if __name__ == "__main__":
    main()
