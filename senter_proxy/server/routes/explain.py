"""What the proxy would do with a request, found by the same pipeline and without doing it."""

from dataclasses import replace

from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.pipeline.plan import Plan
from senter_proxy.policy.loading import Settings
from senter_proxy.turn import Inbound, Json
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.formats import format_by_shape, read_body
from senter_proxy.wire.large.aside import aside


async def explain(pipeline: Pipeline, inbound: Inbound, settings: Settings) -> Json:
    wire = await aside(inbound, format_by_shape, inbound, settings)
    inbound = replace(inbound, format=wire.name)
    acting, turn = await pipeline.acts_on(inbound, settings)
    if acting:
        return await _described(await pipeline.plan(inbound, settings, turn, dry=True), inbound)
    described = await _described(await pipeline.not_acting(inbound, settings, turn), inbound)
    if settings.policy.running_mode.decides:
        beside = await pipeline.plan(inbound, settings, turn, shadow=True)
        described["shadow"] = await _described(beside, inbound)
    return described


async def _described(plan: Plan, inbound: Inbound) -> Json:
    described: Json = plan.decision.as_dict() | plan.whereabouts()
    if plan.decision.route.is_local:
        return described | (
            {"answer": plan.answer.text} if plan.answer and plan.answer.text else {}
        )
    if not plan.upstreams:
        return described | {"refused": plan.course.refusal().message}
    if fallbacks := plan.upstreams[1:]:
        described["fallbacks"] = list(fallbacks)
    if gates := plan.gates():
        described["gates"] = gates
    try:
        own = (
            plan.turn.body if plan.turn else await aside(inbound, read_body, inbound, plan.settings)
        )
    except Unreadable:
        return described | {"upstream_request": inbound.raw[:10_000].decode(errors="replace")}
    return described | {"upstream_request": plan.outgoing.rewritten(own) or own}
