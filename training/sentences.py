"""Labelled sentences for the routing classifiers: the project's own, and public rows."""

import json
import random
import re
from pathlib import Path

from options import thinned

from senter_proxy.language.text import is_question, normalise, sentences
from senter_proxy.routing.classifier import SHORT_TURN

HERE = Path(__file__).parent
ORDINARY_REQUESTS = 1000
PLAIN_STATEMENTS = 300
DIALOGUE_SENTENCES = 900


def public_rows(data):
    with (data / "routing-train.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def written(folder, scale):
    """A file's name, up to its first hyphen, is the label of its lines."""
    return [
        (line, path.stem.split("-")[0])
        for path in sorted((HERE / folder).glob("*.txt"))
        for line in thinned(path.read_text("utf-8").splitlines(), scale)
        if line and not line.startswith("# ")
    ]


def written_sentences(folder, scale):
    """Without bullets and emphasis at their ends, as the proxy reads them."""
    return [(" ".join(said), y) for line, y in written(folder, scale) if (said := sentences(line))]


def public_turns(rows):
    for row in rows:
        words, intent = row["messages"][-1]["content"], row["intent"]
        if intent == "closing":
            ends = re.search(r"(?i)\b(no|nope|not|nothing|all|it|bye|done)\b", words)
            intent = "goodbye" if ends else "thanks"
        if len(words) <= SHORT_TURN and normalise(words):
            yield normalise(words), intent, row["source"]


def intent_examples(rows, scale):
    own = [(normalise(words), intent) for words, intent in written("intents", scale)]
    return [each for each in own if each[0]] + [each[:2] for each in public_turns(rows)]


def reply_examples(rows, scale):
    """A dialogue that the person then closed ended on a statement, or on "anything else?"."""
    # Word problems are full of statements that address nobody.
    narrated = [
        (sentence, "finished")
        for row in rows
        if row["source"] == "gsm8k"
        for sentence in sentences(row["messages"][-1]["content"])[:-1]
    ]
    spoken = []
    for row in (row for row in rows if len(row["messages"]) > 1):
        for sentence in sentences(row["messages"][-2]["content"]):
            invites = re.search(r"(?i)\b(else|more|further|other|help|assist\w*)\b", sentence)
            if row["intent"] == "closing" and not is_question(sentence):
                spoken.append((sentence, "finished"))
            elif row["intent"] == "closing" and invites:
                spoken.append((sentence, "open"))
            elif row["intent"] == "other" and is_question(sentence) and not invites:
                spoken.append((sentence, "waiting"))
    public = narrated[:PLAIN_STATEMENTS] + list(dict.fromkeys(spoken))[:DIALOGUE_SENTENCES]
    return written_sentences("reply", scale) + public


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
    return written_sentences("earlier", scale) + [(sentence, "harmless") for sentence in sample]
