"""Cheap checks that come first: whom the client asked for, and the request's shape."""

from senter_proxy.decision import Decision, Route, Source
from senter_proxy.models.local_llm.llm import LocalLLM
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.patterns import any_found
from senter_proxy.policy.rulebook import Clients, HeaderRule
from senter_proxy.routing.templates import is_background_task
from senter_proxy.turn import Turn

BY_ALIAS, HOUSEKEEPING = "model-alias", "housekeeping"
SUBAGENT, TEMPORARY = "sub-agent", "temporary-chat"
# Passed and not stored. One that resends a conversation still gets our notes in it, for the cache.
SIDE_REQUESTS = (HOUSEKEEPING, SUBAGENT, TEMPORARY)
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
    if side := _side_request(turn, settings.rules.clients):
        return Decision(Route.PASS, side)
    reason = _reason_to_escalate(turn, settings.rules.clients)
    return Decision(Route.ESCALATE, reason) if reason else None


def is_housekeeping(turn: Turn, clients: Clients) -> bool:
    openings = {text[:OPENING] for text in (turn.instructions, turn.words, *_last_parts(turn))}
    return (
        _has_header(turn, clients.housekeeping_headers)
        or any(any_found(clients.housekeeping, opening) for opening in openings if opening)
        or is_background_task(turn)
    )


def _last_parts(turn: Turn) -> list[str]:
    """A client may add its request to a message that holds tool results, or the person's words."""
    content = turn.latest.items[-1].get("content") if turn.latest.items else None
    if not isinstance(content, list) or turn.latest.role == "assistant":
        return []
    return [part["text"] for part in content[-2:] if part.get("type") == "text"]


def _side_request(turn: Turn, clients: Clients) -> str | None:
    if is_housekeeping(turn, clients):
        return HOUSEKEEPING
    is_told_so = any(words in turn.instructions for words in clients.subagents)
    if is_told_so or _has_header(turn, clients.subagent_headers):
        return SUBAGENT
    return TEMPORARY if _has_header(turn, clients.temporary_headers) else None


def _has_header(turn: Turn, rules: tuple[HeaderRule, ...]) -> bool:
    headers = turn.inbound.headers
    return any(r.header in headers and r.match.found_in(headers[r.header]) for r in rules)


def _reason_to_escalate(turn: Turn, clients: Clients) -> str | None:
    if turn.latest.role == "tool":
        return "tool-result"
    if turn.latest.role == "assistant":
        return "prefilled-reply"
    if turn.demand:
        return turn.demand
    if turn.partial:
        return "unseen-history"
    if _ends_with_an_instruction(turn, clients):
        return "instructed"
    if turn.latest.attachments or _has_a_source(turn, clients):
        return "attachment"
    if not turn.words:
        return "empty"
    if "\ufffd" in turn.words:
        return "undecodable"
    if turn.max_tokens is not None and turn.max_tokens < ROOM_FOR_AN_ANSWER:
        return "token-limit"
    return None


def _ends_with_an_instruction(turn: Turn, clients: Clients) -> bool:
    """Then that is the request, unless it only repeats the system prompt, as aider's does."""
    last = turn.messages[-1]
    if last.role != "system":
        return last.injected
    is_a_note = any_found(clients.system_notes, turn.instructions[:OPENING])
    return not is_a_note and turn.instructions.count(last.words[:OPENING]) == 1


def _has_a_source(turn: Turn, clients: Clients) -> bool:
    """Even a tag that is never closed: its closing may have changed with the client."""
    text, sources = turn.latest.text, (each for each in clients.wrappers if each.is_source)
    # A wrapper that lay wholly within another has gone to the notes with it.
    return any(text.count(s.opens) > turn.latest.client_notes.count(s.opens) for s in sources)
