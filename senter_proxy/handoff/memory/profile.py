"""The profile as a new conversation gets it, for the person to see."""

from collections.abc import Callable

from sqlalchemy import Connection

from senter_proxy.handoff.memory.fact_lines import FactLines, Known, profile_of
from senter_proxy.handoff.memory.retrieval import FRAME
from senter_proxy.handoff.memory.sharing import memory_budget, withheld_from
from senter_proxy.notebook.content.items import Fact
from senter_proxy.notebook.content.sessions import Place, everything_of
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.policy.patterns import any_found
from senter_proxy.policy.schema import Policy
from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.turn import Json


def profile_shown(
    db: Connection, owner_id: int, speaker: str | None, policy: Policy, count: Callable[[str], int]
) -> Json:
    """Its lines for the main upstream, and each fact that belongs in it and is not, with why."""
    known = current_facts(db, Place(owner_id, apart=False, speaker=speaker))
    withheld, (budget, setting) = withheld_from(MAIN, policy), _budget(policy)
    lines = FactLines(Known(known), (), count, lambda fact: not any_found(withheld, fact.text))
    lines.add(profile_of(known), budget)
    sent = {fact.id for group in lines.chosen.values() for fact in group}
    seen = {fact.id for fact in known}

    def why_not(fact: Fact) -> str:
        if fact.speaker not in (None, speaker):
            return f"goes only with messages from {fact.speaker}"
        if fact.id not in seen:
            return "from a conversation that is kept apart"
        if any_found(withheld, fact.text):
            return "a private rule holds it back"
        return f"no room under {setting}"

    everything = reversed(current_facts(db, everything_of(owner_id)))
    missing = (fact for fact in everything if fact.is_in_profile and fact.id not in sent)
    return {
        "budget": budget,
        "tokens": lines.spent,
        "lines": [
            {"line": line, "facts": list(map(_entry, lines.chosen[line]))} for line in lines.lines
        ],
        "left_out": [_entry(fact) | {"why": why_not(fact)} for fact in missing],
    }


def _budget(policy: Policy) -> tuple[int, str]:
    """With the setting that limits it."""
    if not policy.upstream.memory:
        return 0, "upstream.memory: false"
    if policy.notebook.scope == "conversation":
        return 0, "notebook.scope: conversation"
    room = max(0, memory_budget(policy) - FRAME)
    if room < policy.notebook.profile_tokens:
        return room, "notebook.memory_tokens and handoff.max_tokens"
    return policy.notebook.profile_tokens, "notebook.profile_tokens"


def _entry(fact: Fact) -> Json:
    shown = {name: getattr(fact, name) for name in ("id", "text", "topic", "pin")}
    return shown | {"created_at": fact.time}
