"""Recorded requests through the live pipeline, in a scratch notebook and with no upstream."""

import contextlib
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from senter_proxy.answers.direct import Generation
from senter_proxy.decision import Route
from senter_proxy.failure import Unavailable
from senter_proxy.handoff.memory.depth import Depth, depth_of
from senter_proxy.language.asking import asking_sentences
from senter_proxy.models.local_llm.llm import collect
from senter_proxy.models.understanding.hints import hints_for
from senter_proxy.notebook.content.items import Origin
from senter_proxy.pipeline import booking, finish
from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.services import Services
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.wiring.upstream import MAIN, NO_OTHER
from senter_proxy.replay import repeats
from senter_proxy.replay.bodies import Bodies
from senter_proxy.replay.figures import Outcome, Spend, costs
from senter_proxy.replay.live import Version
from senter_proxy.replay.readers import Request
from senter_proxy.replay.unlogged import Fit, fits_for
from senter_proxy.routing.gates import gating
from senter_proxy.turn import Inbound, Json, Reply, Turn
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.chat.chat_reply import assemble
from senter_proxy.wire.coding import Unreadable, serialise
from senter_proxy.wire.formats import FORMATS
from senter_proxy.wire.large.aside import alone

PATIENT_MS = 30_000  # so that a replay's result does not depend on how busy the machine is


@dataclass(frozen=True)
class Step:
    request: Request
    outcome: Outcome
    words: str
    answer: str | None  # ours
    recorded: str | None
    rewritten: Json | None
    versions: tuple[Version, Version] | None  # as it came and as it is sent, where they differ
    unexplained: float = 0.0  # the cost, with no proxy, of a cache miss that only a log shows
    pointers_save: float = 0.0


class Replayer:
    def __init__(self, home: Home, settings: Settings) -> None:
        policy = settings.policy
        changes = {
            # A replay shows what the policy does when it acts, whatever mode it is in now.
            "mode": policy.mode if policy.mode.acts else Mode.ACTIVE,
            "acknowledged": True,
            "senter": policy.senter.model_copy(update={"timeout_ms": PATIENT_MS}),
        }
        self.settings = replace(settings, policy=policy.model_copy(update=changes))
        self._now = 0.0
        self.services = Services(home, clock=lambda: self._now, home_only=True)
        self.pipeline = Pipeline(self.services, runs_jobs=False)
        self._fits: dict[str, Fit] = {}
        self._bodies = Bodies()

    async def steps(self, requests: Sequence[Request]) -> AsyncIterator[Step]:
        """Unlike single steps, with what agents' logs leave out. The requests are not changed."""
        self._fits = fits_for(requests, self.settings, self.services.models.tokens)
        index = self.services.notebook.index
        if index and all(request.stretch for request in requests):
            # Embedding an agent's own output would take five times as long as all the rest.
            index.unembedded = (Origin.TOOL, Origin.UPSTREAM, Origin.MATERIAL)
        for request in requests:
            with alone():
                step = await self.step(request)
            yield step

    async def step(self, request: Request, dry: bool = False) -> Step:
        """`dry`: look at what would happen, and leave the notebook and the cache as they are."""
        self._now, pipeline = request.time, self.pipeline
        settings = await self._settings_for(request)
        headers = request.headers | {"authorization": request.owner}
        fit = self._fits.get(request.stretch or "")
        body = fit.completed(request) if fit else request.body
        items_key = FORMATS[request.format].items_key
        raw = self._bodies.bytes_of(body, items_key) if request.stretch else serialise(body)
        parsed = body if request.stretch else None  # a log's, which its reader has built
        inbound = Inbound(raw, headers, request.time, format=request.format, parsed=parsed)
        started, turn = time.perf_counter(), None
        with contextlib.suppress(Unreadable):  # the plan meets it again, and gives the reason
            turn = await pipeline.read(inbound, settings)
        waiting = time.perf_counter()
        await self._catch_up_for(turn)
        started += time.perf_counter() - waiting
        acting, _ = await pipeline.acts_on(inbound, settings)
        if not acting:
            inbound, turn = replace(inbound, headers=headers | {"x-senter-route": "escalate"}), None
        plan = await pipeline.plan(inbound, settings, turn, dry=dry, acting=acting)
        ours = await _local_reply(plan)
        took_ms = round((time.perf_counter() - started) * 1000, 2)
        recorded = _recorded_reply(request)
        counted = None if request.failed else recorded or ours or Reply("")
        is_rewritten = plan.is_rewritten and not plan.decision.route.is_local
        escalates = plan.decision.route is Route.ESCALATE
        result = finish.Result.supposed(plan, 200, counted)
        spend, unexplained = Spend.of(result, self.services.models.tokens), 0.0
        if fit and spend and plan.account:
            prompt = plan.account.original
            spend, unexplained = fit.as_billed(request, spend, prompt.prefixes[prompt.opening][1])
        repeated = repeats.saving_of(plan, spend, self.services.models.tokens) if spend else 0.0
        outcome = Outcome(
            route=plan.decision.route,
            intent=plan.decision.intent,
            reason=plan.decision.reason if acting else "outside-canary",
            ms=took_ms,
            handoff_bytes=result.handoff_bytes,
            gates=plan.gates() | (gating.after(recorded, request.failed) if escalates else {}),
            spend=spend,
            upstream=plan.upstream,
            dispatch=plan.dispatch,
        )
        if not dry:
            # The next request's history holds the recorded reply, so the notebook gets that one.
            reply = counted and replace(counted, id=request.reply_id)
            self._keep(replace(result, reply=result.reply and reply), outcome.spend)
        return Step(
            request,
            outcome,
            words=plan.turn.words if plan.turn else "",
            answer=ours.text if ours else None,
            recorded=recorded.as_message().as_record if recorded else None,
            rewritten=plan.outgoing.rewritten(body) if is_rewritten else None,
            versions=_versions(plan, body),
            unexplained=unexplained,
            pointers_save=repeated * (fit.ratio if fit else 1),
        )

    async def _catch_up_for(self, turn: Turn | None) -> None:
        """Only with what this turn can read, since the rest is quicker done in batches."""
        words = turn.words if turn and turn.latest.role != "tool" else None
        asks = words is not None and _asks_something(words)
        await self.services.notebook.caught_up(vectors=asks, facts=words is not None)

    def _keep(self, result: finish.Result, spend: Spend | None) -> None:
        finish.conclude(self.services, result)
        booking.mark(self.services, result)
        if spend and (upstream := result.plan.upstream) and self.settings.policy.budgets:
            booking.charge(self.services, result.plan, {upstream: costs([spend])["proxy"]})

    async def _settings_for(self, request: Request) -> Settings:
        """A recording names its upstream, by which its prices are looked up."""
        policy, wire = self.settings.policy, FORMATS[request.format]
        profiles, others = self.services.profiles, policy.upstreams
        if request.upstream and all(each.url != request.upstream for each in others.values()):
            upstream = wire.upstream_in(policy.upstream)
            changes = {"url": request.upstream, "messages": NO_OTHER}
            policy = policy.model_copy(update={"upstream": upstream.model_copy(update=changes)})
        for name in (MAIN, *others):
            target = Target.of(policy, wire, renames=True, name=name)
            model = target.model or str(request.body.get("model") or "")
            for each in (model, policy.gates.model_tier.cheaper_model.get(model, model)):
                profiles.listing(target.url, each)
        await profiles.settled()
        return replace(self.settings, policy=policy)


