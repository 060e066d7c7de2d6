"""Which facts go upstream with a request: the proxy's choice, beside the encoder's alone.

    uv run python benchmarks/facts.py

Each fact in cases/facts.jsonl applies to three requests, and is taken not to apply to the others.
"""

import asyncio

import numpy as np
from harness import HERE, rows, settings

from senter_proxy.handoff.memory.relevant_facts import NEAR_ENOUGH, relevant_facts
from senter_proxy.models.onnx_encoder import OnnxEncoder
from senter_proxy.models.vectors import packed
from senter_proxy.notebook.content.items import Fact


async def main():
    cases, encoder = rows(HERE / "cases/facts.jsonl"), OnnxEncoder(settings().policy.senter.encoder)
    requests = [request for case in cases for request in case["applies_to"]]
    applies = np.array([[request in case["applies_to"] for request in requests] for case in cases])
    asked, encoded = {request: encoder.embed(request) for request in requests}, []
    vectors = np.array([encoder.embed(case["fact"]) for case in cases])
    cosines = vectors @ np.array([asked[request] for request in requests]).T

    async def embed(request):
        encoded.append(request)
        return asked[request]

    for origin, least in NEAR_ENOUGH.items():
        sent = np.zeros_like(applies)
        encoded.clear()
        for row, column in np.ndindex(sent.shape):
            fact = Fact(1, cases[row]["fact"], "fact", origin, 0.0, False, packed(vectors[row]))
            sent[row, column] = bool(await relevant_facts([fact], requests[column], False, embed))
        print(f"{origin}: the encoder was asked for {len(encoded) / sent.size:.0%}")
        for name, chosen in (("the proxy", sent), ("the encoder alone", cosines >= least)):
            rightly, in_vain = chosen[applies].mean(), chosen[~applies].mean()
            print(f"  {name:18} sends it where it applies {rightly:.0%}, elsewhere {in_vain:.1%}")


if __name__ == "__main__":
    asyncio.run(main())
