from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.answers.plugins.calculate.calculator import answer, could_have_written


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("What is 17.5% of 240?", "17.5% of 240 = 42"),
        ("30% off 80", "30% off 80 = 56"),
        ("0.1 + 0.2", "0.1 + 0.2 = 0.3"),
        ("what's 1,250 * 4", "1250 × 4 = 5,000"),
        ("2 * (3 + 4) - -1", "2 × (3 + 4) - -1 = 15"),
        ("twenty-one times a hundred", "21 × 100 = 2,100"),
        ("subtract 100 from 12", "12 - 100 = -88"),
        ("cube root of 27", "∛27 = 3"),
        ("8 factorial", "8! = 40,320"),
        ("the sum of 3, 7 and 1.5 million", "3 + 7 + 1500000 = 1,500,010"),
        ("3 to the 6th power", "3^6 = 729"),
        ("1/2 divided by 1/4", "(1 ÷ 2) ÷ (1 ÷ 4) = 2"),
        ("what's 144/12", "144 ÷ 12 = 12"),
        ("what percent of 80 is 12", "12 ÷ 80 = 15%"),
        ("add 19% vat to 200", "200 + 19% = 238"),
        ("how much is a $120 jacket with 30% off", "30% off 120 = 84"),
        ("two thirds of forty five", "(2 ÷ 3) × 45 = 30"),
        ("average of 4, 8 and 15", "(4 + 8 + 15) ÷ 3 = 9"),
        ("calculate 9/4", "9 ÷ 4 = 2.25"),
        ("the square root of 2", "√2 ≈ 1.414213562"),
        ("square root of 144", "√144 = 12"),
        ("2 to the power of 64", "2^64 = 18,446,744,073,709,551,616"),
    ],
)
def test_it_restates_the_sum_and_is_exact(words, said):
    assert answer(words) == said
    assert could_have_written(said)


@pytest.mark.parametrize(
    "words",
    [
        *(
            "9**9**9**9",
            "2^1/2",
            "minus 10 plus 5",
            "10 ^ 99999",
            "1 / 0",
            "0 ^ 0",
            "(" * 140 + "1",
        ),
        *("what is 9/11", "2024-01-05", "555-1234", "1920x1080", "0x10 + 1", "007 + 1"),
        *("4.5/5", "1990 - 1995", "calculate 2026-12-25", "12 / 25 / 2026", "3 * 0.333..."),
        *("what is 120/80", "what's 80/20", "what's a 4x4", "what is a third", "double 11"),
        *("$20 plus €30", "$1 + $2", "a 5 star at 20% off"),
        *("- 1 + 3", "150% off 80", "1/2 million times 2"),
        *("1,25 * 4", "1.250 * 4", "-2^2", "2^3^2", "6/2(1+2)", "10 % 3", "7 // 2", "100 + 10%"),
        *(
            "42",
            "two three",
            "square root of 9 + 7",
            "2 + 2 in binary",
            "__import__('os')",
            "2² + 1",
        ),
    ],
    ids=lambda words: words[:20],
)
def test_what_is_ambiguous_unbounded_or_more_than_arithmetic_is_declined(words):
    assert answer(words) is None


def test_a_price_is_also_given_to_the_cent():
    assert answer("40% off $129.99") == "40% off 129.99 = 77.994 ≈ $77.99"


@given(st.integers(1, 10**9), st.integers(1, 10**9), st.integers(1, 10**4))
def test_precedence_and_signs_agree_with_python(a, b, c):
    result = answer(f"{a} - {b} * {c}").partition("= ")[2]
    assert Fraction(result.replace(",", "")) == a - b * c


@given(st.text("0123456789 +-*/^().,%x", max_size=30))
def test_any_jumble_is_declined_or_gets_an_answer_that_we_would_recognise(jumble):
    said = answer(jumble)
    assert said is None or could_have_written(said)


@pytest.mark.parametrize("words", ["what is 10 / 2/3", "calculate 10/two thirds"])
def test_a_fraction_after_a_slash_is_one_number(words):
    assert answer(words) == "10 ÷ (2 ÷ 3) = 15"


def test_a_comma_in_a_list_is_not_taken_for_one_that_groups_thousands():
    assert answer("average of 100,200 and 300") is None
    assert answer("sum of 1,200 and 300,000") == "1200 + 300000 = 301,200"
