import pytest

from tests.support.offline_plugins import answer


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("What time is it in Tokyo?", "It's 07:30 JST in Tokyo, Japan, on Sunday, 28 March 2027."),
        ("time in sao paulo", "It's 19:30 UTC-03 in São Paulo, Brazil."),
        ("what's the time in EST", "It's 18:30 EDT in US Eastern Time."),
        ("what time is it in Portland, Maine", "It's 18:30 EDT in Portland, ME."),
        ("what time is it in Texas", "It's 17:30 CDT in most of Texas."),
        ("current time in UTC-3:30", "It's 19:00 UTC-03:30."),
        ("what time will it be in 4 hours", "It will be 04:30 CEST, on Sunday, 28 March 2027."),
        ("what time will it be in 24 hours", "It will be 00:30 CEST, on Monday, 29 March 2027."),
        (
            "time in Kathmandu",
            "It's 04:15 UTC+05:45 in Kathmandu, Nepal, on Sunday, 28 March 2027.",
        ),
        ("what's tomorrow's date", "Tomorrow is Sunday, 28 March 2027."),
        ("what day will it be in two weeks", "In 14 days it will be Saturday, 10 April 2027."),
        ("what was the date 30 days ago", "30 days ago it was Thursday, 25 February 2027."),
        ("what day is it in 3 months", "3 months after today is Sunday, 27 June 2027."),
        ("the time and date please", "It's 23:30 CET, on Saturday, 27 March 2027."),
        ("is today friday?", "No. Today is Saturday, 27 March 2027."),
        ("what day is it in Auckland", "Today is Sunday, 28 March 2027 in Auckland, New Zealand."),
    ],
)
async def test_answers(words, said):
    assert await answer(words) == said


@pytest.mark.parametrize(
    "words",
    [
        *(f"what time is it in {place}" for place in ("Springfield", "Georgia", "Russia", "IST")),
        *(f"what time is it in {place}" for place in ("Narnia", "the video", "Paris and Rome")),
        *("what time was it", "what time will it be", "do you have time", "what is a date"),
        *("what time is it tomorrow", "what time is the match"),
        *(f"time in {place}" for place in ("Berlin, DE", "Perth, WA", "Tahiti, France")),
        *(f"time in {place}" for place in ("Bali", "Ontario", "the Pacific", "24 hour time")),
        *("what's the time on Mobile", "what year is it in Ethiopia", "what time would it be"),
        *("day in Paris", "the date is tomorrow", "the time is now", "what time is it for Sofia"),
        *("and in Tokyo?", "what time is it there", "what time is it in BST"),
    ],
)
async def test_what_reads_two_ways_is_left_to_the_upstream(words):
    assert await answer(words) is None


async def test_a_town_keeps_the_region_that_the_conversation_gave_it():
    assert await answer("time in Athens", earlier="Tell me about Athens, Georgia.") is None
    assert "Greece" in await answer("time in Athens", earlier="Tell me about Athens, Greece.")
