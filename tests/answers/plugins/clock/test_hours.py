import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.offline_plugins import answer


@pytest.mark.parametrize(
    ("words", "said"),
    [
        # America's clocks have gone forward, and Europe's have not.
        (
            "3pm CET in PST",
            "3:00 PM CET in Central European Time on Saturday, 27 March 2027 "
            "is 7:00 AM PDT in US Pacific Time.",
        ),
        (
            "what's 22:00 UTC on july 1 in my time",
            "22:00 UTC on Thursday, 1 July 2027 is 00:00 CEST, on Friday, 2 July 2027.",
        ),
        (
            "time difference between India and Japan",
            "Right now, India is 3 hours and 30 minutes behind Japan.",
        ),
        (
            "midnight CET in UTC",
            "12:00 AM CET in Central European Time on Sunday, 28 March 2027 "
            "is 11:00 PM UTC, on Saturday, 27 March 2027.",
        ),
        ("how long until 7am", "6 hours and 30 minutes until 07:00 CEST."),
        ("how many hours from 10pm to 6:15am", "8 hours and 15 minutes from 22:00 to 06:15."),
    ],
)
async def test_answers(words, said):
    assert await answer(words) == said


@pytest.mark.parametrize(
    "words",
    [
        *("3pm IST in London", "9am CST in Beijing", "3pm in Tokyo", "9:30 EST in London"),
        *("9am London to Paris", "3pm CET in PST or EST", "3pm CET in PST next friday"),
        *("2:30am Berlin time tomorrow in UTC", "2:30am Berlin time on october 31 in UTC"),
        *("noon AEST in UTC", "13pm UTC in EST", "25:00 UTC in EST", "john 3:16 in english"),
        *("3pm CEST in UTC", "3pm EDT on january 5 in UTC", "midnight friday EST in PST"),
        *("time difference between EST and EDT", "3pm MST in Phoenix time"),
    ],
)
async def test_what_names_no_one_moment_is_left_to_the_upstream(words):
    assert await answer(words) is None


@pytest.mark.parametrize(("name", "home"), [("MST", "America/Phoenix"), ("CST", "Asia/Shanghai")])
async def test_a_zones_name_that_is_also_the_owners_clocks_is_not_taken_for_the_other(name, home):
    words = f"3pm {name} in London"
    assert await answer(words)
    assert await answer(words, now=datetime(2027, 7, 10, tzinfo=ZoneInfo(home))) is None


async def test_conversions_agree_with_zoneinfo_all_year():
    zones = {"London": "Europe/London", "Sydney": "Australia/Sydney", "Nepal": "Asia/Kathmandu"}
    zones |= {"EST": "America/New_York", "Phoenix": "America/Phoenix", "CET": "Europe/Berlin"}
    chance = random.Random(1)
    for _ in range(100):
        given, wanted = chance.sample(sorted(zones), 2)
        now = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(hours=chance.randrange(365 * 24))
        start = now.astimezone(ZoneInfo(zones[given])).replace(hour=chance.randrange(13, 24))
        said = await answer(f"{start:%H:%M} {given} time in {wanted}", now=now)
        assert f" is {start.astimezone(ZoneInfo(zones[wanted])):%H:%M} " in said
