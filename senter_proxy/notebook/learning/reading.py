"""What the tagger's parts of a message amount to. The thresholds are odds."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from senter_proxy.language import lexicon
from senter_proxy.language.gist import is_pleasantry
from senter_proxy.language.secrets import MASK
from senter_proxy.language.statements import LONGEST_FACT
from senter_proxy.language.tags import OTHER_TOPIC, OWN, SECRET, TOPICS, Part, Role, Tagged
from senter_proxy.language.text import excerpt, is_question, sentences
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.models.understanding.lasting import lasting_logit
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.models.vectors import Vector, packed
from senter_proxy.notebook.content.wording import GONE

MAY_BE_OWN = 0.4
MAY_BE_BORROWED = 0.3  # pasted or supposed
MAY_LAST, LASTS, LASTS_ABROAD = 0.2, 0.5, 0.6  # other languages have no second opinion
# Of the tagger's logit and the second opinion's together. A missed allergy costs more than junk.
AGREED, AGREED_ON_HEALTH, SECOND_WEIGHT = 2.5, 0.5, 1.5
MAY_BE_CHANGE, IS_CHANGE = 0.2, 0.5
IS_WISH, IS_BARE_WISH, OBJECTS = 0.7, 0.9, 0.6
BOTH_FIND_A_WISH = 0.6  # the product of the tagger's odds and the letters'
SHORT_ANSWER = 5  # words
TERSE, NARRATIVE = 80, 200  # characters of a message

# And is no offer: "Would you like more?"
_ASKS_OF_THEM = re.compile(r"\byour?\b(?! (like|want|need)\b)|\bany (?!(other|more)\b)", re.I)

_ADMITS = re.compile(r"\bi\b.*\b(wrong|right)\b", re.I)
# Opened after a space and closed before one, which inches are not.
_QUOTATION = re.compile(r'(?<![^\s:(])["“„«][^"“”«»]{12,}["“”»](?!\w)')


@dataclass(frozen=True)
class Found:
    """One of the person's own statements: a sentence, less any question or quotation in it."""

    start: int
    text: str
    parts: list[Part]
    vector: bytes
    asked: str | None  # the assistant's question, without which it says nothing
    may_be_change: bool
    kept: list[Part]  # those of its parts that last
    outdates: bool = False  # a fact

    @property
    def topic(self) -> str:
        """A mere remark has none that the tagger was taught."""
        told = (p.topic for p in self.parts if p.role is not Role.REQUEST or p.topic == SECRET)
        return min(told, key=TOPICS.index, default=OTHER_TOPIC)

    @property
    def is_quotable(self) -> bool:
        borrowed = max(part.is_among(Role.PASTED, Role.SUPPOSED) for part in self.parts)
        return _is_whole(self.text) and not self.asked and borrowed < MAY_BE_BORROWED

    @property
    def lasting(self) -> list[Part]:
        """Each run of its parts that last, as one part. "…and I" may begin another topic."""
        runs: list[list[Part]] = []
        for before, part in zip([None, *self.parts], self.parts, strict=False):
            does_last, goes_on = part in self.kept, before in self.kept
            joint = lexicon.SECOND_STATEMENT.match(part.text)
            if does_last and joint and not (goes_on and part.topic == runs[-1][-1].topic):
                own = part.text[joint.end() :]
                runs.append([replace(part, start=part.end - len(own), text=own)])
            elif does_last:
                runs += [] if goes_on else [[]]
                runs[-1].append(part)
        joined = map(self._joined, runs)
        return [each for each in joined if _is_whole(each.text) and len(each.text) <= LONGEST_FACT]

    def _joined(self, run: list[Part]) -> Part:
        text = self.text[run[0].start - self.start : run[-1].end - self.start]
        topic = min((part.topic for part in run), key=TOPICS.index)
        weightiest = max(run, key=lambda part: part.odds[Role.CHANGE])
        return replace(weightiest, start=run[0].start, text=text, topic=topic)


@dataclass(frozen=True)
class Reading:
    tagged: Tagged
    found: list[Found]

    def wishes(self, role: Role) -> bool:
        return bool(self.tagged.having(role, least=IS_WISH))

    @property
    def forgets(self) -> bool:
        return bool(self.tagged.forgetting(IS_WISH))

    @property
    def objects(self) -> bool:
        """To what the assistant has just said of them. "I had it wrong" agrees with it."""
        wrong = (part for part in self.tagged.parts[:3] if part.odds[Role.WRONG] >= OBJECTS)
        return any(not _ADMITS.search(part.text) for part in wrong)


