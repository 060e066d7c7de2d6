"""One record for each request. It holds no conversation text, credential or query string."""

import asyncio
import secrets
import time

import structlog

from senter_proxy.decision import Decision, Route
from senter_proxy.models.roster import Models
from senter_proxy.pipeline.plan import Plan
from senter_proxy.policy.access import Logs
from senter_proxy.policy.home import Home
from senter_proxy.replay.figures import Spend
from senter_proxy.routing.gates import gating
from senter_proxy.server.chat.delivery import CLIENT_LEFT, Delivery
from senter_proxy.server.telemetry.decision_file import DecisionFile
from senter_proxy.server.telemetry.metrics import Metrics
from senter_proxy.turn import Json

log = structlog.get_logger()

DAY = 86_400
EXPIRE_EVERY_S = 3600


class RequestLog:
    def __init__(self, home: Home, models: Models) -> None:
        self._models = models
        self._file = DecisionFile(home)
        self.metrics = Metrics()
        self._expired: tuple[Logs, float] | None = None  # by which settings, and in which hour

    def relayed(
        self, method: str, path: str, decision: Decision, status: int, took_s: float, **more: str
    ) -> None:
        fields = {"method": method, "path": path[:200], "status": status, "ms": _ms(took_s)}
        record: Json = {**decision.as_dict(), **fields, **more}
        log.info("request", **record)
        self.metrics.count(record)

    def chat(
        self, done: Plan, decided: Plan, delivery: Delivery, decide_s: float, took_s: float
    ) -> None:
        handoff = decided.handoff
        record: Json = {
            "id": decided.turn.inbound.id if decided.turn else secrets.token_hex(8),
            **done.decision.as_dict(),
            "mode": done.settings.policy.running_mode.value,
            "status": delivery.status,
            "decide_ms": _ms(decide_s),
            "encoder_ms": round(decided.encoder_ms, 2),
            "ms": _ms(took_s),
            "handoff_bytes": handoff.size if handoff else 0,
        }
        if delivery.is_read:
            record["complete"] = bool(delivery.reply and delivery.reply.finish_reason)
        if decided.turn:
            record["format"] = decided.turn.inbound.format
        if decided.decision.route is Route.ESCALATE:
            failed = delivery.status >= 400 and delivery.status != CLIENT_LEFT
            record["gates"] = decided.gates() | gating.after(delivery.reply, failed)
        if decided.shadow:
            record["shadow"] = decided.decision.as_dict()
        if delivery.fallback:
            record["fallback"] = delivery.fallback
        log.info("request", **record)
        spend = None
        if done.settings.policy.running_mode.decides:
            spend = Spend.of(decided, delivery.reply, self._models.tokens, delivery.wasted_output)
            stored = {
                "time": round(time.time(), 3),
                **record,
                "spend": spend and spend.model_dump(),
            }
            self._file.append(stored, done.settings.policy.logs.max_bytes)
        self.metrics.count(record, spend)

    async def expire_if_due(self, logs: Logs) -> None:
        now = time.time()
        due = (logs, now // EXPIRE_EVERY_S)
        if logs.retention_days and due != self._expired:
            self._expired = due
            await asyncio.to_thread(self._file.erase_before, now - logs.retention_days * DAY)

    def close(self) -> None:
        self._file.close()


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 2)
