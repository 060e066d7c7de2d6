import re
from decimal import ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.answers.plugins.calculate.calculator import answer


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("split ninety dollars between five people", "$90 ÷ 5 = $18 each."),
        ("split the bill 3 ways, it's 87", "87 ÷ 3 = 29 each."),
        ("split 100 3 ways", "100 ÷ 3 ≈ 33.33 each. To make it exact: 1 × 33.34 + 2 × 33.33."),
        (
            "split ¥1000 between 3",
            "¥1,000 ÷ 3 ≈ ¥333 each. To make it exact: 1 × ¥334 + 2 × ¥333.",
        ),
        (
            "the bill is $145, 5 of us, 20% tip, how much each?",
            "$145 + $29 tip (20%) = $174. $174 ÷ 5 = $34.80 each.",
        ),
        ("15% tip on 62.10 euros", "Tip: 15% of €62.10 ≈ €9.32. Total: €71.42."),
    ],
)
def test_answers(words, said):
    assert answer(words) == said


@pytest.mark.parametrize(
    "words",
    [
        *("split it 3 ways", "add 20 and split it 3 ways", "split 50 between 0 people"),
        *("split $120 including 20% tip between 4", "split $100 after 20% tip 4 ways"),
        *("4 people $20 each", "split between 4 people $20 each", "split 12 cookies 5 ways"),
        *("split 120 between 4 people but Tom pays double", "split $90 plus €5 tip 3 ways"),
        *("how much should I tip on $80", "100 at 5%", "split eighty four fifty three ways"),
        *("split $100 4 ways, $5 tip each", "split $100 4 ways plus $5 service per person"),
        *("it came to $118 with 18% tip", "the total is $115 with a 15% tip, split 3 ways"),
        "dinner for 4 split 2 ways",
    ],
)
def test_what_is_incomplete_or_reads_two_ways_is_declined(words):
    assert answer(words) is None


@given(st.integers(100, 10**7), st.integers(2, 30), st.integers(1, 40))
def test_the_shares_add_up_to_the_bill_with_its_tip(cents, people, percent):
    bill = Decimal(cents) / 100
    total = (bill * (100 + percent) / 100).quantize(Decimal("0.01"), ROUND_HALF_UP)
    said = answer(f"split ${bill:.2f} between {people} people plus {percent}% tip").replace(",", "")
    uneven = re.findall(r"(\d+) × \$(\d+(?:\.\d\d)?)", said)
    shares = uneven or [(people, re.search(r"\$([\d.]+) each", said)[1])]
    assert sum(int(count) for count, _ in shares) == people
    assert sum(int(count) * Decimal(share) for count, share in shares) == total
