"""A task as the gates read it, and what a gate says of it."""

import re
from dataclasses import dataclass
from typing import Self

from senter_proxy.decision import Source
from senter_proxy.language import lexicon
from senter_proxy.turn import Json

EDGE = 1000  # characters of an instruction that are read
_MATERIAL = re.compile(r":(?=\s)|\n|(?<!\w)[\"“]|```")


@dataclass(frozen=True)
class Task:
    text: str
    instruction: str
    material: str

    @classmethod
    def of(cls, text: str) -> Self:
        text = text.strip()
        courtesy = lexicon.BEFORE_A_TASK.match(text[:EDGE])
        start = courtesy.end() if courtesy else 0
        split = _MATERIAL.search(text, start, EDGE)
        end = split.start() if split else EDGE
        return cls(text, text[start:end], text[end:].strip(": \n") if split else "")

    @property
    def afterword(self) -> str:
        """What follows quoted material: more instructions may stand there."""
        quoted = re.fullmatch(r'(?:["“].*["”]|```.*```)(.*)', self.material[: EDGE * 4], re.DOTALL)
        return quoted[1] if quoted else ""


@dataclass(frozen=True)
class Verdict:
    decision: str
    source: Source
    reason: str
    confidence: float
    score: float  # a probability of search or of strong, or a priority from 0 to 1
    acted: bool = False

    @classmethod
    def by_rule(cls, decision: str, reason: str, score: float) -> Self:
        return cls(decision, Source.RULE, reason, 1.0, score)

    @classmethod
    def estimated(cls, probability: float, if_so: str, if_not: str) -> Self:
        decision, confidence = (
            (if_so, probability) if probability >= 0.5 else (if_not, 1 - probability)
        )
        return cls(decision, Source.MODEL, "estimate", confidence, probability)

    def as_dict(self) -> Json:
        return {
            "decision": self.decision,
            "source": self.source.value,
            "reason": self.reason,
            "confidence": round(self.confidence, 4),
            "acted": self.acted,
        }
