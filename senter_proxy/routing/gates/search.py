"""The search gate: does this need the public web?"""

import re
from typing import Literal

from pydantic import BaseModel

from senter_proxy.models.heads import load_gate_heads
from senter_proxy.policy.patterns import any_found
from senter_proxy.policy.rulebook import GateRules
from senter_proxy.routing.gates.task import EDGE, Task, Verdict

LONGEST_TRANSFORM = 600  # characters
# The reasons on which tools may be hidden.
NO_WEB = ("bounded_transform_task", "local_file_or_repo", "connected_app_data")
_WEB = ("explicit_public_web_instruction", "live_public_fact", "volatile_public_fact")
_THE_PERSONS_OWN = re.compile(r"\b(this|that|these|it|my|our|your|above|below|following)\b", re.I)


class SearchHints(BaseModel):
    freshness: Literal["auto", "current", "recent", "static"] = "auto"
    source_scope: Literal["auto", "public", "provided_only", "local_private"] = "auto"
    external_lookup_required: bool = False
    provided_context_sufficient: bool = False


def judge(task: Task, rules: GateRules, hints: SearchHints = SearchHints()) -> Verdict:  # noqa: B008
    if hints.external_lookup_required:
        return _search("explicit_public_lookup_required")
    if hints.source_scope in ("provided_only", "local_private"):
        return _no_search(f"source_scope_{hints.source_scope}")
    if hints.provided_context_sufficient:
        return _no_search("provided_context_sufficient")
    is_transform = any_found(rules.bounded_transform, task.instruction)
    is_sorting = any_found(rules.bounded_structured_transform, task.instruction)
    # Material that is only to be reworked may speak of anything, unless it is only an address.
    has_material = (is_transform or is_sorting) and not task.material.startswith("http")
    asked = f"{task.instruction} {task.afterword}" if has_material else task.text[:EDGE]
    web = next((name for name in _WEB if any_found(getattr(rules, name), asked)), None)
    if (
        web != _WEB[0]
        and hints.source_scope == "public"
        and hints.freshness in ("current", "recent")
    ):
        return _search(f"public_freshness_{hints.freshness}")
    if web:
        return _search(web)
    at_hand = task.material or _THE_PERSONS_OWN.search(asked)
    if is_transform and at_hand and len(task.text) <= LONGEST_TRANSFORM:
        no_web: str | None = NO_WEB[0]
    else:
        no_web = next((name for name in NO_WEB[1:] if any_found(getattr(rules, name), asked)), None)
    if no_web and len(task.text) <= EDGE and not any_found(rules.may_need_the_web, asked):
        return _no_search(no_web)
    odds = load_gate_heads()["search"].probabilities(task.text[:EDGE])
    return Verdict.estimated(odds["search"], "search", "no_search")


def _search(reason: str) -> Verdict:
    return Verdict.by_rule("search", reason, 1.0)


def _no_search(reason: str) -> Verdict:
    return Verdict.by_rule("no_search", reason, 0.0)
