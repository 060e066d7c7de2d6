"""What a finished request tells dispatch: who answered it, and what each upstream will bill."""

from collections import defaultdict
from collections.abc import Mapping

from senter_proxy.handoff.outgoing import Attempt
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.pipeline.finish import CLIENT_LEFT, Result
from senter_proxy.pipeline.plan import Plan
from senter_proxy.pipeline.services import Services
from senter_proxy.pipeline.targeting import terms
from senter_proxy.turn import Reply
from senter_proxy.wire.writer import cache_use, counts

BYTES_PER_TOKEN = 4  # of a request that cannot be read


def mark(services: Services, result: Result) -> None:
    """Note who gave the reply, by which the conversation's next request is known."""
    plan, course = result.plan, result.plan.course
    if plan.turn and plan.settings.policy.has_a_choice and (plan.upstream or course.is_private):
        reply = result.reply if plan.upstream else None
        services.dispatcher.keep(plan.turn, reply, course, plan.upstream or course.to, plan.shadow)


def charge(services: Services, plan: Plan, amounts: Mapping[str, float]) -> None:
    budgets, policy = services.dispatcher.budgets, plan.settings.policy
    owner, now = plan.course.owner, plan.targeting.request.inbound.received_at
    for upstream, amount in amounts.items():
        budgets.charge(owner, upstream, amount, now)
    if amounts and policy.budgets:
        budgets.warn_soon(policy.budgets, owner, now)


def charges(result: Result, counter: TokenCounter) -> dict[str, float]:
    """By upstream. One that the client did not wait for has read the prompt all the same."""
    charged: dict[str, float] = defaultdict(float)
    for attempt in result.attempts if result.plan.settings.policy.is_wired else ():
        is_abandoned = attempt is result.attempts[-1] and result.status == CLIENT_LEFT
        if attempt.is_billed or (is_abandoned and attempt.status is None):
            charged[attempt.outgoing.target.name] += _cost(attempt, result.plan, counter)
    return charged


def must_count(result: Result) -> bool:
    """Whether `charges` may have to count a prompt that nobody has counted yet."""
    unreported = (
        each for each in result.attempts if not (each.reply and counts(each.reply)[0] > 0)
    )
    return result.plan.settings.policy.is_wired and any(not a.outgoing.forecast for a in unreported)


def _cost(attempt: Attempt, plan: Plan, counter: TokenCounter) -> float:
    """By the usage that it reports, and by our own count of whatever it does not."""
    target, forecast = attempt.outgoing.target, attempt.outgoing.forecast
    policy = plan.settings.policy
    price = terms(target, plan.turn, policy)[0] if plan.turn else target.price(policy.prices)
    reply = attempt.reply or Reply("", finish_reason=None)
    (prompt, output, _), (cached, written) = counts(reply), cache_use(reply.usage or {})
    if prompt <= 0:
        unread = len(plan.targeting.request.inbound.raw) // BYTES_PER_TOKEN
        known = forecast.bill.sent.tokens if forecast else 0
        prompt, cached, written = (
            known or (counter.of_prompt(plan.turn) if plan.turn else unread),
            0,
            0,
        )
    if output <= 0 or reply.finish_reason is None:
        output = max(output, counter.count(reply.reasoning + reply.as_message().as_record))
    cached, written = (min(max(0, each or 0), prompt) for each in (cached, written))
    return price.of_prompt(prompt, cached, written) + price.of_reply(output)
