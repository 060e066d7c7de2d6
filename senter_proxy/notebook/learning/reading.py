"""What the tagger's parts of a message amount to. The thresholds are odds."""

from dataclasses import dataclass

from senter_proxy.language import lexicon
from senter_proxy.language.secrets import MASK
from senter_proxy.language.statements import LONGEST_FACT
from senter_proxy.language.tags import OWN, Part, Role, Tagged
from senter_proxy.language.text import excerpt, is_question, sentences
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.models.vectors import packed
from senter_proxy.notebook.content.wording import GONE

MAY_BE_OWN, SURELY_OWN = 0.4, 0.75
LASTS = 0.5
MAY_BE_CHANGE, IS_CHANGE = 0.2, 0.5
IS_WISH, MAY_OBJECT = 0.7, 0.3
SHORT_ANSWER = 5  # words


@dataclass(frozen=True)
class Found:
    """One of the person's own statements."""

    part: Part
    vector: bytes
    asked: str | None  # the assistant's question, without which it says nothing

    @property
    def is_whole(self) -> bool:
        return MASK not in self.part.text and GONE not in self.part.text

    @property
    def is_quotable(self) -> bool:
        return self.is_whole and not self.asked and self.part.is_among(*OWN) >= SURELY_OWN

    @property
    def may_be_change(self) -> bool:
        return self.part.is_among(Role.CHANGE, Role.WRONG) >= MAY_BE_CHANGE

    @property
    def may_be_fact(self) -> bool:
        return self.is_whole and len(self.part.text) <= LONGEST_FACT and lasts(self.part)


@dataclass(frozen=True)
class Reading:
    tagged: Tagged
    found: list[Found]

    def wishes(self, role: Role) -> bool:
        return bool(self.tagged.having(role, least=IS_WISH))

    @property
    def objects(self) -> bool:
        """To what the assistant has just said of them."""
        return any(part.odds[Role.WRONG] >= MAY_OBJECT for part in self.tagged.parts[:3])


def lasts(part: Part) -> bool:
    return part.is_among(Role.LASTING, Role.CHANGE) >= LASTS


def is_change(part: Part) -> bool:
    return part.odds[Role.CHANGE] >= IS_CHANGE


def off_the_record(tagged: Tagged) -> bool:
    return bool(tagged.having(Role.OFF_RECORD, Role.ALL_OFF_RECORD, least=IS_WISH))


async def read_message(models: Understanding, text: str, reply: str, background: bool) -> Reading:
    tagged, found = await models.tag(text, reply, background), []
    question = next((each for each in sentences(reply[-400:])[-1:] if is_question(each)), None)
    for at, part in enumerate(tagged.parts):
        is_own = part.is_among(*OWN) >= MAY_BE_OWN
        if is_own or part.is_among(Role.CHANGE, Role.WRONG) >= MAY_BE_CHANGE:
            is_answer = question and at < 2 and _needs_its_question(part)
            asked = excerpt(question, 150) if question and is_answer else None
            meant = f"{asked} {part.text}" if asked else part.text
            vector = await models.embed(meant, background, like=text)
            found.append(Found(part, packed(vector), asked))
    return Reading(tagged, found)


def _needs_its_question(part: Part) -> bool:
    words = part.text.split()
    is_short = len(words) <= SHORT_ANSWER and len(part.text) <= 8 * SHORT_ANSWER
    return is_short and not any(map(lexicon.FIRST_PERSON_WORD.fullmatch, words))
