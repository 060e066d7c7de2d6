"""What a finished request tells dispatch: who answered it, and what each upstream will bill."""

from collections import defaultdict

from senter_proxy.handoff.outgoing import Attempt
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.pipeline.finish import CLIENT_LEFT, Result
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.services import Services
from senter_proxy.pipeline.targeting import terms
from senter_proxy.turn import Reply
from senter_proxy.wire.writer import cache_use, counts

BYTES_PER_TOKEN = 4  # of a request that cannot be read


def book(services: Services, result: Result) -> None:
    plan, dispatcher = result.plan, services.dispatcher
    policy, course, now = (
        plan.settings.policy,
        plan.course,
        plan.targeting.request.inbound.received_at,
    )
    if plan.turn and policy.has_a_choice and (plan.upstream or course.is_private):
        reply = result.reply if plan.upstream else None
        dispatcher.keep(plan.turn, reply, course, plan.upstream or course.to, plan.shadow)
    if plan.shadow or not policy.is_wired:
        return
    charged = charges(result, services.models.tokens)
    for upstream, amount in charged.items():
        dispatcher.budgets.charge(course.owner, upstream, amount, now)
    if charged and policy.budgets:
        dispatcher.budgets.warn_soon(policy.budgets, course.owner, now)


def charges(result: Result, counter: TokenCounter) -> dict[str, float]:
    """By upstream. One that the client did not wait for has read the prompt all the same."""
    charged: dict[str, float] = defaultdict(float)
    for attempt in result.attempts:
        is_abandoned = attempt is result.attempts[-1] and result.status == CLIENT_LEFT
        if attempt.is_billed or (is_abandoned and attempt.status is None):
            charged[attempt.outgoing.target.name] += _cost(attempt, result.plan, counter)
    return charged


def _cost(attempt: Attempt, plan: Plan, counter: TokenCounter) -> float:
    """By the usage that it reports, and by our own count of whatever it does not."""
    target, policy, forecast = (
        attempt.outgoing.target,
        plan.settings.policy,
        attempt.outgoing.forecast,
    )
    price = terms(target, plan.turn, policy)[0] if plan.turn else target.price(policy.prices)
    reply = attempt.reply or Reply("", finish_reason=None)
    (prompt, output, _), (cached, written) = counts(reply), cache_use(reply.usage or {})
    if prompt <= 0:
        unread = len(plan.targeting.request.inbound.raw) // BYTES_PER_TOKEN
        own = counter.of_prompt(plan.turn) if plan.turn else unread
        prompt, cached, written = forecast.bill.sent.tokens if forecast else own, 0, 0
    if output <= 0 or reply.finish_reason is None:
        output = max(output, counter.count(reply.reasoning + reply.as_message().as_record))
    cached, written = (min(max(0, each or 0), prompt) for each in (cached, written))
    return price.of_prompt(prompt, cached, written) + price.of_reply(output)
