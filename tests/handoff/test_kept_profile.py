"""The profile is worked out once, and again whenever something that it rests on differs."""

from senter_proxy.handoff.memory.fact_lines import FactLines, Known
from senter_proxy.notebook.content.items import Fact

TOPICS = {"I have asthma": "health", "I live in Ghent": "place", "I have twins": "household"}


def test_a_kept_profile_is_the_one_that_would_be_made_afresh():
    facts = [
        Fact(id=number, text=text, topic=topic, time=1e9 + number, kind="note", origin="taught")
        for number, (text, topic) in enumerate(TOPICS.items())
    ]

    def profile(facts, budget=500, barred=None):
        lines = FactLines(Known.of(list(facts)), (), len, lambda fact: fact.topic != barred)
        lines.begin_with_profile(budget, is_count_exact=True)
        shown = [fact.topic for line in lines.lines for fact in lines.chosen[line]]
        lines.add(facts, 500)  # as a turn's own facts are, which the next must not inherit
        return shown

    for _ in range(2):
        assert profile(facts) == profile(facts) == ["health", "place", "household"]
        assert profile(facts, barred="place") == ["health", "household"]
        assert profile(facts, budget=30) == profile(facts, budget=30) == ["health"]
    assert profile(facts[:2]) == ["health", "place"]
