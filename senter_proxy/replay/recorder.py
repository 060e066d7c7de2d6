"""`serve --record`: each chat request with its reply, as one line of JSON, without credentials."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import structlog

from senter_proxy.failure import describe
from senter_proxy.language.secrets import masked
from senter_proxy.notebook.content.history import digest
from senter_proxy.pipeline.plan import Plan
from senter_proxy.turn import Inbound, Json, Reply
from senter_proxy.wire.chat.chat_reply import message_of
from senter_proxy.wire.coding import Unreadable, serialise
from senter_proxy.wire.formats import read_turn
from senter_proxy.wire.large.aside import is_large

log = structlog.get_logger()

VERSION = 1
_KEY_FIELDS = (
    "api_key",
    "apikey",
    "authorization",
    "x-api-key",
    "access_token",
    "authorization_token",
)


class Recorder:
    def __init__(self, path: Path) -> None:
        self._file = os.fdopen(
            os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab", 0
        )
        self._failing = False
        self._large = ThreadPoolExecutor(1, "recorder")  # one, so that they stay in order

    def write(
        self, inbound: Inbound, plan: Plan, status: int, reply: Reply | None, took_s: float
    ) -> None:
        upstream = plan.targeting.target(plan.course.asked).url
        write = partial(self._write, inbound, plan, upstream, status, reply, took_s)
        if is_large(inbound):
            self._large.submit(write).add_done_callback(_report_failure)
        else:
            write()

    def _write(
        self,
        inbound: Inbound,
        plan: Plan,
        upstream: str,
        status: int,
        reply: Reply | None,
        took_s: float,
    ) -> None:
        settings = plan.settings
        try:
            turn = plan.turn or read_turn(inbound, settings)
        except Unreadable:
            return
        kept = ("x-senter-route", *(r.header for r in settings.rules.clients.header_rules))
        headers = {name: inbound.headers[name] for name in kept if name in inbound.headers}
        if turn.conversation_id:
            headers["x-senter-session"] = turn.conversation_id
        line: Json = {
            "senter_recording": VERSION,
            "time": round(inbound.received_at, 3),
            "owner": digest(turn.owner_key)[:12],
            "upstream": upstream,
            "headers": headers,
            "format": inbound.format,
            "request": _without_secrets(turn.body),
            "route": plan.decision.route,
            "status": status,
            "reply": _without_secrets(message_of(reply)) if reply and reply.finish_reason else None,
            "reply_id": reply and reply.id,
            "usage": reply and reply.usage,
            "ms": round(took_s * 1000, 1),
        }
        try:
            self._file.write(b"".join([serialise(line, about=len(inbound.raw)), b"\n"]))
        except OSError as error:
            if not self._failing:
                log.error("the recording cannot be written", cause=error.strerror)
            self._failing = True

    def close(self) -> None:
        self._large.shutdown()
        self._file.close()


def _report_failure(writing: Future[None]) -> None:
    if error := writing.exception():
        log.error("a finished request could not be recorded", cause=describe(error))


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            key: _without_secrets(item)
            for key, item in value.items()
            if key.lower() not in _KEY_FIELDS or not isinstance(item, str)
        }
    if isinstance(value, list):
        return list(map(_without_secrets, value))
    return masked(value) if isinstance(value, str) and not value.startswith("data:") else value
