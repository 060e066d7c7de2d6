"""What a question about time is read against."""

from dataclasses import dataclass
from datetime import date, datetime

from senter_proxy.answers.plugins.languages.language import Language


class Unclear(Exception):
    """The wording is ours, but on this day or in this conversation it has no one answer."""


@dataclass(frozen=True)
class Scene:
    words: str  # as they were typed
    language: Language
    now: datetime
    earlier: str = ""  # the last exchange
    is_fresh: bool = True  # nothing that a fragment could belong to: no earlier reply, and no tools

    @property
    def today(self) -> date:
        return self.now.date()
