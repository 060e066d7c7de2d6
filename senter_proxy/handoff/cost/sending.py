"""One prompt on its way to a provider's cache: as we expect it to fare, and as it is reported."""

from dataclasses import dataclass, replace
from typing import Self

from senter_proxy.handoff.cost.outlines import Outline
from senter_proxy.handoff.cost.prompt_cache import Cache, Prompt, Use
from senter_proxy.notebook.content.history import digest
from senter_proxy.policy.wiring.upstream import Price
from senter_proxy.turn import Reply, Turn
from senter_proxy.upstreams.caching import Writes
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.writer import cache_use, counts

BELIEVABLE = range(1, 10**9)  # tokens; an upstream may report anything


@dataclass(frozen=True)
class Sending:
    target: Target
    prompt: Prompt
    original: Prompt  # the client's
    cache: Cache
    price: Price
    expected: Use  # by our model of the cache
    use: Use  # as reported, or else the same
    is_gated: bool = False
    is_reported: bool = False
    is_silent: bool = False  # the report says nothing of the cache
    unseen: float = 0.0  # the share of the reported tokens that the proxy had no sight of

    @property
    def _is_marked_by_translation(self) -> bool:
        """Only once a conversation goes on, which the report shows and our model does not."""
        return self.target.is_translated and self.target.speaks.caches_at_marks

    def as_reported(self, reply: Reply, is_partial: bool) -> Self:
        tokens, expected = counts(reply)[0], self.expected
        if not (isinstance(tokens, int) and tokens in BELIEVABLE):
            return self
        hit, written = cache_use(reply.usage or {})
        cached = min(tokens, max(0, hit or 0))
        if written <= 0 and not self._is_marked_by_translation:  # few say what they wrote
            written = tokens * (expected.cached + expected.written) // expected.tokens - cached
        holds_more = is_partial or self.target.is_hermes_agent
        return replace(
            self,
            use=Use(tokens, cached, min(tokens - cached, max(0, written))),
            is_reported=True,
            is_silent=hit is None,
            unseen=max(0.0, 1 - expected.tokens / tokens) * holds_more,
        )

    def outline(self, turn: Turn, instructions: str, before: Outline | None) -> Outline:
        use, target, client = self.use, self.target, self.original.prefixes
        needs_marks = self.cache.rules.writes is Writes.AT_MARKS or self._is_marked_by_translation
        return Outline(
            time=round(turn.inbound.received_at, 3),
            depth=len(turn.spoken),
            upstream=target.name,
            model=digest(turn.model, target.model)[:12],
            tools=client[0][0],
            instructions=instructions,
            history=client[-1][0],
            sent=self.prompt.prefixes[-1][0],
            is_gated=self.is_gated,
            tokens=use.tokens,
            is_reported=self.is_reported,
            unmarked=(use.tokens - use.cached - use.written) * needs_marks,
            lifetime_s=self.cache.seconds,
            assured_s=self.cache.assured_s,
            has_hit=bool(use.cached or target.profile.has_hit or (before and before.has_hit)),
        )
