"""Which facts go upstream with a request: chosen by the sketch, beside the encoder.

    uv run python benchmarks/facts.py

Each fact in cases/facts.jsonl applies to three requests, and is taken not to apply to the others.
"""

import numpy as np
from harness import HERE, rows, settings

from senter_proxy.handoff.relevant_facts import NEAR_ENOUGH, relevant_facts
from senter_proxy.models.onnx_encoder import OnnxEncoder
from senter_proxy.models.vectors import packed
from senter_proxy.notebook.records import Fact


def main():
    cases, embed = (
        rows(HERE / "cases/facts.jsonl"),
        OnnxEncoder(settings().policy.senter.encoder).embed,
    )
    requests = [request for case in cases for request in case["applies_to"]]
    applies = np.array([[request in case["applies_to"] for request in requests] for case in cases])
    vectors = np.array([embed(case["fact"]) for case in cases])
    cosines = vectors @ np.array([embed(request) for request in requests]).T
    for origin in NEAR_ENOUGH:
        facts = [
            Fact(1, case["fact"], "fact", origin, 0.0, False, packed(vector))
            for case, vector in zip(cases, vectors, strict=True)
        ]
        sent = np.array(
            [[bool(relevant_facts([fact], each, False)) for each in requests] for fact in facts]
        )
        in_vain = sent[~applies].mean()
        by_encoder = cosines > np.quantile(cosines[~applies], 1 - in_vain)
        print(
            f"{origin:9} sent where it applies {sent[applies].mean():.0%}, elsewhere {in_vain:.1%};"
            f" the encoder's cosine, at that same share elsewhere, {by_encoder[applies].mean():.0%}"
        )


if __name__ == "__main__":
    main()
