"""What an upstream may be told from other conversations."""

from senter_proxy.policy.patterns import Pattern
from senter_proxy.policy.schema import Policy
from senter_proxy.upstreams.target import Target


def withheld_from(target: Target, policy: Policy) -> tuple[Pattern, ...]:
    """The notebook may hold what was said before a private rule was written."""
    others = (rule for rule in policy.private_rules if rule.to != target.name)
    return tuple(rule.match for rule in others if rule.match)
