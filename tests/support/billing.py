"""Long conversations, and a provider's bill for them that owes nothing to the proxy's own model."""

import json
import os
import random

from tests.support.proxy import dialogue

THINGS = "river meadow lantern harbour orchard pebble willow sparrow valley cottage ferry".split()  # noqa: SIM905


def filler(seed, sentences=3):
    pick = random.Random(seed).choice
    return " ".join(
        f"The {pick(THINGS)} by the {pick(THINGS)} looked like a {pick(THINGS)} at dusk."
        for _ in range(sentences)
    )


def long_history(turns, start=0):
    return dialogue(*(filler(n) for n in range(2 * start, 2 * (start + turns))))


class Billing:
    """By the character. A repeated prefix of about 1,024 tokens or more costs a tenth."""

    def __init__(self):
        self.total, self._prompts = 0.0, []

    def add(self, body):
        prompt = json.dumps(body.get("tools")) + "".join(m["content"] for m in body["messages"])
        shared = os.path.commonprefix
        cached = max((len(shared([prompt, each])) for each in self._prompts), default=0)
        cached = cached if cached >= 4096 else 0
        self.total += len(prompt) - 0.9 * cached
        self._prompts.append(prompt)
