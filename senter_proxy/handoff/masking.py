"""Which tool results get a stub or a pointer.

A stub changes the history, so it waits until the cache is cold anyway or the window is full. A
pointer is made when its result arrives, and so costs the cache nothing.
"""

from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.results.calls import LONG, meant_by, results_of
from senter_proxy.handoff.results.retold import FETCH, retold
from senter_proxy.handoff.shortening.inputs import prompt_limit
from senter_proxy.upstreams.caching import LONG_LIFETIME_S, Writes

# How many of the latest calls keep their results: as a rule, and then if the window is still full.
KEPT_CALLS = (20, 10, 4)
ROOMY = 0.85  # of the window, so that the next few requests fit too
SMALLEST_SAVING = 0.1  # of the prompt
COLD = 0.2  # the share of the messages that the cache may still hold


def with_pointers(escalation: Escalation) -> Escalation:
    spoken, ledger = escalation.turn.spoken, escalation.ledger
    if escalation.policy.handoff.repeats != "pointer":
        return escalation
    reply = next((at for at in reversed(range(len(spoken))) if spoken[at].role == "assistant"), 0)
    arrived = (at for at in range(reply, len(spoken)) if spoken[at].role == "tool")
    tried = tuple(dict.fromkeys((*ledger.pointed, *arrived)))
    changed = retold(spoken, _current(escalation).cut, ledger.masked, tried)
    pointed = tuple(at for at in tried if at in changed or at in ledger.pointed)
    return escalation.with_ledger(pointed=pointed)


def with_stubs(escalation: Escalation) -> Escalation | None:
    """None if no result is to be masked now."""
    if escalation.policy.handoff.old_results == "keep" or not escalation.turn.tool_names:
        return None
    current, limit = _current(escalation), prompt_limit(escalation.turn, escalation.target)
    size, masking = current.prompt.tokens, None
    if limit is not None and size > limit:
        for kept in KEPT_CALLS:
            masking = _masking(escalation, kept) or masking
            if masking and _current(masking).prompt.tokens <= ROOMY * limit:
                break
        return masking
    masking = _masking(escalation, KEPT_CALLS[0]) if _is_cold(escalation, current) else None
    saves = masking and _current(masking).prompt.tokens <= (1 - SMALLEST_SAVING) * size
    return masking if saves else None


def _current(escalation: Escalation) -> Layout:
    return escalation.as_last_seen(escalation.ledger.sent_checkpoint)


def _is_cold(escalation: Escalation, current: Layout) -> bool:
    """Known to be. Without marks, providers keep a prompt for longer than they promise."""
    account, ledger, prompt = escalation.account, escalation.ledger, current.prompt
    if not (ledger.has_sent and ledger.time and account.price.input):
        return False
    opening = prompt.prefixes[prompt.opening][1]
    if account.use(prompt).cached - opening > COLD * (prompt.tokens - opening):
        return False
    is_certain = account.cache.rules.writes is Writes.AT_MARKS
    is_certain |= escalation.target.settings.cache_seconds is not None
    lifetime = account.cache.seconds if is_certain else max(account.cache.seconds, LONG_LIFETIME_S)
    has_new_opening = account.pace < 0 and account.now - ledger.time < account.cache.seconds
    return has_new_opening or account.now - ledger.time >= lifetime


def _masking(escalation: Escalation, kept_calls: int) -> Escalation | None:
    turn, ledger = escalation.turn, escalation.ledger
    results = [each for message in results_of(turn.spoken) for each in message]
    in_use = {subject for each in results[-kept_calls:] for subject in each.subjects}
    spared = {each.at for each in results[-kept_calls:]}
    spared |= {
        each.at for each in results if each.subjects & in_use and kept_calls == KEPT_CALLS[0]
    }
    spared |= {
        e.at for notice in results if notice.says_unchanged for e in meant_by(notice, results)
    }
    new = {each.at for each in results if len(each.text) >= LONG} - spared - set(ledger.masked)
    if not new:
        return None
    masking = escalation.with_ledger(masked=tuple(sorted((*ledger.masked, *new))), has_tools=True)
    if FETCH not in _current(masking).tool_names:
        return None
    # The tool changes the prompt's very opening, so all signed reasoning would be void.
    wire = escalation.target.format
    if not any(wire.signed_in(i) for m in turn.spoken[ledger.unsigned :] for i in m.items):
        return masking
    may_drop = escalation.policy.handoff.old_results == "force" and turn.latest.role == "user"
    return masking.with_ledger(unsigned=len(turn.spoken)) if may_drop else None
