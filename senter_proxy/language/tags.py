"""What each part of a message is, as the tagger tells it. training/statements defines the tags."""

import re
from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    REQUEST = "q"
    LOOK_UP = "a"
    LIST_FACTS = "A"
    PASTED = "x"
    SUPPOSED = "h"
    PASSING = "t"
    LASTING = "f"
    CHANGE = "c"
    REMEMBER = "R"
    FORGET = "F"
    TO_FORGET = "G"
    OFF_RECORD = "O"
    ALL_OFF_RECORD = "P"
    WRONG = "W"


OWN = (Role.PASSING, Role.LASTING, Role.CHANGE)
WISHES = (Role.REMEMBER, Role.FORGET, Role.OFF_RECORD, Role.ALL_OFF_RECORD)
WITHDRAWING = (Role.FORGET, Role.TO_FORGET, Role.OFF_RECORD)
# Where a statement has several, the first counts.
TOPICS = (
    "secret",
    "health",
    "diet",
    "name",
    "style",
    "place",
    "household",
    "work",
    "taste",
    "other",
)
SECRET, *_, OTHER_TOPIC = TOPICS
PROFILE_TOPICS = TOPICS[1:7]
# Odds. Between the two, it takes a very plain answer in the notebook to settle it.
MAY_LOOK_UP, LOOKS_UP = 0.3, 0.7

# Erasing cannot be undone, so the tagger's word is not enough where the form is no request's.
_TELLS_OF_FORGETTING = re.compile(
    r"\b(i|we|they|he|she|(?<!can )(?<!could )(?<!would )(?<!will )you)(['’]\w+)?"
    r"( (?!to\b|you\b|please\b|said\b|told\b)[\w'’]+){0,3} forg[eo]t"
    r"|^\W*(did|have|how|why|what if)\b|\b(about|going) to (say|tell)\b",
    re.I,
)
_ASKS_IN_ENGLISH = re.compile(r"\b(you|u|please|pls)\b", re.I)


@dataclass(frozen=True)
class Part:
    """A sentence, or a piece of one."""

    start: int
    text: str
    role: Role
    topic: str
    odds: dict[Role, float]
    sentence: int  # its number in the message

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def is_among(self, *roles: Role) -> float:
        return sum(self.odds[role] for role in roles)


@dataclass(frozen=True)
class Tagged:
    text: str
    parts: tuple[Part, ...]

    def having(self, *roles: Role, least: float = 0.0) -> list[Part]:
        return [p for p in self.parts if p.role in roles and p.is_among(*roles) >= least]

    def forgetting(self, least: float) -> list[Part]:
        """The odds of "don't save it" are split between wishes that all end in erasing."""
        wishes = [p for p in self.having(Role.FORGET) if p.is_among(*WITHDRAWING) >= least]
        return [part for part in wishes if self._may_be_a_request(part.sentence)]

    def _may_be_a_request(self, sentence: int) -> bool:
        said = self.spanning([part for part in self.parts if part.sentence == sentence])
        is_question = said.endswith(("?", "？", "吗")) and not _ASKS_IN_ENGLISH.search(said)
        return not (is_question or _TELLS_OF_FORGETTING.search(said))

    def looking_up(self) -> float:
        """The odds that some part of it asks for one thing that the person has said."""
        return max((part.odds[Role.LOOK_UP] for part in self.parts), default=0.0)

    def besides(self, *roles: Role) -> list[Part]:
        return [part for part in self.parts if part.role not in roles]

    def spanning(self, parts: list[Part]) -> str:
        return self.text[parts[0].start : parts[-1].end] if parts else ""
