import random
from datetime import date, timedelta

import pytest

from tests.support.offline_plugins import NOW, answer


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("days until christmas", "273 days until Christmas Day, Saturday, 25 December 2027."),
        ("how many days till march 9", "348 days until Thursday, 9 March 2028."),
        ("how many days until monday", "2 days until Monday, 29 March 2027."),
        ("weeks until april twelfth", "2 weeks and 2 days (16 days) until Monday, 12 April 2027."),
        ("how many days since march 26", "1 day since Friday, 26 March 2027."),
        ("how many days left this month", "4 days until Wednesday, 31 March 2027."),
        ("days until 27 march", "Today is Saturday, 27 March 2027."),
        ("what day is 29 february", "That is Tuesday, 29 February 2028."),
        ("what day was 14/07/1989", "That was Friday, 14 July 1989."),
        ("what's 90 days from jan 5", "90 days after 5 January 2027 is Monday, 5 April 2027."),
        ("is 2100 a leap year", "No, 2100 is not a leap year."),
        ("how many days in february 2028", "February 2028 has 29 days."),
        (
            "days from dec 20 to jan 5",
            "16 days from Monday, 20 December 2027 to Wednesday, 5 January 2028, "
            "not counting the first day.",
        ),
    ],
)
async def test_answers(words, said):
    assert await answer(words) == said


@pytest.mark.parametrize(
    ("holiday", "day"),
    [
        ("easter 2024", "31 March"),
        ("orthodox easter 2024", "5 May"),
        ("ash wednesday 2024", "14 February"),
        ("pentecost 2024", "19 May"),
        ("US thanksgiving 2018", "22 November"),
        ("black friday 2024", "29 November"),
        ("cyber monday 2024", "2 December"),
        ("canadian thanksgiving 2024", "14 October"),
        ("US memorial day 2021", "31 May"),
        ("mother's day in the UK 2024", "10 March"),
        ("american mother's day 2024", "12 May"),
        ("mlk day 2024", "15 January"),
    ],
)
async def test_movable_holidays_fall_where_they_fell(holiday, day):
    assert f", {day} 20" in await answer(f"when was {holiday}")


@pytest.mark.parametrize(
    "words",
    [
        *(f"how many days until {day}" for day in ("03/04", "next friday", "my birthday", "then")),
        *(f"how many days until {day}" for day in ("thanksgiving", "saturday", "february 30")),
        *(f"how many days until {day}" for day in ("march", "1 may 2020", "this monday")),
        *("what day is 03/04/2027", "what day was 4 july 1066", "when is mother's day"),
        *("what is christmas", "what is in a day", "what was 10 years ago", "in 3 days"),
        *("days between march 20 and march 3", "10 business days from today", "date 12/25"),
        *("what date is 1 month after 31 january 2027", "what date is 99999 years from now"),
        *("how long until tomorrow", "how long until easter", "what's 30 days from the 5th"),
        *("when was bastille day", "how many days in february", "days from feb 1 to march 15"),
    ],
)
async def test_what_names_no_one_day_is_left_to_the_upstream(words):
    assert await answer(words) is None


@pytest.mark.parametrize(
    ("words", "earlier"),
    [
        ("what day is june 9", "Help me plan 2029."),
        ("what day is the 15th", "Ideas for a trip in October?"),
        ("90 days from today", "Draft the notice."),
        ("and what's the date?", "Who sealed Magna Carta?"),
        ("is it saturday", "Guess which day I was born on."),
        ("time?", "How do I boil an egg?"),
    ],
)
async def test_what_may_lean_on_the_conversation_is_answered_only_without_one(words, earlier):
    assert await answer(words)
    assert await answer(words, earlier=earlier) is None


async def test_counts_agree_with_the_calendar():
    chance = random.Random(1)
    for _ in range(100):
        now, count = NOW + timedelta(chance.randrange(3000)), chance.randrange(2, 365)
        then = date.fromordinal(now.toordinal() + count)
        written = f"{then:%A}, {then.day} {then:%B %Y}."
        until = await answer(f"how many days until {then:%b} {then.day}", now=now)
        assert until == f"{count} days until {written}"
        assert (await answer(f"add {count} days to today", now=now)).endswith(written)