@contextlib.asynccontextmanager
async def replaying(settings: Settings) -> AsyncIterator[Replayer]:
    with tempfile.TemporaryDirectory(prefix="senter-replay-") as scratch:
        replayer = Replayer(Home(Path(scratch)), settings)
        try:
            replayer.services.follow(replayer.settings)
            replayer.services.models.understanding.be_patient()
            await replayer.services.settled()
            yield replayer
        finally:
            await replayer.services.close()


def _versions(plan: Plan, body: Json) -> tuple[Version, Version] | None:
    is_moved = plan.upstream != plan.course.asked
    if plan.decision.route.is_local or not plan.upstream or not (plan.is_rewritten or is_moved):
        return None
    # A private conversation goes to its own upstream even for a comparison.
    original = plan.targeting.as_it_came(
        plan.upstream if plan.course.is_private else plan.course.asked
    )
    before, after = (
        Version(each.target.name, each.rewritten(body) or body)
        for each in (original, plan.outgoing)
    )
    return None if before == after else (before, after)


def _asks_something(words: str) -> bool:
    return (
        depth_of(words, has_tools=False, is_advice=False) is not Depth.FACTS
        or hints_for(words).may_look_up
        or bool(asking_sentences(words[:2000]))
    )


async def _local_reply(plan: Plan) -> Reply | None:
    if plan.answer and plan.answer.job:
        return Reply(f"[the {plan.decision.intent} plugin's result; a replay calls no service]")
    if isinstance(plan.generated, Generation):
        with contextlib.suppress(Unavailable):
            return await collect(plan.generated.chunks())
        return None
    return (
        Reply(plan.answer.text) if plan.answer and plan.decision.route.is_local else plan.generated
    )


def _recorded_reply(request: Request) -> Reply | None:
    if request.reply is None:
        return None
    message, content = request.reply, request.reply.get("content")
    if isinstance(content, list):
        texts = (str(part.get("text", "")) for part in content if isinstance(part, dict))
        message = message | {"content": "\n".join(texts)}
    with contextlib.suppress(Unreadable):
        return assemble([{"choices": [{"message": message}], "usage": request.usage}], ended=True)
    return None
