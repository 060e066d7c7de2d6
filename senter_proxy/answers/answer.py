"""A local answer, and what an answerer is given to make one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from senter_proxy.notebook.history import History
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.policy.loading import Settings
from senter_proxy.turn import Turn


@dataclass(frozen=True)
class Question:
    turn: Turn
    history: History
    settings: Settings
    notebook: Notebook


@dataclass(frozen=True)
class Answer:
    text: str
    # What must have happened before the text is true. `explain` and shadow never run it.
    effect: Callable[[], Awaitable[object]] | None = None
