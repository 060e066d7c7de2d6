"""Where a policy sends a client of each API, unless a rule says otherwise."""

from typing import NamedTuple

from senter_proxy.policy.schema import Policy
from senter_proxy.upstreams.listings import may_be_a_provider
from senter_proxy.wire.formats import CHAT, MESSAGES


class Destination(NamedTuple):
    url: str
    discloses_key: bool  # the caller's key goes to a hosted provider
    needs_key: bool  # not just any key will do


def destinations(policy: Policy) -> dict[str, Destination]:
    """By format. Responses goes the way of chat."""
    is_key_read = bool(policy.access.keys) or any(u.forward_key for u in policy.upstreams.values())
    found = {}
    for wire in (CHAT, MESSAGES):
        upstream = wire.upstream_in(policy.upstream)
        discloses = not upstream.api_key_env and may_be_a_provider(upstream.url)
        found[wire.name] = Destination(upstream.url, discloses, discloses or is_key_read)
    return found
