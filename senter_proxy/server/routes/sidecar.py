"""POST /v1/workflows/…: the gates, as the Hermes plugin Local System One calls them."""

import time
from typing import Annotated, Any

from aiohttp import web
from pydantic import AfterValidator, BaseModel, StrictInt, ValidationError, model_validator

from senter_proxy.decision import Source
from senter_proxy.language.text import well_formed
from senter_proxy.policy.rulebook import GateRules
from senter_proxy.routing.gates import notification, search, tier
from senter_proxy.routing.gates.task import EDGE, Task, Verdict
from senter_proxy.server.intake import SETTINGS
from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable, parse_request, serialise

PREFIX = "/v1/workflows/"
LARGEST_REQUEST = 2**20
BACKEND = "senter-proxy"


def _has_words(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty")
    return text


Words = Annotated[str, AfterValidator(_has_words)]


class _Request(BaseModel):
    request_id: str | StrictInt | None = None

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: Json) -> Json:
        given = {key: value for key, value in fields.items() if value is not None}
        return {k: well_formed(v) if isinstance(v, str) else v for k, v in given.items()}


class _OnATask(_Request):
    task: Words
    context: str | dict[str, Any] | list[Any] = ""


class _Search(_OnATask, search.SearchHints): ...


class _Tier(_OnATask, tier.TierHints):
    task_type: str = "auto"


class _Notification(_Request, notification.NotificationHints):
    event: Words
    context: dict[str, Any] = {}


def _search_gate(body: Json, rules: GateRules) -> tuple[str, Verdict, Json]:
    asked = _Search.model_validate(body, strict=True)
    verdict = search.judge(Task.of(asked.task), rules, asked)
    return asked.task, verdict, {
        "decision": verdict.decision,
        "should_search": verdict.decision == "search",
        "probability_search": round(verdict.score, 4),
    }  # fmt: skip


def _model_tier_gate(body: Json, rules: GateRules) -> tuple[str, Verdict, Json]:
    asked = _Tier.model_validate(body, strict=True)
    verdict = tier.judge(Task.of(asked.task), rules, bool(asked.context), asked)
    return asked.task, verdict, {
        "tier": verdict.decision,
        "difficulty_score": verdict.score * 4,
        "probability_strong": verdict.score,
    }  # fmt: skip


def _notification_gate(body: Json, _: GateRules) -> tuple[str, Verdict, Json]:
    asked = _Notification.model_validate(body, strict=True)
    verdict = notification.judge(asked.event, asked)
    return asked.event, verdict, {
        "delivery": verdict.decision,
        "notify_now": verdict.decision == "notify_now",
        "priority_score": verdict.score * 4,
    }  # fmt: skip


GATES = {
    "search-gate": _search_gate,
    "model-tier-gate": _model_tier_gate,
    "notification-gate": _notification_gate,
}


async def answer(request: web.Request) -> web.Response:
    """Nothing under this path is relayed: the plugin posts conversation text to other gates too."""
    rules = request[SETTINGS].rules.gates
    name = request.path.removeprefix(PREFIX).rstrip("/")
    if name not in GATES or request.method != "POST":
        return _reply({"error": "not_found", "detail": f"POST one of: {', '.join(GATES)}"}, 404)
    try:
        raw = await request.clone(client_max_size=LARGEST_REQUEST + 1).read()
        started, body = time.perf_counter(), parse_request(raw)
        text, verdict, own = GATES[name](body, rules)
    except web.HTTPRequestEntityTooLarge:
        return _invalid("body", "is larger than 1 MiB")
    except Unreadable:
        return _invalid("body", "must be a JSON object")
    except ValidationError as invalid:
        error = invalid.errors()[0]
        return _invalid(str(error["loc"][0]), error["msg"].removeprefix("Value error, "))
    workflow, is_rule = name.replace("-", "_"), verdict.source is Source.RULE
    return _reply(
        {
            "workflow": workflow,
            **own,
            "decision_source": verdict.source.value,
            "reason": verdict.reason,
            "confidence": round(verdict.confidence, 4),
            "backend": BACKEND,
            "route_reason": f"{workflow}:{verdict.reason}",
            "token_count": 0 if is_rule else len(text[:EDGE].split()),
            "latency_ms": round((time.perf_counter() - started) * 1000, 3),
            "request_id": body.get("request_id"),
        }
    )


def _invalid(field: str, fault: str) -> web.Response:
    return _reply({"error": "invalid_request", "field": field, "detail": f"{field}: {fault}"}, 400)


def _reply(body: Json, status: int = 200) -> web.Response:
    return web.Response(body=serialise(body), status=status, content_type="application/json")
