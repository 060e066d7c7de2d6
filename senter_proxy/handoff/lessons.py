"""What an attempt shows of its upstream: by its usage, or by its refusal."""

import re
from functools import partial

from senter_proxy.handoff.cost.account import Account
from senter_proxy.handoff.outgoing import Attempt, Outgoing
from senter_proxy.turn import Turn
from senter_proxy.upstreams import windows
from senter_proxy.upstreams.caching import Writes
from senter_proxy.upstreams.profiles import Observed, Profiles, Refused
from senter_proxy.wire.writer import cache_use, counts

_ABOUT_TOOLS = re.compile(r"tool|function", re.I)
_ABOUT_THE_SCHEMA = re.compile(r"response_format|schema|structured|guided|grammar", re.I)


def blamed_for(
    complaint: str, outgoing: Outgoing, is_switched: bool = False, is_gated: bool = False
) -> Refused | None:
    """Which of our additions a refusal is about. None: the handoff, or there is no telling."""
    if "cache_control" in complaint:
        return Refused.MARKS
    if outgoing.tool_names and _ABOUT_TOOLS.search(complaint):
        return Refused.TOOLS
    may_have_schema = outgoing.asks_decision and outgoing.target.settings.json_schema
    if may_have_schema and _ABOUT_THE_SCHEMA.search(complaint):
        return Refused.REPLY_SCHEMA
    if is_switched:
        return Refused.MODEL
    return Refused.GATES if is_gated else None


def learn_from_usage(turn: Turn, account: Account, attempt: Attempt, profiles: Profiles) -> None:
    outgoing, reply, target = attempt.outgoing, attempt.reply, attempt.outgoing.target
    if outgoing.marks_its_end and outgoing.forecast:
        use = outgoing.forecast.bill.sent
        target.profile.learn_of_our_mark(was_read=use.cached >= use.written)
    # Hermes Agent's usage is of all its inner calls, and a thread's is of more than we have seen.
    if not (reply and reply.usage and outgoing.forecast) or outgoing.session:
        return
    if turn.continues and turn.partial:
        return
    sent, cut = outgoing.forecast.bill.sent, outgoing.layout.cut if outgoing.layout else 0
    (hit, written), caching, last = cache_use(reply.usage), target.caching, account.ledger.time
    needs_marks = caching.writes is Writes.AT_MARKS and sent.tokens >= caching.smallest
    seen = Observed(
        sent=sent.tokens,
        expected_hit=sent.cached,
        prompt=counts(reply)[0],
        hit=0 if hit is None and target.profile.has_hit else hit,  # Gemini leaves out a miss
        written=written,
        idle_s=last and account.now - last,
        was_whole=not cut,
        was_unmarked=needs_marks and not (sent.cached or sent.written or written),
    )
    is_in_sight = not (turn.continues or turn.partial or target.is_hermes_agent)
    fewest = partial(_fewest_tokens, turn, cut)
    if is_in_sight and (window := windows.window_if_truncated(target.profile, seen, fewest)):
        target.profile.learn_window(window, account.now)
        profiles.truncations[target.model] = (
            f"the upstream silently cut a prompt for {target.model[:80]} to {seen.prompt} tokens; "
            "raise its window (num_ctx in Ollama), or set upstream.context_tokens"
        )
    else:
        target.profile.learn_from_usage(seen)


def _fewest_tokens(turn: Turn, start: int) -> int:
    """No tokenizer makes much less than one of a word, or of ten bytes of other scripts."""
    said = [turn.instructions, *(message.text for message in turn.spoken[start:])]
    return int(sum(max(len(text.split()), len(text.encode()) / 10) for text in said) * 0.9)
