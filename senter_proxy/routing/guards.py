"""Cheap checks that come first: whom the client asked for, and the request's shape."""

from senter_proxy.decision import Decision, Route, Source
from senter_proxy.models.local_llm.llm import LocalLLM
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.patterns import any_found
from senter_proxy.policy.rulebook import Clients
from senter_proxy.turn import Turn

BY_ALIAS, HOUSEKEEPING = "model-alias", "housekeeping"
OPENING = 300  # characters in which a client says what a housekeeping request is for
ROOM_FOR_AN_ANSWER = 32  # tokens; a lower limit is a probe of the upstream, or a label


def check(turn: Turn, settings: Settings, llm: LocalLLM | None) -> Decision | None:
    asked = turn.inbound.headers.get("x-senter-route", "").strip().lower()
    if asked in (Route.PASS, Route.ESCALATE):
        return Decision(Route(asked), "asked-by-header")
    if llm and turn.model in settings.policy.senter.aliases:
        if llm.ready and llm.can_serve(turn):
            return Decision(Route.DIRECT, BY_ALIAS, Source.RULE)
        return Decision(Route.PASS, "beyond-local-llm" if llm.ready else "model-unavailable")
    if is_housekeeping(turn, settings.rules.clients):
        return Decision(Route.PASS, HOUSEKEEPING)
    reason = _reason_to_escalate(turn)
    return Decision(Route.ESCALATE, reason) if reason else None


def is_housekeeping(turn: Turn, clients: Clients) -> bool:
    headers, openings = turn.inbound.headers, (turn.instructions[:OPENING], turn.words[:OPENING])
    return any(any_found(clients.housekeeping, opening) for opening in openings) or any(
        rule.header in headers and rule.match.found_in(headers[rule.header])
        for rule in clients.housekeeping_headers
    )


def _reason_to_escalate(turn: Turn) -> str | None:
    if turn.latest.role == "tool":
        return "tool-result"
    if turn.latest.role == "assistant":
        return "prefilled-reply"
    if turn.demand:
        return turn.demand
    if turn.partial:
        return "unseen-history"
    if _ends_with_an_instruction(turn):
        return "instructed"
    if turn.latest.attachments:
        return "attachment"
    if not turn.words:
        return "empty"
    if "\ufffd" in turn.words:
        return "undecodable"
    if turn.max_tokens is not None and turn.max_tokens < ROOM_FOR_AN_ANSWER:
        return "token-limit"
    return None


def _ends_with_an_instruction(turn: Turn) -> bool:
    """Then that is the request, unless it only repeats the system prompt, as aider's does."""
    last = turn.messages[-1]
    return last.role == "system" and turn.instructions.count(last.words[:OPENING]) == 1
