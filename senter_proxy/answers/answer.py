"""A local answer, and what an answerer is given to make one."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from tzlocal import get_localzone

from senter_proxy.language.stated_clock import on_the_clients_clock
from senter_proxy.language.tags import Tagged
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.sources import Source
from senter_proxy.notebook.notebook import Notebook
from senter_proxy.plugin import Job
from senter_proxy.policy.loading import Settings
from senter_proxy.turn import Turn


@dataclass(frozen=True)
class Question:
    turn: Turn
    history: History
    settings: Settings
    notebook: Notebook
    tagged: Tagged | None = None  # where it may concern the notebook, and the tagger was there

    @property
    def now(self) -> datetime:
        """On the owner's clock."""
        zone = self.settings.policy.locale.time_zone
        received = datetime.fromtimestamp(self.turn.inbound.received_at, UTC)
        ours = received.astimezone(ZoneInfo(zone) if zone else get_localzone())
        return on_the_clients_clock(self.turn.instructions, ours)


@dataclass(frozen=True)
class Answer:
    text: str  # with neither this nor a job, only the effect counts, and the upstream replies
    # What must have happened before the text is true. `explain` and shadow never run it.
    # It returns the answer that is true in the end, or None to leave the turn to the upstream.
    effect: Callable[[], Awaitable["Answer | None"]] | None = None
    job: Job | None = None  # makes the text, where that needs a service or takes long
    sources: tuple[Source, ...] = ()  # what it quotes from the notebook
    is_withdrawal: bool = False  # the turn names something to forget, and must not be stored
    is_owed: bool = False  # it says that nothing was done, where the upstream would say otherwise
