"""Choosing a request's target, and opening its account at that target's prices."""

from dataclasses import dataclass, replace

from senter_proxy.decision import Route
from senter_proxy.dispatch.conditions import Request
from senter_proxy.dispatch.course import Course
from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.cost.ledgers import previous_request
from senter_proxy.handoff.cost.prompt_cache import Cache, Prompt
from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.outgoing import Outgoing
from senter_proxy.handoff.shortening.inputs import prompt_limit
from senter_proxy.notebook.content.history import History
from senter_proxy.pipeline.services import Services
from senter_proxy.policy.schema import EscalationRule, Policy
from senter_proxy.policy.wiring.upstream import Price
from senter_proxy.routing.gates.gating import Gating
from senter_proxy.turn import Turn
from senter_proxy.upstreams.caching import LONG_WRITE_PREMIUM, Writes
from senter_proxy.upstreams.profiles import Profiles, Refused
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.cache_marks import RequestMarks, request_marks
from senter_proxy.wire.formats import format_of
from senter_proxy.wire.large.aside import aside_to_decide


@dataclass(frozen=True)
class Targeting:
    """For one request, on one course."""

    services: Services
    request: Request
    course: Course
    acting: bool = True

    def target(self, name: str) -> Target:
        request, course = self.request, self.course
        is_ours = self.acting and request.inbound.headers.get("x-senter-route") != Route.PASS
        wire, renames = format_of(request.inbound), is_ours or name != course.asked
        target = Target.of(request.settings.policy, wire, renames, name)
        if course.model and (name == course.asked or not target.renames):
            target = replace(target, model=course.model, renames=True)
        if course.is_private:  # `remember` would say that it has stored something
            target = replace(target, settings=target.settings.model_copy(update={"tools": False}))
        return target.asked_for(request.turn, self.services.profiles) if request.turn else target

    def order(self) -> tuple[str, ...]:
        """The upstreams that may take it. Those that are resting come last."""
        request, rests, owner = self.request, self.services.dispatcher.rests, self.course.owner
        names, now = self.course.upstreams(request.settings.policy), request.inbound.received_at
        if len(names) > 1:
            names.sort(key=lambda name: rests.includes(self.target(name), owner, now))
        return tuple(names)

    def as_it_came(self, name: str) -> Outgoing:
        """It needs no model and no notebook."""
        turn, foreign = self.request.turn, self.course.foreign_to(name)
        layout = turn and foreign and Layout(turn, self.services.models.tokens, foreign=foreign)
        return Outgoing(self.target(name), body=layout.body() if layout else None)

    async def as_asked(self, history: History, shadow: bool) -> Escalation:
        """To where it would go with no proxy."""
        services, turn, policy = self.services, self.request.turn, self.request.settings.policy
        assert turn
        target, layout = self.target(self.course.asked), Layout(turn, services.models.tokens)
        prompt = await _prompt(layout)
        found = await services.ledgers.find(history, shadow)
        price, cache = terms(target, turn, policy)
        account = Account(
            found.ledger, price, cache, prompt, price, cache, history.time, target.name
        )
        before = previous_request(history)
        if found.missed:
            account = account.after_a_missed_request(len(history.messages) - before)
        elif found.ledger.erasure and not found.ledger.requests and before:
            # Forgetting removes ledgers. Taking this history as uncached would invite a dear cut.
            place = await services.notebook.locate(history)
            if place.session and place.known >= before:
                since = len(history.messages) - before
                account = account.last_heard_of(since, place.session.last_touched)
        asked = Escalation(history, policy, target, account, layout)
        is_stale = found.voided and not found.missed
        return asked.with_ledger(unsigned=layout.stale_after_an_edit) if is_stale else asked

    async def at(self, name: str, asked: Escalation) -> Escalation:
        """At that upstream's prices, and with its own cache."""
        foreign = self.course.foreign_to(name)
        there = (
            replace(asked, as_sent=replace(asked.as_sent, foreign=foreign)) if foreign else asked
        )
        if name != asked.target.name:
            target = self.target(name)
            there = _switched(there, target, f"{target.model}@{name}")
            account = replace(there.account, upstream=name, elsewhere=await _prompt(there.as_sent))
            there = replace(there, account=account)
        return there.within_its_rights()

    async def ruled(self, asked: Escalation, rule: EscalationRule | None) -> "Targeting":
        """By the first rule that it meets. One that is there to save money must do so."""
        async for met, course in self.services.dispatcher.proposals(
            self.course, self.request, rule
        ):
            if met and (met.tier == "fast" or met.housekeeping) and course.to != self.course.to:
                here, there = await self.at(self.course.to, asked), await self.at(course.to, asked)
                if _is_too_small(there) or await aside_to_decide(
                    asked.turn, _loses_by_the_cache, here, there
                ):
                    continue
            return replace(self, course=course)
        return self


def gated(asked: Escalation, gating: Gating, profiles: Profiles) -> tuple[Escalation, Gating]:
    """To the gate's cheaper model, unless that was refused or would need the history cut."""
    if Refused.GATES in asked.target.profile.refused:
        gating = replace(gating, may_edit=False)
    if gating.cheaper_model is None:
        return asked, gating
    target = asked.target.switched_to(gating.cheaper_model, asked.turn, profiles)
    cheaper = _switched(asked, target, target.model)
    if _is_too_small(cheaper) or Refused.MODEL in target.profile.refused:
        return asked, replace(gating, may_switch=False)
    return cheaper, gating


def terms(target: Target, turn: Turn, policy: Policy) -> tuple[Price, Cache]:
    rules, price = target.caching, target.price(policy.prices)
    marks = request_marks(turn) if rules.writes is Writes.AT_MARKS else RequestMarks()
    if marks.are_long and price.cache_write:
        price = price.model_copy(update={"cache_write": price.input * LONG_WRITE_PREMIUM})
    return price, Cache(rules, marks)


async def _prompt(layout: Layout) -> Prompt:
    return await aside_to_decide(layout.turn, lambda: layout.prompt)


def _switched(asked: Escalation, target: Target, cache_name: str) -> Escalation:
    price, cache = terms(target, asked.turn, asked.policy)
    account = replace(asked.account, price=price, cache=cache)
    layout = replace(asked.as_sent, model=cache_name)
    return replace(asked, target=target, account=account, as_sent=layout)


def _is_too_small(there: Escalation) -> bool:
    limit = prompt_limit(there.turn, there.target)
    return limit is not None and there.account.original.tokens > limit


def _loses_by_the_cache(here: Escalation, there: Escalation) -> bool:
    """The reply is taken to be as long as the message, as a translation or a rewording is."""
    reply_tokens = here.as_sent.counter.of_message(here.turn.latest)

    def cost(at: Escalation, is_cold: bool = False) -> float:
        prompt, account = at.as_last_seen(at.ledger.sent_checkpoint).prompt, at.account
        cold = account.price.of_prompt(prompt.tokens, 0, account.cache.cacheable(prompt))
        return (cold if is_cold else account.cost(prompt)) + account.price.of_reply(reply_tokens)

    return cost(here) < cost(there) <= cost(here, is_cold=True)
