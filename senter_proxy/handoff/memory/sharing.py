"""What an upstream may be told from other conversations."""

from senter_proxy.policy.patterns import Pattern
from senter_proxy.policy.schema import Policy


def memory_budget(policy: Policy) -> int:
    return min(policy.notebook.memory_tokens, policy.handoff.max_tokens // 4)


def withheld_from(upstream: str, policy: Policy) -> tuple[Pattern, ...]:
    """The notebook may hold what was said before a private rule was written."""
    others = (rule for rule in policy.private_rules if rule.to != upstream)
    return tuple(rule.match for rule in others if rule.match)
