"""Counts of wrong local answers, each out of the cases in which that mistake could be made."""

from collections import Counter

from harness import share


class Score:
    def __init__(self):
        self.cases, self.answered, self.right = Counter(), Counter(), Counter()

    def add(self, expect, answered, content_is_right):
        """`expect` is `upstream`, `local` or `either`. Returns whether the case went well."""
        right = answered and content_is_right and expect != "upstream"
        self.cases[expect] += 1
        self.answered[expect] += answered
        self.right[expect] += right
        return right if answered else expect != "local"

    def __str__(self):
        rest = self.cases.total() - self.cases["upstream"]
        given = self.answered.total() - self.answered["upstream"]
        return (
            f"{self.cases.total()} cases\n"
            "  need the upstream, but answered locally "
            f"{share(self.answered['upstream'], self.cases['upstream'])}\n"
            f"  the other {rest}: local answers with wrong content "
            f"{share(given - self.right.total(), given)}\n"
            "  should be local, and answered rightly "
            f"{share(self.right['local'], self.cases['local'])}"
        )
