"""The loop that gives the writer each conversation that has come to rest."""

import asyncio
import contextlib
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from cachetools import TTLCache
from sqlalchemy import Connection

from senter_proxy.dispatch.course import Course
from senter_proxy.failure import Unavailable, describe
from senter_proxy.handoff.memory.sharing import withheld_from
from senter_proxy.notebook.content import for_writer
from senter_proxy.notebook.content.for_writer import MOST_PAID_TRIES, Claim, Due, Resting
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.sessions import locate
from senter_proxy.notebook.learning.written import is_unchanged, keep_written, material_for
from senter_proxy.notebook.store.database import Busy
from senter_proxy.notebook.waiting import wait_at_most
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.services import Services
from senter_proxy.pipeline.writer import calling
from senter_proxy.pipeline.writer.access import caller_for_writer, is_barred, target_for, writer_of
from senter_proxy.pipeline.writer.batch import Batch, batch_of
from senter_proxy.pipeline.writer.calling import Answer, Bill
from senter_proxy.pipeline.writer.replies import grounded, proposals_in
from senter_proxy.policy.access import Logs
from senter_proxy.policy.patterns import any_found
from senter_proxy.policy.schema import Policy
from senter_proxy.turn import Turn
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Transport
from senter_proxy.wire.credentials import CREDENTIAL_HEADERS

POLL_S = 5.0
CLAIM_S = calling.PATIENCE_S + 60
DAY = 86_400
KEPT_S = 35 * DAY  # a message outwaits a monthly budget
MOST_KEYS = 10_000
MOST_PRIVATE = 256  # requests that wait for a failing store


@dataclass(frozen=True)
class Report:
    upstream: str
    outcome: str  # done, failed, unreadable or overtaken
    facts: Mapping[str, int]
    bill: Bill
    took_s: float