def lasts(part: Part, least: float = LASTS) -> bool:
    return part.is_among(Role.LASTING, Role.CHANGE) >= least


def is_change(part: Part) -> bool:
    return part.odds[Role.CHANGE] >= IS_CHANGE


def off_the_record(tagged: Tagged) -> bool:
    """It erases, so the letters must look like a wish too."""
    wishes = Role.OFF_RECORD, Role.ALL_OFF_RECORD
    odds = (part.is_among(*wishes) * hints_for(part.text).wish for part in tagged.having(*wishes))
    return max(odds, default=0.0) > BOTH_FIND_A_WISH


def all_off_the_record(tagged: Tagged) -> bool:
    """With nothing beside it, the wish is about what came before or what comes next."""
    wishes = Role.OFF_RECORD, Role.ALL_OFF_RECORD
    is_bare = all(is_pleasantry(part.text) for part in tagged.besides(*wishes))
    return bool(
        tagged.having(Role.ALL_OFF_RECORD, least=IS_WISH)
        or (is_bare and tagged.having(*wishes, least=IS_BARE_WISH))
    )


async def read_message(models: Understanding, text: str, reply: str, background: bool) -> Reading:
    tagged, found = await models.tag(text, reply, background), list[Found]()
    question = next((each for each in sentences(reply[-400:])[-1:] if is_question(each)), None)
    least = MAY_BE_CHANGE if len(text) <= TERSE else IS_CHANGE
    for parts in _statements(tagged, least):
        said = tagged.spanning(parts)
        is_answer = not found and parts[0].sentence < 2 and _needs_its_question(said)
        asked = excerpt(question, 150) if question and is_answer else None
        vector = await models.embed(f"{asked} {said}" if asked else said, background, like=text)
        changes = any(part.is_among(Role.CHANGE, Role.WRONG) >= least for part in parts)
        is_about_them = asked and _ASKS_OF_THEM.search(asked)
        if models.is_foreign(text):
            kept = [part for part in parts if lasts(part, LASTS_ABROAD)]
        elif is_about_them or tagged.having(Role.REMEMBER, least=IS_WISH):
            kept = list(filter(lasts, parts))
        else:
            whole = vector if len(parts) == 1 and not asked else None
            kept = [part for part in parts if await _both_agree(models, part, whole, background)]
        found.append(Found(parts[0].start, said, parts, packed(vector), asked, changes, kept))
    return Reading(tagged, found)


async def _both_agree(
    models: Understanding, part: Part, vector: Vector | None, background: bool
) -> bool:
    if (odds := min(0.99, part.is_among(Role.LASTING, Role.CHANGE))) < MAY_LAST:
        return False
    if odds < LASTS and part.is_among(Role.PASTED, Role.SUPPOSED) >= MAY_BE_BORROWED:
        return False  # the second opinion cannot tell whose words they are
    if len(part.text.split()) == 1 and part.topic not in ("health", "diet", "name"):
        return False  # alone, it says nothing
    if vector is None:
        vector = await models.embed(part.text, background)
    score = math.log(odds / (1 - odds)) + SECOND_WEIGHT * lasting_logit(part.text, vector)
    return score >= (AGREED_ON_HEALTH if part.topic in ("health", "diet") else AGREED)


def _statements(tagged: Tagged, least_change: float) -> Iterator[list[Part]]:
    quoted = [each.span() for each in _QUOTATION.finditer(tagged.text)]
    is_taught = bool(tagged.having(Role.REMEMBER, least=IS_WISH))

    def is_own(part: Part) -> bool:
        # The tagger may lose track of a quotation after its first sentence.
        if not is_taught and any(start <= part.start < end - 1 for start, end in quoted):
            return False
        changes = part.is_among(Role.CHANGE, Role.WRONG) >= least_change
        # In a long account, a remark that says nothing of the person may yet be asked about.
        is_remark = part.role is Role.REQUEST and not is_question(part.text)
        is_remark &= len(tagged.text) >= NARRATIVE and part.odds[Role.PASTED] < MAY_BE_BORROWED
        return changes or is_remark or part.is_among(*OWN) >= MAY_BE_OWN

    runs = groupby(tagged.parts, lambda part: (is_own(part), part.sentence))
    return (list(run) for (own, _), run in runs if own)


def _is_whole(text: str) -> bool:
    return MASK not in text and GONE not in text


def _needs_its_question(said: str) -> bool:
    words = said.split()
    is_short = len(words) <= SHORT_ANSWER and len(said) <= 8 * SHORT_ANSWER
    return is_short and not any(map(lexicon.FIRST_PERSON_WORD.fullmatch, words))
