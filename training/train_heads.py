"""Train the heads in senter_proxy/models/heads.npz, and print their cross-validated quality.

    uv run --group training python training/train_heads.py DATA_FOLDER [--out FILE]

training/build_data.py writes DATA_FOLDER. The text files beside this script are model-written and
model-labelled. One head reads the sketch table that is in senter_proxy/models now.
"""

import numpy as np
from conversation import everyday_sentences
from fitting import sample_of, train
from options import options
from sentences import (
    earlier_examples,
    intent_examples,
    public_rows,
    reply_examples,
    written,
    written_sentences,
)
from tasks import task_examples

from senter_proxy.language.text import normalise
from senter_proxy.models.heads import PROBE, WEIGHTS
from senter_proxy.models.onnx_encoder import OnnxEncoder
from senter_proxy.models.sketch import sketch
from senter_proxy.policy.loading import over_defaults
from senter_proxy.routing.classifier import FIXED
from senter_proxy.routing.templates import FRAME

EVERYDAY = 5000  # sentences of conversation


def need_examples(scale):
    return [(text.replace("\\n", "\n"), label) for text, label in written("need", scale)]


def words_of_fixed_intents(rows, scale):
    examples = (*written("turn", scale), *intent_examples(rows, scale))
    said = (normalise(text).split() for text, intent in examples if intent in FIXED)
    return np.array(sorted({word for words in said for word in words}))


def by_words_alone(rows, scale):
    replies = [
        (text, "expects" if label in ("waiting", "detail", "prompt") else "other")
        for text, label in reply_examples(rows, scale)
    ]
    everyday = [(text, "harmless") for text in everyday_sentences(scale)[:EVERYDAY]]
    return (
        train("reply_words", replies)
        | train("system_words", written_sentences("system", scale))
        | train("earlier_words", earlier_examples(rows, scale) + everyday)
        | train("task", task_examples(rows, scale), length=FRAME)
    )


def main():
    given = options(__doc__, WEIGHTS, reads_data=True)
    scale, rows = given.scale, public_rows(given.data)
    embed = OnnxEncoder(over_defaults().senter.encoder).embed

    stored = {"probe": embed(PROBE)} | train("intent", intent_examples(rows, scale), embed)
    stored |= train("intent_sketch", intent_examples(rows, scale), sketch)
    stored |= by_words_alone(rows, scale)
    stored["fixed_words"] = words_of_fixed_intents(rows, scale)
    said = earlier_examples(rows, scale)
    stored["usual"] = sample_of(np.array([embed(text) for text, _ in said]))
    stored |= train("need", need_examples(scale), embed, kernel=True)
    np.savez_compressed(given.out, **stored)


if __name__ == "__main__":
    main()
