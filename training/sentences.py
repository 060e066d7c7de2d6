"""Labelled sentences for the routing classifiers: the project's own, and public rows."""

import json
import random
import re
from pathlib import Path

from options import thinned

from senter_proxy.language.text import is_question, normalise, sentences
from senter_proxy.routing.classifier import SHORT_TURN
from senter_proxy.routing.suspects import MESSAGE_EDGE, sentences_at_edges

HERE = Path(__file__).parent
ORDINARY_REQUESTS = 1000
PLAIN_STATEMENTS = 700
FRAGMENTS = 400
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
    """Without bullets and emphasis, as the proxy reads them."""
    read = ((sentences_at_edges(line, MESSAGE_EDGE), y) for line, y in written(folder, scale))
    return [(" ".join(said), label) for said, label in read if said]


def plain_statements(rows):
    """Word problems and programming tasks are full of sentences that address nobody."""
    states = re.compile(r"(?!.*\b(you|your|I|me|my|we)\b)(The|An?|This|It|There|Each|These|In) ")
    found = {
        sentence
        for row in rows
        if row["source"] in ("gsm8k", "arena_hard")
        for sentence in sentences(row["messages"][-1]["content"])[:-1]
        if len(sentence) < 160 and not is_question(sentence)
        if row["source"] == "gsm8k" or states.match(sentence)
    }
    return random.Random(0).sample(sorted(found), min(len(found), PLAIN_STATEMENTS))


def fragments_of(said):
    """A few words out of each. Text that says nothing in particular must not look like a demand."""
    chance, found = random.Random(0), []
    for words in [sentence.rstrip(".").split() for sentence in said[:FRAGMENTS]]:
        start = chance.randrange(len(words))
        fragment = " ".join(words[start : start + chance.randint(2, 4)])
        found.append(fragment.capitalize() + chance.choice((".", ".", "", ":")))
    return found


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
    stated = plain_statements(rows)
    narrated = [(text, "finished") for text in (*stated, *fragments_of(stated))]
    spoken = []
    for row in (row for row in rows if len(row["messages"]) > 1):
        for sentence in sentences(row["messages"][-2]["content"]):
            invites = re.search(r"(?i)\b(else|more|further|other|help|assist\w*)\b", sentence)
            if row["intent"] == "closing" and not is_question(sentence):
                spoken.append((sentence, "finished"))
            elif row["intent"] == "closing" and invites:
                spoken.append((sentence, "open"))
            elif row["intent"] == "other" and is_question(sentence) and not invites:
                wants = re.search(r"(?i)\b(what|which|when|where|who|how|or|tell)\b", sentence)
                spoken.append((sentence, "detail" if wants else "waiting"))
    public = narrated + list(dict.fromkeys(spoken))[:DIALOGUE_SENTENCES]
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
