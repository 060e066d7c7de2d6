"""What the writer is shown: the person's own words, and the facts that its upstream may see."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from senter_proxy.handoff.memory.screening import LEFT_OUT, is_secret, without
from senter_proxy.language.tags import SECRET, Part, Role
from senter_proxy.language.text import excerpt, is_question, sentences, stems
from senter_proxy.models.understanding.tagging import REPLY
from senter_proxy.models.understanding.understanding import Understanding
from senter_proxy.notebook.content.items import Fact, Passage
from senter_proxy.notebook.learning.written import Material
from senter_proxy.notebook.store.prepared import Record
from senter_proxy.policy.patterns import Pattern, any_found
from senter_proxy.turn import Json
from senter_proxy.wire.coding import serialise

_UNSEEN = (Role.PASTED, Role.SUPPOSED, Role.FORGET, Role.TO_FORGET)


@dataclass(frozen=True)
class Line:
    message: Record
    text: str  # what is shown of it
    asked: str  # the assistant's question, which a short answer needs

    @property
    def entry(self) -> Json:
        asked = {"after_the_question": self.asked} if self.asked else {}
        return {"on": _day(self.message.time), **asked, "said": self.text}


@dataclass(frozen=True)
class Batch:
    given: Material  # as much of it as fits
    lines: list[Line]

    @property
    def ids(self) -> list[int]:
        return [message.id for message in self.given.messages]

    @property
    def text(self) -> str:
        known, said = map(_entry, self.given.facts), (line.entry for line in self.lines)
        return serialise({"known_facts": list(known), "messages": list(said)}).decode()


async def batch_of(
    material: Material, models: Understanding, withheld: tuple[Pattern, ...], room: int
) -> Batch:
    """`room` is in bytes, which follow tokens more closely than characters do in any script."""
    hidden = [*filter(is_secret, material.facts), *material.rejected]
    taken, lines, left = list[Record](), list[Line](), room * 2 // 3
    for message in material.messages:
        text = _without(await _own_words(models, message), hidden)
        asked = _without(_question_in(message.reply or ""), hidden)
        text = text.encode(errors="replace")[: room // 2].decode(errors="ignore")
        line = Line(message, text, "" if any_found(withheld, message.reply or "") else asked)
        if (left := left - len(serialise(line.entry))) < 0 and lines:
            break
        taken.append(message)
        lines += [line] * bool(stems(text))
    facts = (fact for fact in material.facts if not is_secret(fact))
    shown = _fitting(facts, stems(" ".join(line.text for line in lines)), withheld, room // 3)
    return Batch(Material(taken, shown, []), lines)


async def _own_words(models: Understanding, message: Record) -> str:
    text: str = message.text
    if not stems(text):
        return ""
    other = models.large.get("multilingual")
    if models.is_foreign(text) and (other is None or other.problem):
        return text  # no tagger can read it
    tagged = await models.tag(text, message.reply or "", background=True)
    for part in reversed(list(filter(_is_unseen, tagged.parts))):
        text = text[: part.start] + LEFT_OUT + text[part.end :]
    return text


def _is_unseen(part: Part) -> bool:
    return part.role in _UNSEEN or part.topic == SECRET


def _question_in(reply: str) -> str:
    return next((excerpt(s, 150) for s in sentences(reply[-REPLY:])[-1:] if is_question(s)), "")


def _without(text: str, hidden: list[Fact]) -> str:
    return without(Passage(None, None, 0, 0.0, "", "", text), hidden).text


def _fitting(
    facts: Iterable[Fact], words: frozenset[str], withheld: tuple[Pattern, ...], room: int
) -> list[Fact]:
    """Those that the messages are likeliest to change."""
    shown = []
    for fact in sorted(facts, key=lambda f: (not f.is_in_profile, -len(f.stems & words), -f.time)):
        if any_found(withheld, f"{fact.asked or ''} {fact.text}"):
            continue
        if (room := room - len(serialise(_entry(fact)))) < 0:
            break
        shown.append(fact)
    return sorted(shown, key=lambda fact: fact.order)


def _entry(fact: Fact) -> Json:
    return {"id": fact.id, "on": _day(fact.time), "text": f"{fact.asked or ''} {fact.text}".strip()}


def _day(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).date().isoformat()
