"""What the classifiers made of text that comes back with every request, such as a system prompt."""

from collections.abc import Hashable

from cachetools import LRUCache

from senter_proxy.policy.rulebook import Rulebook

MOST_VERDICTS = 4096


class Verdicts:
    """For the event loop only: it has no lock."""

    def __init__(self) -> None:
        self._rules: Rulebook | None = None
        self._known: LRUCache[Hashable, bool] = LRUCache(MOST_VERDICTS)

    def under(self, rules: Rulebook) -> LRUCache[Hashable, bool]:
        # Replaced and not cleared: a request that began under the old rules may still write to it.
        if rules is not self._rules:
            self._rules, self._known = rules, LRUCache(MOST_VERDICTS)
        return self._known
