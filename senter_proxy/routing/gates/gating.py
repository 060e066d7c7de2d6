"""The gates on one request, and the changes that their rules may make to it."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from senter_proxy.policy.loading import Settings
from senter_proxy.policy.modes import Mode
from senter_proxy.policy.patterns import PatternTimeout
from senter_proxy.routing.gates import notification, search, tier
from senter_proxy.routing.gates.task import Task, Verdict
from senter_proxy.turn import Json, Reply, Turn
from senter_proxy.wire.contents import tool_name
from senter_proxy.wire.formats import format_of

_HIGH_EFFORTS = ("high", "xhigh", "max")


@dataclass(frozen=True)
class Gating:
    """Unless the policy lets a gate act, nothing is judged until the request is logged."""

    turn: Turn
    settings: Settings
    model: str  # that the request would go to
    may_act: bool
    may_edit: bool = True  # the effort and the tools
    may_switch: bool = True  # to the cheaper model

    @property
    def edits(self) -> bool:
        return bool(self._lower_effort or self._hidden_tools)

    @cached_property
    def cheaper_model(self) -> str | None:
        cheaper = self.settings.policy.gates.model_tier.cheaper_model.get(self.model)
        return cheaper if cheaper and self.may_switch and self._is_bounded else None

    def applied_to(self, body: Json) -> Json:
        body = body | self._lower_effort
        if self._hidden_tools:
            offered = body["tools"]
            body["tools"] = kept = [t for t in offered if tool_name(t) not in self._hidden_tools]
            if kept and "cache_control" in offered[-1]:  # it marks the end of the cached list
                kept[-1] = kept[-1] | {"cache_control": offered[-1]["cache_control"]}
            if not kept:  # providers refuse an empty list, and a choice among no tools
                for key in ("tools", "tool_choice", "parallel_tool_calls"):
                    body.pop(key, None)
        return body

    def as_dict(self) -> Json:
        """A tool loop's later calls repeat the first one's verdict only where it is acted on."""
        verdicts = {}
        with contextlib.suppress(PatternTimeout):
            if self._size or self._hidden_tools:
                verdicts["search"] = replace(self._web, acted=bool(self._hidden_tools))
            if self._size:
                acted = bool(self.cheaper_model or self._lower_effort)
                verdicts["model_tier"] = replace(self._size, acted=acted)
        return {name: verdict.as_dict() for name, verdict in verdicts.items()}

    @property
    def _is_bounded(self) -> bool:
        size = self._size if self.may_act and not self.turn.latest.attachments else None
        return size is not None and size.reason in tier.FAST

    @cached_property
    def _lower_effort(self) -> Json:
        if (
            not self.may_edit
            or self.model not in self.settings.policy.gates.model_tier.lower_effort
        ):
            return {}
        lowered = _lowered(self.turn.body, format_of(self.turn.inbound).effort_key)
        return lowered if lowered and self._is_bounded else {}

    @cached_property
    def _hidden_tools(self) -> list[str]:
        """Through a tool loop the words stay the same, and so does this."""
        may_hide = self.may_act and self.may_edit
        offered = _tools_to_hide(self.turn, self.settings) if may_hide else []
        return offered if offered and self._web.reason in search.NO_WEB else []

    @cached_property
    def _web(self) -> Verdict:
        return search.judge(Task.of(self.turn.words), self.settings.rules.gates)

    @cached_property
    def _size(self) -> Verdict | None:
        turn = self.turn
        if turn.latest.role != "user" or not turn.words:
            return None
        return tier.judge(Task.of(turn.words), self.settings.rules.gates, bool(turn.history))


def after(reply: Reply | None, failed: bool) -> Json:
    """The notification gate's record, if the turn has finished."""
    if not failed and (reply is None or reply.tool_calls):
        return {}
    text = reply.text if reply else ""
    verdict = notification.judge(text, notification.NotificationHints(blocking_failure=failed))
    return {"notification": verdict.as_dict() | {"reply_chars": len(text)}}


def _tools_to_hide(turn: Turn, settings: Settings) -> list[str]:
    policy = settings.policy
    setting = policy.gates.search.hide_tools
    is_on = policy.running_mode is Mode.CANARY if setting == "auto" else setting
    # Words that came with a tool's result may be the person's, changing the task.
    loop = takewhile(lambda said: said.role != "user", reversed(turn.spoken))
    if not is_on or turn.demand == "required-tool-call" or any(m.client_notes for m in loop):
        return []
    offered = map(tool_name, turn.body.get("tools") or ())
    return [name for name in offered if name in settings.rules.gates.web_tools]


def _lowered(fields: Any, keys: Sequence[str]) -> Json:
    key, *deeper = keys
    value = fields.get(key) if isinstance(fields, dict) else None
    if not deeper:
        return {key: "low"} if value in _HIGH_EFFORTS else {}
    inner = _lowered(value, deeper)
    return {key: {**value, **inner}} if value and inner else {}
