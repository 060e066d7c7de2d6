"""Reads the tagged messages under statements/, and varies them for training."""

import json
import random
import re
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from senter_proxy.language import lexicon
from senter_proxy.language.tags import OWN, TOPICS, Role
from senter_proxy.models.understanding import hints

ENCODER = "Xenova/all-MiniLM-L6-v2"
HERE = Path(__file__).parent
_TAG = re.compile(rf"\[([{''.join(Role)}])(?::({'|'.join(TOPICS)}))?\]")
_REPLY = re.compile(r"\{(.*?)\}(?=\[)", re.S)
_FREE_STANDING = {Role.REQUEST, *OWN}
_OUR_REPLIES = (
    "I'll remember that: “{}”.",
    "On 3 May 2026 you said: “{}.”",
    "Forgotten: “{}”.",
    "Here is what my notebook holds about you:\n- {}",
    "Noted.",
)
CHECKING = 12  # one line in this many is kept out of training


class Example(NamedTuple):
    reply: str
    segments: tuple[tuple[Role, str | None, str], ...]  # role, topic, text
    language: str

    @property
    def text(self):
        return "".join(text for _, _, text in self.segments)

    @property
    def roles(self):
        return {role for role, _, _ in self.segments}

    @property
    def is_for_checking(self):
        return zlib.crc32(self.text.lower().encode()) % CHECKING == 0


def parsed(line, language):
    line = line.replace("\\n", "\n")
    reply = _REPLY.match(line)
    before, *rest = _TAG.split(line[reply.end() :] if reply else line)
    if before or not rest:
        raise ValueError(f"this line does not begin with a tag: {line}")
    segments = zip(map(Role, rest[::3]), rest[1::3], rest[2::3], strict=True)
    return Example(reply[1] if reply else "", tuple(segments), language)


def examples():
    return [
        parsed(line, path.name.split("-")[0])
        for path in sorted((HERE / "statements").glob("*.txt"))
        for line in path.read_text(encoding="utf-8").splitlines()
        if line.strip()
    ]


def public_messages(data):
    """What people have written to assistants. Hardly any of it is for a notebook."""
    rows = map(json.loads, (data / "routing-train.jsonl").read_text("utf-8").splitlines())
    said = {row["messages"][-1]["content"]: row["source"] for row in rows}
    return {
        Example("", ((Role.REQUEST, None, text),), "en"): source
        for text, source in said.items()
        if len(text) < 400 and sum(not letter.isascii() for letter in text) < 3
    }


def public_requests(data):
    """Less what speaks of themselves, for which there are no tags."""
    return [
        each
        for each, source in public_messages(data).items()
        if source != "sgd" and not lexicon.FIRST_PERSON_POSSESSIVE.search(each.text)
        if not re.search(r"\b(i|im|we|me)\b", each.text, re.I)
    ]


def letter_matrix(texts):
    features = list(map(hints.letter_features, texts))
    weights = np.concatenate([np.full(len(each), len(each) ** -0.5) for each in features])
    starts = np.cumsum([0, *map(len, features)])
    return sparse.csr_matrix(
        (weights, np.concatenate(features), starts), (len(texts), hints.BUCKETS)
    )


class Variation:
    """Real messages follow some reply, say several things, and are typed carelessly."""

    def __init__(self, known, seed=0):
        self.chance = random.Random(seed)
        paths = (HERE / "reply" / f"{name}.txt" for name in ("finished", "open"))
        lines = (line for path in paths for line in path.read_text("utf-8").splitlines())
        self.replies = [line for line in lines if line and not line.startswith("#")]
        self.companions = {}
        openings = (each.segments[0] for each in known if each.language == "en" and not each.reply)
        self.clauses = [
            (role, topic, text.rstrip("., "))
            for role, topic, text in openings
            if role is Role.LASTING and len(text) < 45
            if lexicon.SECOND_STATEMENT.match(f"and {text}")
        ]
        for each in known:
            if not each.reply and each.roles <= _FREE_STANDING:
                self.companions.setdefault(each.language, []).append(each)

    def joined(self):
        """Two plain statements in one sentence would otherwise look like a word problem."""
        (role, topic, first), (_, other, second) = self.chance.sample(self.clauses, 2)
        second = second if re.match(r"I\b", second) else second[0].lower() + second[1:]
        return Example("", ((role, topic, f"{first} "), (role, other, f"and {second}")), "en")

    def of(self, example):
        chance, (reply, segments, language) = self.chance, example
        is_free = not reply and example.roles <= _FREE_STANDING
        if is_free and chance.random() < 0.15:
            for other in chance.choices(self.companions[language], k=chance.choice((1, 1, 3))):
                role, topic, text = segments[-1]
                gap = chance.choice((" ", " ", "\n", "\n\n")) if text[-1:] in ".?!。？" else ". "
                segments = (*segments[:-1], (role, topic, text + gap), *other.segments)
        if not reply and Role.WRONG not in example.roles and chance.random() < 0.08:
            reply = chance.choice(_OUR_REPLIES).format(chance.choice(self.clauses)[2])
        elif not reply and chance.random() < 0.3:
            reply = " ".join(chance.choices(self.replies, k=chance.choice((1, 2))))
        elif reply and chance.random() < 0.3:
            reply = f"{chance.choice(self.replies)} {reply}"
        change = chance.choice((str,) * 7 + (str.lower, self._bare, self._misspelt))
        segments = tuple((role, topic, change(text)) for role, topic, text in segments)
        role, topic, text = segments[-1]
        if role in OWN and chance.random() < 0.3:  # a full stop must not be what makes a fact
            text = (
                text.removesuffix(".") if text.endswith(".") else text + "." * text[-1:].isalnum()
            )
        return Example(reply, (*segments[:-1], (role, topic, text)), language)

    def _bare(self, text):
        return re.sub(r"['’]|[.,?!](?=\s|$)", "", text.lower())

    def _misspelt(self, text):
        def slip(word):
            at, letters = self.chance.randrange(1, len(word[0]) - 1), word[0]
            swapped = letters[:at] + letters[at + 1] + letters[at] + letters[at + 2 :]
            return self.chance.choice((letters,) * 8 + (swapped, letters[:at] + letters[at + 1 :]))

        return re.sub(r"[a-z]{4,}", slip, text)
