"""Which tool results get a stub or a pointer.

A stub changes the history, so it waits until the cache is cold anyway or the window is full. A
pointer is made when its result arrives, and so costs the cache nothing.
"""

from collections import Counter

from senter_proxy.handoff.escalation import Escalation
from senter_proxy.handoff.layout import Layout
from senter_proxy.handoff.results.calls import LONG, Answered, arrived, meant_by, results_of
from senter_proxy.handoff.results.retold import FETCH, retold
from senter_proxy.handoff.shortening.inputs import prompt_limit
from senter_proxy.upstreams.caching import LONG_LIFETIME_S, Writes

# How many of the latest calls keep their results: as a rule, and then if the window is still full.
KEPT_CALLS = (20, 10, 4)
ROOMY = 0.85  # of the window, so that the next few requests fit too
SMALLEST_SAVING = 0.1  # of the prompt
OPENINGS_WORTH = 1.6  # a token written for an hour, against one written for five minutes
DAY_S = 86_400
COLD = 0.2  # the share of the messages that the cache may still hold


def with_pointers(escalation: Escalation) -> Escalation:
    spoken, ledger = escalation.turn.spoken, escalation.ledger
    if escalation.policy.handoff.repeats != "pointer":
        return escalation
    tried = tuple(dict.fromkeys((*ledger.pointed, *arrived(spoken))))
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
    # Our tool voids the cache of the tools and instructions, which other sessions may keep warm.
    opening = 0 if current.masked else current.prompt.prefixes[current.prompt.opening][1]
    least = max(SMALLEST_SAVING * size, OPENINGS_WORTH * opening)
    return masking if masking and size - _current(masking).prompt.tokens >= least else None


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
    if escalation.turn.body.get("prompt_cache_retention") == "24h":
        lifetime = DAY_S
    has_new_opening = account.pace < 0 and account.now - ledger.time < account.cache.seconds
    return has_new_opening or account.now - ledger.time >= lifetime


def _masking(escalation: Escalation, kept_calls: int) -> Escalation | None:
    turn, ledger = escalation.turn, escalation.ledger
    results = [each for message in results_of(turn.spoken) for each in message]
    long = {each.at for each in results if len(each.text) >= LONG}
    new = long - _spared(results, kept_calls) - set(ledger.masked) - set(arrived(turn.spoken))
    if not new:
        return None
    masking = escalation.with_ledger(masked=tuple(sorted((*ledger.masked, *new))), has_tools=True)
    if FETCH not in _current(masking).tool_names:
        return None
    # The tool changes the prompt's very opening, so all signed reasoning would be void.
    wire, target = escalation.target.format, escalation.target
    replies = [m.items for m in turn.spoken[ledger.unsigned :] if m.role == "assistant"]
    if any(wire.signed_in(item) for items in replies for item in items):
        may_drop = escalation.policy.handoff.old_results == "force" and turn.latest.role == "user"
        return masking.with_ledger(unsigned=len(turn.spoken)) if may_drop else None
    # Claude's thinking may also travel in another format's fields for reasoning.
    may_sign = target.speaks.caches_at_marks or target.caching.writes is Writes.AT_MARKS
    has_reasoning = any(wire.for_another_upstream(items) != list(items) for items in replies)
    return None if may_sign and has_reasoning else masking


def _spared(results: list[Answered], kept_calls: int) -> set[int]:
    latest = results[-kept_calls:]
    # A folder that most calls name is not what any of them is about.
    subjects = [each.subjects for each in results]
    named = Counter(subject for own in subjects for subject in own)
    in_use = {s for own in subjects[-kept_calls:] for s in own if named[s] <= len(results) / 2}
    pairs = zip(results, subjects, strict=True) if kept_calls == KEPT_CALLS[0] else ()
    related = [each for each, own in pairs if own & in_use]
    meant = (e for notice in results if notice.says_unchanged for e in meant_by(notice, results))
    return {each.at for each in (*latest, *related, *meant)}