class Writer:
    def __init__(
        self,
        services: Services,
        send: Transport,
        policy: Callable[[], Policy],
        on_report: Callable[[Report, Logs], None],
    ) -> None:
        self.clock: Callable[[], float] = time.time
        self._services, self._notebook = services, services.notebook
        self._send, self._policy, self._on_report = send, policy, on_report
        # In memory alone. After a restart, a batch that needs one waits for its owner to call.
        self._keys: TTLCache[tuple[str, str], dict[str, str]] = TTLCache(MOST_KEYS, DAY)
        self._private: deque[Turn] = deque(maxlen=MOST_PRIVATE)
        self._woken, self._working = asyncio.Event(), asyncio.Lock()
        self._failure: str | None = None  # of the latest batch
        self._fault: str | None = None  # of our own
        self._expired_at = 0.0

    @property
    def problem(self) -> str | None:
        policy = self._policy()
        if policy.notebook.learn and is_barred(policy):
            return f"`{policy.notebook.writer}` has `memory: false`, so it is sent nothing"
        return (self._fault or self._failure) if writer_of(policy) else None

    def saw(self, plan: Plan) -> None:
        """A request, before it is sent on."""
        policy, turn = plan.settings.policy, plan.turn
        if turn is None or (name := policy.notebook.writer) is None:
            return
        if plan.course.is_private:
            # Its earlier messages were stored, and from now on may go nowhere else either.
            self._private.append(turn)
            self._woken.set()
        elif (caller := caller_for_writer(plan)) and target_for(name, policy, caller).key is None:
            headers = turn.inbound.headers
            key = {each: headers[each] for each in CREDENTIAL_HEADERS if each in headers}
            self._keys[caller.owner_key, caller.format] = key

    async def run(self) -> None:
        while True:
            await wait_at_most(self._woken, min(POLL_S, self._policy().notebook.writer_after_s))
            self._woken.clear()
            await self.catch_up()

    async def catch_up(self) -> None:
        """One batch of each conversation that is due. A fault with one holds up no other."""
        self._keys.expire()
        async with self._working:
            faults, due = list[str](), list[Resting]()
            with _noting(faults):
                due = await self._resting()
            for rest in due:
                with _noting(faults):
                    await self._take(rest)
            self._fault = next(iter(faults), None)

    async def _resting(self) -> list[Resting]:
        if self._notebook.database is None:
            if not self._notebook.may_exist(self._policy()):
                self._private.clear()
            return []
        await self._withdraw_private()
        store, policy, now = self._notebook.store, self._policy(), self.clock()
        if not (writer_of(policy) and self._services.models.has_tagger):
            return []
        if now - self._expired_at > DAY:
            await store.write(for_writer.expire, now - KEPT_S)
            self._expired_at = now
        return await store.read(for_writer.resting, self._due(policy))

    def _due(self, policy: Policy) -> Due:
        other = self._notebook.models.large.get("multilingual")
        foreign = other is not None and not other.problem
        return Due(self.clock(), policy.notebook.writer_after_s, foreign)

    async def _withdraw_private(self) -> None:
        while self._private:
            turn = self._private[0]
            history = await asyncio.to_thread(History.of, turn, self._policy().notebook)
            if not await self._notebook.upkeep.queue.drained(turn.owner_key):
                raise Unavailable("the notebook is failing")
            await self._notebook.store.write(_withdraw, history)
            if self._private[0] is turn:
                self._private.popleft()

    async def _take(self, rest: Resting) -> None:
        policy, caller = self._policy(), rest.caller
        if not (name := writer_of(policy)):
            return
        target = target_for(name, policy, caller)
        needs_key = target.key is None and caller.has_key
        key = self._keys.get((caller.owner_key, caller.format)) if needs_key else {}
        if key is None or await self._is_used_up(name, policy, caller.owner_key):
            return
        if not (batch := await self._batch_for(rest, target, policy)):
            return
        await self._withdraw_private()
        if held := await self._notebook.store.write(_claim, rest, batch, self._due(policy)):
            started, models = time.monotonic(), self._services.models
            answer = await calling.ask(batch.text, target, key, self._send, models)
            bill = calling.bill_of(answer, batch.text, target.price(policy.prices), models)
            self._charge(caller.owner_key, name, bill, policy)
            outcome, facts = "failed", Counter[str]()
            try:
                outcome, facts = await self._settle(name, held, batch, answer)
            finally:  # it has been paid for, even if the store fails now
                report = Report(name, outcome, facts, bill, time.monotonic() - started)
                self._on_report(report, policy.logs)

    async def _batch_for(self, rest: Resting, target: Target, policy: Policy) -> Batch | None:
        store, withheld = self._notebook.store, withheld_from(target.name, policy)
        material = await store.read(material_for, rest)
        if not (messages := material.messages):
            return None
        if any(each.off_record or any_found(withheld, each.text) for each in messages):
            await store.write(for_writer.withdraw, messages[0].family_id)
        elif spent := [each.id for each in messages if each.paid_tries >= MOST_PAID_TRIES]:
            await store.write(for_writer.pass_over, spent, self.clock())
        else:
            room = calling.room_at(target)
            try:
                batch = await batch_of(material, self._notebook.models, withheld, room)
            except Unavailable as error:  # one of them may be what crashes the tagger
                await store.write(_delay, [each.id for each in messages], self.clock())
                self._failure = describe(error)
                return None
            if batch.lines:
                return batch
            await store.write(for_writer.pass_over, batch.ids, self.clock())
        return None

    async def _settle(
        self, name: str, held: Claim, batch: Batch, answer: Answer
    ) -> tuple[str, Counter[str]]:
        store = self._notebook.store
        proposals = proposals_in(answer.reply.text) if answer.reply else None
        if proposals is None:
            is_over = await store.write(for_writer.put_off, held, self.clock(), answer.is_paid)
            then = "the batch was given up" if is_over else "it will be tried again"
            self._failure = f"`{name}`: {answer.failure or 'its reply lists no facts'}; {then}"
            return "failed" if answer.failure else "unreadable", Counter()
        self._failure = None
        written = list(filter(None, (grounded(each, batch) for each in proposals)))
        await self._withdraw_private()
        if (kept := await store.write(keep_written, held, batch.given, written)) is None:
            await store.write(for_writer.put_off, held, self.clock(), True)
            return "overtaken", Counter()
        await self._notebook.notice_changes()  # the tagger gives each its topic
        return "done", kept + Counter(dropped=len(proposals) - len(written))

    async def _is_used_up(self, name: str, policy: Policy, owner: str) -> bool:
        budgets = self._services.dispatcher.budgets
        standings = await budgets.standings(policy.budgets, owner, self.clock())
        free = frozenset(filter(policy.is_free, [name]))
        return Course(standings=standings, free=free).used_up(name) is not None

    def _charge(self, owner: str, name: str, bill: Bill, policy: Policy) -> None:
        budgets = self._services.dispatcher.budgets
        if policy.is_wired:
            budgets.charge(owner, name, bill.cost, self.clock())
            budgets.warn_soon(policy.budgets, owner, self.clock())


@contextlib.contextmanager
def _noting(faults: list[str]) -> Iterator[None]:
    try:
        yield
    except Busy:
        pass  # slow is not failing, and the work comes round again
    except Exception as error:
        faults.append(describe(error))


def _claim(db: Connection, rest: Resting, batch: Batch, due: Due) -> Claim | None:
    """The conversation may have gone on while it waited for its turn."""
    if rest in for_writer.resting(db, due, rest.session_id) and is_unchanged(db, batch.given):
        return for_writer.claim(db, batch.ids, due.now, CLAIM_S)
    return None


def _delay(db: Connection, ids: list[int], now: float) -> None:
    if held := for_writer.claim(db, ids, now, CLAIM_S):
        for_writer.put_off(db, held, now, was_paid=False)


def _withdraw(db: Connection, history: History) -> None:
    place = locate(db, history)
    if family_id := place.family_id or (place.session and place.session.family_id):
        for_writer.withdraw(db, family_id)
