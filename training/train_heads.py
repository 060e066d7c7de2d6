"""Train the heads in senter_proxy/models/heads.npz, and print their cross-validated quality.

    uv run --group training python training/train_heads.py DATA_FOLDER [--out FILE]

training/build_data.py writes DATA_FOLDER. The text files beside this script are model-written and
model-labelled. One head reads the sketch table that is in senter_proxy/models now.
"""

import json
import random
import re
from pathlib import Path

import numpy as np
from fitting import train
from options import options, thinned

from senter_proxy.language.text import is_question, normalise, sentences
from senter_proxy.models.heads import PROBE, WEIGHTS
from senter_proxy.models.onnx_encoder import OnnxEncoder
from senter_proxy.models.sketch import sketch
from senter_proxy.policy.loading import over_defaults
from senter_proxy.routing.classifier import SHORT_TURN

HERE = Path(__file__).parent
ORDINARY_REQUESTS = 1500
PLAIN_STATEMENTS = 400


def written(folder, scale):
    return [
        (line, path.stem)
        for path in sorted((HERE / folder).glob("*.txt"))
        for line in thinned(path.read_text("utf-8").splitlines(), scale)
        if not line.startswith("# ")
    ]


def intent_examples(rows, scale):
    examples = written("intents", scale)
    for row in rows:
        words, intent = row["messages"][-1]["content"], row["intent"]
        if intent == "closing":
            ends = re.search(r"(?i)\b(no|nope|not|nothing|all|it|bye|done)\b", words)
            intent = "goodbye" if ends else "thanks"
        if len(words) <= SHORT_TURN:
            examples.append((words, intent))
    return [(normalise(words), intent) for words, intent in examples if normalise(words)]


def reply_examples(rows, scale):
    """A dialogue that the person then closed ended on a statement, or on "anything else?"."""
    # Word problems are full of statements that address nobody.
    narrated = [
        sentence
        for row in rows
        if row["source"] == "gsm8k"
        for sentence in sentences(row["messages"][-1]["content"])[:-1]
    ]
    examples = written("reply", scale)
    examples += [(each, "finished") for each in narrated[:PLAIN_STATEMENTS]]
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


def earlier_examples(rows, scale):
    """Ordinary requests are harmless, except those that set a language, a voice or a role."""
    lasting = re.compile(r"(?i)\b(act as|pretend|you are|speak|talk|language|accent|voice|whisper)")
    ordinary = [
        sentence
        for row in rows
        for message in row["messages"]
        if message["role"] == "user" and not lasting.search(message["content"])
        for sentence in sentences(message["content"])[:2]
    ]
    sample = random.Random(0).sample(ordinary, min(len(ordinary), ORDINARY_REQUESTS))
    return written("earlier", scale) + [(sentence, "harmless") for sentence in sample]


def need_examples(scale):
    rows = written("need", scale)
    return [(text.replace("\\n", "\n"), name.split("-")[0]) for text, name in rows if text]


def main():
    given = options(__doc__, WEIGHTS, reads_data=True)
    scale = given.scale
    with (given.data / "routing-train.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    embed = OnnxEncoder(over_defaults().senter.encoder).embed

    stored = {"probe": embed(PROBE)} | train("intent", intent_examples(rows, scale), embed)
    stored |= train("intent_sketch", intent_examples(rows, scale), sketch)
    for name, examples in (
        ("reply", reply_examples(rows, scale)),
        ("system", written("system", scale)),
        ("earlier", earlier_examples(rows, scale)),
    ):
        stored |= train(name, examples, embed, kernel=True) | train(f"{name}_words", examples)
    stored |= train("need", need_examples(scale), embed, kernel=True)
    np.savez_compressed(given.out, **stored)


if __name__ == "__main__":
    main()
