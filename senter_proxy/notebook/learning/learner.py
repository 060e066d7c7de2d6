"""The loop in which the tagger reads what has been stored."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from sqlalchemy import Connection, delete

from senter_proxy.failure import Unavailable
from senter_proxy.language.tags import Role, Tagged
from senter_proxy.models.roster import Models
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.notebook.content.sessions import place_of
from senter_proxy.notebook.content.statements import Occasion
from senter_proxy.notebook.forgetting.meaning import Wanted, carry_out, wanted_by
from senter_proxy.notebook.learning import waiting
from senter_proxy.notebook.learning.bearing import known_before, may_outdate, with_bearings
from senter_proxy.notebook.learning.judging import Judged, judge, keep_judgement
from senter_proxy.notebook.learning.keeping import keep
from senter_proxy.notebook.learning.off_record import take_off_record
from senter_proxy.notebook.learning.reading import Reading, off_the_record, read_message
from senter_proxy.notebook.load_meter import LoadMeter
from senter_proxy.notebook.problems import Problems
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.prepared import Record
from senter_proxy.notebook.store.tables import unread
from senter_proxy.notebook.waiting import wait_at_most

POLL_S = 1.0
READING_S = 0.02  # a message, as a rule
TRIES = 3  # at one message, which might be what crashes the model


@dataclass
class _Batch:
    facts: list[tuple[Record, Judged]] = field(default_factory=list)
    messages: list[tuple[Record, Reading, Wanted | None]] = field(default_factory=list)
    foreign: list[int] = field(default_factory=list)


class Learner:
    def __init__(
        self,
        store: Database,
        models: Models,
        load: LoadMeter,
        learns: Callable[[], bool],
        on_erasure: Callable[[], Awaitable[None]],
    ) -> None:
        self._store, self._models, self._load = store, models, load
        self._learns, self._on_erasure = learns, on_erasure
        self._changed, self._moved = asyncio.Event(), asyncio.Event()
        self._urgent: Counter[str] = Counter()
        self._deferred: set[int] = set()  # facts that wait for the multilingual model
        self._waiting: set[int] = set()  # changes, for one batch, which may hold their facts
        self._failures: Counter[int] = Counter()

    def nudge(self) -> None:
        self._changed.set()

    def hurry(self) -> None:
        self._load.relax()
        self._changed.set()

    async def backlog(self) -> int:
        """Nothing counts as waiting for a model that has failed, or is switched off."""
        if not self._models.has_tagger:
            return 0
        other = self._models.understanding.large.get("multilingual")
        foreign = other is not None and not other.problem
        return await self._store.read(waiting.count_unread, foreign, set(self._deferred))

    async def understood(self, owner_key: str, patience: float) -> bool:
        """Wait that long for the owner's messages to be read, ahead of all others."""
        self._urgent[owner_key] += 1
        try:
            async with asyncio.timeout(patience):
                while (moved := self._moved) and self._models.has_tagger:
                    left = await self._store.read(waiting.count_of, owner_key, self._reads_foreign)
                    if not left:
                        break
                    if left * READING_S > patience:
                        return False
                    self.hurry()
                    await moved.wait()
        except TimeoutError:
            return False
        finally:
            self._urgent -= Counter([owner_key])
        return True

    async def run(self, problems: Problems) -> None:
        while True:
            if not self._urgent:
                await self._load.lull()
            self._changed.clear()
            with problems.caught("learning"):
                if self._models.has_tagger and await self._catch_up():
                    await asyncio.sleep(0)
                    continue
            await wait_at_most(self._changed, POLL_S)

    @property
    def _reads_foreign(self) -> bool:
        other = self._models.understanding.large.get("multilingual")
        return other is not None and other.is_downloaded and not other.problem

    async def _catch_up(self) -> bool:
        """Returns whether anything was done."""
        store, foreign = self._store, self._reads_foreign
        if foreign:
            self._deferred.clear()
        else:
            await self._fetch_multilingual()
        deferred = set(self._deferred)
        facts, messages = await store.read(
            waiting.next_batch, list(self._urgent), foreign, deferred
        )
        batch = await self._read(facts, messages, foreign)
        if not (batch.facts or batch.messages or batch.foreign):
            return self._deferred != deferred
        if await store.write(_keep, batch, self._learns()):
            await self._on_erasure()
            await store.clear_traces()
        self._moved.set()
        self._moved = asyncio.Event()
        return True

    async def _fetch_multilingual(self) -> None:
        is_needed = bool(self._deferred) or await self._store.read(waiting.any_foreign)
        if is_needed and (model := self._models.understanding.large.get("multilingual")):
            model.wake()

    async def _read(self, facts: list[Record], messages: list[Record], foreign: bool) -> _Batch:
        models, batch = self._models.understanding, _Batch()
        for fact in facts:
            if not foreign and (
                models.is_foreign(fact.message or "") or models.is_foreign(fact.text)
            ):
                self._deferred.add(fact.id)
                continue
            with contextlib.suppress(Unavailable):
                batch.facts.append((fact, await judge(models, fact)))
        waited, self._waiting = self._waiting, set()
        for message in messages:
            if not foreign and models.is_foreign(message.text):
                batch.foreign.append(message.id)
            elif reading := await self._reading(message):
                forgets = reading.forgets and message.occasion == Occasion.LATEST
                changes = any(may_outdate(found, message) for found in reading.found)
                if (forgets or changes) and (batch.messages or batch.facts):
                    if forgets:
                        break  # what it names may be among those
                    if message.id not in waited:
                        self._waiting.add(message.id)
                        continue
                with contextlib.suppress(Unavailable):
                    if changes:
                        before = await self._store.read(known_before, message)
                        reading = with_bearings(reading, message, before)
                    wanted = await self._wanted(message, reading) if forgets else None
                    batch.messages.append((message, reading, wanted))
        return batch

    async def _reading(self, message: Record) -> Reading | None:
        models = self._models.understanding
        try:
            if message.ending and hints_for(message.ending).may_wish:
                ending = await models.tag(message.ending, background=True)
                if off_the_record(ending):
                    return Reading(ending, [])
            reading = await read_message(models, message.text, message.reply or "", background=True)
        except Unavailable:
            is_its_doing = self._models.has_tagger and models.english.state == "loaded"
            is_its_doing = is_its_doing and not models.is_foreign(message.text)
            self._failures[message.id] += is_its_doing
            if self._failures[message.id] < TRIES:
                return None
            reading = Reading(Tagged(message.text, ()), [])
        del self._failures[message.id]
        return reading

    async def _wanted(self, message: Record, reading: Reading) -> Wanted | None:
        """A request to forget that went upstream, since no model could read it in time."""
        wording = reading.tagged.spanning(reading.tagged.having(Role.TO_FORGET))
        place = await self._store.read(place_of, message)
        given = (self._store, self._models.understanding, place, wording, message.text)
        return await wanted_by(*given, message.time) if wording else None


def _keep(db: Connection, batch: _Batch, learns: bool) -> bool:
    """Returns whether something was erased."""
    erased = False
    if batch.foreign:
        waiting.set_aside(db, batch.foreign)
    for fact, judged in batch.facts:
        keep_judgement(db, fact, judged)
    for message, reading, wanted in batch.messages:
        # Its row has gone if it was rewritten meanwhile, or if another replica has read it.
        if not db.execute(delete(unread).filter_by(id=message.id)).rowcount:
            continue
        place = place_of(db, message)
        if off_the_record(reading.tagged):
            if message.occasion != Occasion.AGAIN:
                take_off_record(db, place, message, reading)
                erased = True
        else:
            keep(db, place, message, reading, learns)
            if wanted:
                erased |= bool(carry_out(db, place, wanted, message.time, message.moment_id))
    return erased
