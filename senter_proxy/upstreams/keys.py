"""Which callers' keys the upstream has just refused."""

from cachetools import TTLCache

from senter_proxy.turn import Inbound
from senter_proxy.upstreams.profiles import LESSON_S, MOST_PROFILES
from senter_proxy.upstreams.target import Target
from senter_proxy.wire.credentials import caller_of


class RefusedKeys:
    """A local answer to such a caller would make a broken set-up look healthy."""

    def __init__(self) -> None:
        self._refused: TTLCache[tuple[str, str], bool] = TTLCache(MOST_PROFILES, LESSON_S)

    def note(self, inbound: Inbound, target: Target, status: int | None) -> None:
        if status == 401:
            self._refused[target.url, caller_of(inbound.headers)] = True
        elif status == 200 and self._refused:
            self._refused.pop((target.url, caller_of(inbound.headers)), None)

    def includes(self, inbound: Inbound, target: Target) -> bool:
        return bool(self._refused) and (target.url, caller_of(inbound.headers)) in self._refused
