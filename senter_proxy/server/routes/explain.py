"""What the proxy would do with a request, found by the same pipeline and without doing it."""

from dataclasses import replace

from senter_proxy.pipeline.pipeline import Pipeline
from senter_proxy.pipeline.plan import Plan
from senter_proxy.policy.loading import Settings
from senter_proxy.server.chat.route import not_acting
from senter_proxy.turn import Inbound, Json
from senter_proxy.wire.coding import Unreadable
from senter_proxy.wire.formats import read_body


async def explain(pipeline: Pipeline, inbound: Inbound, settings: Settings) -> Json:
    inbound = replace(inbound, format=_format_by_shape(inbound, settings))
    settings = settings.for_messages if inbound.format == "messages" else settings
    if pipeline.acts_on(inbound, settings):
        plan = await pipeline.plan(inbound, settings, dry=True)
        return _described(plan, inbound, settings.policy.upstream.model)
    described = _described(Plan(not_acting(settings), settings), inbound, None)
    if settings.policy.running_mode.decides:
        beside = await pipeline.plan(inbound, settings, shadow=True)
        described["shadow"] = _described(beside, inbound, settings.policy.upstream.model)
    return described


def _format_by_shape(inbound: Inbound, settings: Settings) -> str:
    try:
        body = read_body(inbound, settings)
    except Unreadable:
        return "chat"
    if "messages" not in body and "input" in body:
        return "responses"
    return "messages" if "anthropic-version" in inbound.headers or "system" in body else "chat"


def _described(plan: Plan, inbound: Inbound, model: str | None) -> Json:
    described: Json = plan.decision.as_dict()
    if plan.decision.route.is_local:
        return described | (
            {"answer": plan.answer.text} if plan.answer and plan.answer.text else {}
        )
    if gates := plan.gates():
        described["gates"] = gates
    try:
        own = plan.turn.body if plan.turn else read_body(inbound, plan.settings)
    except Unreadable:
        return described | {"upstream_request": inbound.raw[:10_000].decode(errors="replace")}
    body = plan.rewritten() or own | ({"model": model} if model else {})
    return described | {"upstream_request": body}
