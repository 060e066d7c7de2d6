"""Why a chat request ended without a whole reply, as its record says it."""

from senter_proxy.pipeline.finish import CLIENT_LEFT, Result
from senter_proxy.turn import Json

LEFT, BROKE_OFF, UNREADABLE = "client-left", "upstream-broke-off", "unreadable-reply"
UNFINISHED = "unfinished"  # in an older log, which does not say who ended it
# The messages of other errors may quote the request or the reply.
_QUOTABLE = ("upstream_unreachable", "upstream_timeout", "budget_exceeded")


def failure_fields(done: Result, was_read: bool) -> Json:
    if done.status == 200 and done.whole_reply:
        return {}
    if error := done.error:
        detail = {"failure_detail": error.message} if error.code in _QUOTABLE else {}
        return {"failure": error.code.replace("_", "-")} | detail
    cause = _unfinished(done) if done.status == 200 and was_read else _by_status(done.status)
    return {"failure": cause} if cause else {}


def failure_in(record: Json) -> str | None:
    if "failure" in record:
        return str(record["failure"])
    is_cut_short = record["status"] == 200 and record.get("complete") is False
    return UNFINISHED if is_cut_short else _by_status(record["status"])


def _by_status(status: int) -> str | None:
    if status == CLIENT_LEFT:
        return LEFT
    return f"status-{status}" if status >= 400 else None


def _unfinished(done: Result) -> str:
    """Someone who presses Stop leaves half a reply too, and that is no fault of the upstream's."""
    if not done.is_drained:
        return LEFT
    given = done.attempts[-1].reply
    if given is None:
        return UNREADABLE
    return LEFT if given.finish_reason else BROKE_OFF
