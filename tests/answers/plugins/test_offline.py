from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.answers.plugins.clock.clock import Date, Time
from senter_proxy.answers.plugins.convert.converter import Convert
from senter_proxy.answers.plugins.hosting.host import BUILT_IN
from senter_proxy.plugin import Ask, PluginSettings

# The night on which Berlin's clocks go forward.
NOW = datetime(2027, 3, 27, 23, 30, tzinfo=ZoneInfo("Europe/Berlin"))


async def answer(words, units=None, earlier="", has_tools=False):
    ask = Ask(words, NOW, earlier, earlier and "I see.", has_tools, units, None)
    plugin = next((each for each in (Time, Date, Convert) if each.recognises(words)), None)
    return plugin and await plugin(PluginSettings()).read(ask)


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
        ("what day is it in Auckland", "Today is Sunday, 28 March 2027 in Auckland, New Zealand."),
        ("how many kilometers is 26.2 miles", "26.2 mi = 42.1648128 km"),
        ("convert 100 F to celsius", "100 °F ≈ 37.7778 °C"),
        ("minus 40 celsius in fahrenheit", "-40 °C = -40 °F"),
        ("5 ft 10 in to cm", "5 ft 10 in = 177.8 cm"),
        ("5'10\" in cm", "5 ft 10 in = 177.8 cm"),
        ("how many seconds are in a day", "1 day = 86,400 s"),
        ("how many pints in a gallon", "1 US gal = 8 US pt"),
        ("2 imperial gallons in litres", "2 imperial gal = 9.09218 L"),
        ("60 miles an hour in km/h", "60 mph = 96.56064 km/h"),
        ("1 acre in square feet", "1 acre = 43,560 ft²"),
        ("2 GiB in MiB", "2 GiB = 2,048 MiB"),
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
        *("what time is it tomorrow", "what day is it in 3 months", "what time is the match"),
        *("2 gallons in litres", "how many ounces in a cup", "3 tons in kg", "5 MB in KB"),
        *("3 months in days", "1.250 km in m", "1,5 km in m", "5 kg in metres", "2 cups in grams"),
        *("-300 celsius in kelvin", "100 degrees in celsius", "5 dollars in pounds"),
        *(f"time in {place}" for place in ("Berlin, DE", "Perth, WA", "Tahiti, France")),
        *(f"time in {place}" for place in ("Bali", "Ontario", "the Pacific", "24 hour time")),
        *("what's the time on Mobile", "what year is it in Ethiopia", "what time would it be"),
        *("day in Paris", "6 ft 2 in cm", "5 km and 10 km in miles", "5.11 ft in cm"),
        *("5 Mm in km", "100 nm in miles", "2 square acres in square hectares"),
        "1/2 million km in miles",
        *("1.30 hours in minutes", "how many fahrenheit in a degree celsius"),
    ],
)
async def test_what_reads_two_ways_is_left_to_the_upstream(words):
    assert await answer(words) is None


async def test_a_town_keeps_the_region_that_the_conversation_gave_it():
    assert await answer("time in Athens", earlier="Tell me about Athens, Georgia.") is None
    assert "Greece" in await answer("time in Athens", earlier="Tell me about Athens, Greece.")


async def test_an_agent_that_is_told_to_change_a_unit_is_left_to_edit():
    assert await answer("change 300 ms to seconds") == "300 ms = 0.3 s"
    assert await answer("change 300 ms to seconds", has_tools=True) is None


async def test_the_owners_units_settle_a_gallon():
    assert await answer("2 gallons in litres", "us") == "2 US gal = 7.570823568 L"
    assert await answer("2 gallons in litres", "imperial") == "2 imperial gal = 9.09218 L"
    assert await answer("how many ounces in a cup", "us") == "1 US cup = 8 US fl oz"
    assert await answer("2 cups in ml", "imperial") is None


WORDS = """what time is it in the date 3 0 1/2 days ago from now , km c f convert to how many a
oz cups ' " utc+ 99999 tokyo tomorrow - draw search online for : read that aloud seconds sq"""


@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join))
def test_no_jumble_makes_a_reader_raise(words):
    assert all(isinstance(plugin.recognises(words), bool) for plugin in BUILT_IN)


async def test_the_policy_sets_the_owners_clock_and_can_switch_a_plugin_off(proxy):
    proxy.configure(locale={"time_zone": "asia/tokyo"}, plugins={"convert": False})
    assert (await proxy.explain("what time is it?"))["answer"].endswith(" JST.")
    off = await proxy.explain("5 km in miles")
    assert (off["route"], off["intent"], off["reason"]) == ("escalate", "convert", "plugin-off")


async def test_ok_after_a_plugins_answer_is_ours_to_acknowledge(proxy, upstream):
    await proxy.switch_on({})
    chat = proxy.chat()
    assert (await chat.say("5 km in miles", stream=True)).text == "5 km ≈ 3.10686 mi"
    assert (await chat.say("ok")).intent == "ack"
    assert not upstream.received
