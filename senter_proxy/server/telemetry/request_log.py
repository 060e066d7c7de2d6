"""One record for each request. It holds no conversation text, credential or query string."""

import asyncio
import secrets
import time
from collections.abc import Mapping
from dataclasses import replace

import structlog

from senter_proxy.decision import Decision, Route
from senter_proxy.models.roster import Models
from senter_proxy.pipeline.finish import CLIENT_LEFT, Result
from senter_proxy.pipeline.writer.writer import Report
from senter_proxy.policy.access import Logs
from senter_proxy.policy.home import Home
from senter_proxy.replay.figures import Side, Spend, Writing
from senter_proxy.routing.gates import gating
from senter_proxy.server.telemetry.decision_file import DecisionFile
from senter_proxy.server.telemetry.failures import failure_fields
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
        self,
        done: Result,
        decided: Result,
        charged: Mapping[str, float],
        took_s: float,
        was_read: bool,
    ) -> None:
        plan, policy = decided.plan, done.plan.settings.policy
        record: Json = {
            "id": plan.turn.inbound.id if plan.turn else secrets.token_hex(8),
            **done.plan.decision.as_dict(),
            **done.plan.whereabouts(),
            "mode": policy.running_mode.value,
            "status": done.status,
            "decide_ms": round(done.plan.decide_ms, 2),
            "encoder_ms": round(plan.encoder_ms, 2),
            "ms": _ms(took_s),
            "handoff_bytes": decided.handoff_bytes,
        }
        if was_read:
            record["complete"] = done.whole_reply is not None
        record |= failure_fields(done, was_read)
        if plan.turn:
            record["format"] = plan.turn.inbound.format
        if plan.decision.route is Route.ESCALATE:
            failed = done.status >= 400 and done.status != CLIENT_LEFT
            record["gates"] = plan.gates() | gating.after(done.reply, failed)
        if plan.shadow:
            record["shadow"] = plan.decision.as_dict() | plan.whereabouts()
        detours = {"failed": dict(done.failed), "left_out": list(done.left_out)}
        record |= {name: value for name, value in detours.items() if value}
        if charged:
            record["charged"] = {name: round(amount, 9) for name, amount in charged.items()}
        if fallbacks := [each.because for each in done.attempts if each.because]:
            record["fallback"] = fallbacks[-1]
        log.info("request", **record)
        spend = None
        if policy.running_mode.decides:
            if decided is not done and done.attempts:
                decided = replace(decided, answered_by=done.attempts[-1].outgoing.target)
            spend = Spend.of(decided, self._models.tokens)
            stored = {
                "time": round(time.time(), 3),
                **record,
                "spend": spend and spend.as_logged(),
            }
            self._file.append(stored, policy.logs.max_bytes)
        self.metrics.count(record, spend)

    def written(self, report: Report, logs: Logs) -> None:
        bill = report.bill
        used = Side(
            prompt=bill.prompt, cached=bill.cached, written=bill.written, output=bill.output
        )
        spend = Writing(
            price=bill.price, original=Side(), proxied=used, memory=bill.prompt + bill.output
        )
        record: Json = {
            "writer": report.upstream,
            "outcome": report.outcome,
            "ms": _ms(report.took_s),
            "facts": dict(report.facts),
            "charged": {report.upstream: round(bill.cost, 9)},
        }
        log.info("a batch for the writer", **record)
        stored = {"time": round(time.time(), 3), **record, "spend": spend.as_logged()}
        self._file.append(stored, logs.max_bytes)
        self.metrics.count_batch(record, spend)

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
