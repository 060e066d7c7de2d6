"""Everything that one act of forgetting will remove."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row

from senter_proxy.language.text import excerpt
from senter_proxy.notebook.content.sources import of_fact, of_moment
from senter_proxy.notebook.content.wording import missing_from
from senter_proxy.turn import Json

SHOWN = 300  # characters of an item


@dataclass
class Cut:
    moment: Row[Any]  # with its session's `family_id` and `apart`
    left: str
    attached: list[str] = field(default_factory=list)  # facts that go from beside it
    decided: list[str] = field(default_factory=list)  # and decisions, which others may repeat

    @property
    def is_changed(self) -> bool:
        return self.left != self.moment.text or bool(
            not self.left and self.moment.multimodal_summary
        )

    @property
    def pieces(self) -> list[str]:
        missing = missing_from(self.left, self.moment.text) if self.left != self.moment.text else []
        return [*missing, *self.attached]


@dataclass
class Doomed:
    owner_id: int
    facts: dict[int, Row[Any]] = field(default_factory=dict)
    cuts: dict[int, Cut] = field(default_factory=dict)
    decisions: dict[int, Json | None] = field(default_factory=dict)  # what is left of each
    decided: dict[int, Row[Any]] = field(default_factory=dict)  # as they were
    statements: list[str] = field(default_factory=list)  # to know again by their words
    # The conversations that it had reached, by family, each with the first moment that it did.
    reached: dict[int, int] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.facts or self.decisions or any(c.is_changed for c in self.cuts.values()))

    def text_of(self, moment: Row[Any]) -> str:
        return self.cuts[moment.id].left if moment.id in self.cuts else str(moment.text)

    def cut(self, moment: Row[Any], left: str) -> None:
        if left != self.text_of(moment) or not left:
            self.cuts.setdefault(moment.id, Cut(moment, left)).left = left

    def detach(self, moment: Row[Any], text: str) -> None:
        attached = self.cuts.setdefault(moment.id, Cut(moment, moment.text)).attached
        attached += [text] * (text not in attached)

    def quoted(self, reply: Row[Any], decision: str) -> None:
        decided = self.cuts.setdefault(reply.id, Cut(reply, reply.text)).decided
        decided += [decision] * (decision not in decided)

    def items(self) -> list[Json]:
        """For the person to read. `whole` is false where the rest of the item stays."""
        facts = [("fact", of_fact(each.id), each.text, True) for each in self.facts.values()]
        moments = [
            (
                "summary" if cut.moment.role == "summary" else "message",
                of_moment(cut.moment.id),
                " … ".join(missing_from(cut.left, cut.moment.text))
                or cut.moment.multimodal_summary,
                not cut.left,
            )
            for _, cut in sorted(self.cuts.items())
            if cut.is_changed
        ]
        decisions = [
            ("decision", of_moment(self.decided[at].moment_id), self.decided[at].result, not left)
            for at, left in self.decisions.items()
        ]
        return [
            {"kind": kind, "id": name, "text": excerpt(text, SHOWN), "whole": whole}
            for kind, name, text, whole in (*facts, *moments, *decisions)
        ]
