"""A finished request's three bills, each by part and with its cache miss.

One is what was paid, by the provider's usage where it gave any. The other two are the estimates
with and without the proxy, which are modelled alike so that they can be compared.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from propcache import cached_property
from pydantic import BaseModel

from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.cost.misses import Miss, miss_in
from senter_proxy.handoff.cost.outlines import Earlier, Outline
from senter_proxy.handoff.cost.parts import OUTPUT, PARTS, Shape
from senter_proxy.handoff.cost.prompt_cache import Cache
from senter_proxy.handoff.cost.sending import Sending
from senter_proxy.handoff.outgoing import Attempt, Outgoing
from senter_proxy.handoff.settlement import Settlement
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.targeting import terms
from senter_proxy.policy.wiring.upstream import Price
from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.upstreams.target import Target

PAID, NO_PROXY, PROXY = "paid", "no_proxy", "proxy"


class Itemised(BaseModel):
    """It holds no text."""

    parts: dict[str, float] = {}  # they add up to the bill
    miss: Miss | None = None
    is_reported: bool = False


@dataclass(frozen=True)
class Itemising:
    plan: Plan
    account: Account
    settlement: Settlement
    attempts: Sequence[Attempt]
    reply: Reply | None
    is_supposed: bool  # the client's own request was sent, and the plan was not
    answered_by: Target | None = None  # in that case, if it is known

    @cached_property
    def instructions(self) -> str:
        """The digest of all that the client puts before the first message."""
        prompt = self.account.original
        spoken = (at for at, each in enumerate(prompt.messages) if each and each.is_spoken)
        return prompt.prefixes[next(spoken, 0) - 1][0]

    def outlines(self) -> Json:
        """For the ledger. A local answer leaves the upstream's cache as it was."""
        own = {name: now.model_dump() for name, (_, now) in self._outlines.items()}
        return (self._earlier.outlines if self._earlier else {}) | own

    def bills(self, counter: TokenCounter, output: int, proxied_output: int) -> dict[str, Itemised]:
        shapes: dict[int, Shape] = {}

        def parts_of(sending: Sending, output: int) -> dict[str, float]:
            if id(sending.prompt) not in shapes:
                shapes[id(sending.prompt)] = Shape(sending.prompt)
            parts = shapes[id(sending.prompt)].split(sending.use, sending.price, sending.unseen)
            return parts | {OUTPUT: sending.price.of_reply(output)}

        paid = [parts_of(each, output_tokens(reply, counter)) for each, reply in self._paid]
        parts = {
            PAID: {part: sum(each.get(part, 0.0) for each in paid) for part in PARTS},
            NO_PROXY: parts_of(self._unproxied, output),
        }
        if sent := self._sendings.get(PROXY):  # with every round of our tools
            parts[PROXY] = parts_of(replace(sent, use=self.settlement.bill.sent), proxied_output)
        return {
            name: Itemised(
                parts={part: round(x, 9) for part, x in parts.get(name, {}).items() if x > 0},
                miss=self._miss(name),
                is_reported=name in self._sendings and self._sendings[name].is_reported,
            )
            for name in (PAID, NO_PROXY, PROXY)
        }

    @cached_property
    def _sendings(self) -> dict[str, Sending]:
        """For each bill, the request that the conversation goes on from."""
        sendings, sent = {NO_PROXY: self._unproxied}, self.settlement.sent
        if sent:
            sendings[PROXY] = self._sending(sent)
        if self.is_supposed:
            sendings[PAID] = self._paid[0][0]
        elif own := [each for each in self._billed if each.outgoing is sent]:
            sendings[PAID] = self._reported(sendings[PROXY], own[-1].reply)
        return sendings

    @cached_property
    def _paid(self) -> list[tuple[Sending, Reply | None]]:
        if not self.is_supposed:
            calls = [(self._sending(each.outgoing), each.reply) for each in self._billed]
            return [(self._reported(sending, reply), reply) for sending, reply in calls]
        sending = self._unproxied
        if self.answered_by:  # shadow renames no model, and follows fallbacks and budgets
            target = self.answered_by.asked_for(self._turn, self.plan.targeting.services.profiles)
            if (target.name, target.model) != (sending.target.name, sending.target.model):
                price, cache = self._terms(target)
                sending = replace(sending, price=price, cache=cache)
            if target.name != sending.target.name:
                sending = replace(sending, target=target)
        return [(self._reported(sending, self.reply), self.reply)]

    @property
    def _billed(self) -> list[Attempt]:
        return [each for each in self.attempts if each.is_billed and each.outgoing.forecast]

    @cached_property
    def _unproxied(self) -> Sending:
        account, target = self.account, (self.plan.asked or self.plan.original).target
        prompt, use = account.original, account.original_use
        cache, price = account.original_cache, account.original_price
        return Sending(target, prompt, prompt, cache, price, use, use)

    def _sending(self, outgoing: Outgoing) -> Sending:
        assert outgoing.forecast
        account, plan, target = self.account, self.plan, outgoing.target
        prompt = outgoing.layout.prompt if outgoing.layout else account.elsewhere
        is_switched = target.model != plan.original.target.model
        return Sending(
            target,
            prompt=prompt or account.original,
            original=account.original,
            cache=self._terms(target)[1] if is_switched else account.cache,
            price=outgoing.forecast.bill.price,
            expected=outgoing.forecast.bill.sent,
            use=outgoing.forecast.bill.sent,
            is_gated=bool(plan.gating and plan.gating.edits) and outgoing is not plan.original,
        )

    @property
    def _turn(self) -> Turn:
        assert self.plan.turn
        return self.plan.turn

    def _reported(self, sending: Sending, reply: Reply | None) -> Sending:
        return sending.as_reported(reply, self._turn.partial) if reply else sending

    def _terms(self, target: Target) -> tuple[Price, Cache]:
        return terms(target, self._turn, self.plan.settings.policy)

    @cached_property
    def _earlier(self) -> Earlier | None:
        plan, outlines = self.plan, self.plan.targeting.services.outlines
        assert plan.history
        return outlines.find(plan.history, plan.shadow, self.account.ledger, self.instructions)

    @cached_property
    def _outlines(self) -> dict[str, tuple[Outline | None, Outline]]:
        """For each bill, the last request's and this one's."""
        outlines = {}
        for name, sending in self._sendings.items():
            before = self._earlier.outline(name) if self._earlier else None
            outlines[name] = before, sending.outline(self._turn, self.instructions, before)
        return outlines

    def _miss(self, name: str) -> Miss | None:
        earlier, (before, now) = self._earlier, self._outlines.get(name, (None, None))
        if not (earlier and before and now):
            return None
        new_messages = now.depth - earlier.replied_at + earlier.depth - before.depth
        return miss_in(self._sendings[name], now, before, new_messages)


def output_tokens(reply: Reply | None, counter: TokenCounter) -> int:
    if reply is None:
        return 0
    reported = (reply.usage or {}).get("completion_tokens")
    return reported if isinstance(reported, int) else counter.count(reply.as_message().as_record)
