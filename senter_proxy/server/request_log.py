"""One record for each request. It holds no conversation text, credential or query string."""

import json
import logging
import sys
import time
from logging.handlers import RotatingFileHandler

import structlog

from senter_proxy.decision import Decision
from senter_proxy.models.roster import Models
from senter_proxy.pipeline import Plan
from senter_proxy.policy.home import Home
from senter_proxy.replay.figures import Spend
from senter_proxy.server.delivery import Delivery
from senter_proxy.turn import Json

log = structlog.get_logger()

FILE_BYTES = 32 * 2**20
OLDER_FILES = 3


def configure_logging(level: int = logging.INFO) -> None:
    """Readable on a terminal, JSON otherwise."""
    renderer = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    # aiohttp's own reports of malformed requests quote them.
    logging.getLogger("aiohttp.server").disabled = True


class _DecisionFile(RotatingFileHandler):
    failing = False

    def handleError(self, record: logging.LogRecord) -> None:
        if not self.failing:
            log.error("the decision log cannot be written", file=self.baseFilename)
        self.failing = True


class RequestLog:
    def __init__(self, home: Home, models: Models) -> None:
        self._models = models
        self._file = _DecisionFile(
            home.decision_log, maxBytes=FILE_BYTES, backupCount=OLDER_FILES, delay=True
        )

    def relayed(
        self, method: str, path: str, decision: Decision, status: int, took_s: float
    ) -> None:
        fields = {"method": method, "path": path[:200], "status": status, "ms": _ms(took_s)}
        log.info("request", **decision.as_dict(), **fields)

    def chat(
        self, done: Plan, decided: Plan, delivery: Delivery, decide_s: float, took_s: float
    ) -> None:
        handoff = decided.handoff
        record: Json = {
            **done.decision.as_dict(),
            "mode": done.settings.policy.running_mode.value,
            "status": delivery.status,
            "complete": bool(delivery.reply and delivery.reply.finish_reason),
            "decide_ms": _ms(decide_s),
            "ms": _ms(took_s),
            "handoff_bytes": handoff.size if handoff else 0,
        }
        if decided.shadow:
            record["shadow"] = decided.decision.as_dict()
        if delivery.fallback:
            record["fallback"] = delivery.fallback
        log.info("request", **record)
        if done.settings.policy.running_mode.decides:
            spend = Spend.of(decided, delivery.reply, self._models.tokens, delivery.wasted_output)
            stored = {
                "time": round(time.time(), 3),
                **record,
                "spend": spend and spend.model_dump(),
            }
            self._file.handle(logging.makeLogRecord({"msg": json.dumps(stored)}))

    def close(self) -> None:
        self._file.close()


def _ms(seconds: float) -> float:
    return round(seconds * 1000, 2)
