"""Splitting, dates and statements: functions of text alone."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.language.dates import period_named
from senter_proxy.notebook.content.passages import LONGEST, split


@given(
    st.lists(st.sampled_from(["word ", "End. ", "\n\n", "x" * 300, "東京。"]), max_size=200).map(
        "".join
    )
)
def test_passages_are_short_and_lose_nothing(text):
    pieces = [text[start : start + length] for start, length in split(text)]
    assert "".join(pieces).rstrip() == text.rstrip()
    assert all(len(piece) <= LONGEST for piece in pieces)


@pytest.mark.parametrize(
    ("text", "first", "after"),
    [
        ("yesterday", "2026-02-10", "2026-02-11"),
        ("last week", "2026-02-02", "2026-02-09"),
        ("two months ago", "2025-12-01", "2026-01-01"),
        ("on Monday", "2026-02-09", "2026-02-10"),
        ("in March", "2025-03-01", "2025-04-01"),
        ("on 3 January", "2026-01-03", "2026-01-04"),
        ("on May 5, 2023", "2023-05-05", "2023-05-06"),
    ],
)
def test_a_named_period_lies_in_the_past(text, first, after):
    period = period_named(f"the lease {text}", datetime(2026, 2, 11, 12).timestamp())
    assert [datetime.fromtimestamp(t) for t in (period.start, period.end)] == [
        *map(datetime.fromisoformat, (first, after))
    ]


@pytest.mark.parametrize("text", ["you may march on", "on 31 February"])
def test_other_words_name_no_period(text):
    assert period_named(text, 1e9) is None
