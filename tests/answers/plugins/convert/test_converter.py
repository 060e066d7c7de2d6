import pytest

from tests.support.offline_plugins import answer


@pytest.mark.parametrize(
    ("words", "said"),
    [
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
        ("6 foot 2 in cm", "6 ft 2 in = 187.96 cm"),
        ("182.8 cm in feet and inches", "182.8 cm ≈ 6 ft 0 in"),
        ("how many grams is a quarter pound", "1/4 lb = 113.3980925 g"),
        ("convert inches to cm", "1 in = 2.54 cm"),
        ("2 GiB in MiB", "2 GiB = 2,048 MiB"),
    ],
)
async def test_answers(words, said):
    assert await answer(words) == said


@pytest.mark.parametrize(
    "words",
    [
        *("2 gallons in litres", "how many ounces in a cup", "3 tons in kg", "5 MB in KB"),
        *("3 months in days", "1.250 km in m", "1,5 km in m", "5 kg in metres", "2 cups in grams"),
        *("-300 celsius in kelvin", "100 degrees in celsius", "5 dollars in pounds"),
        *("5 km and 10 km in miles", "5.11 ft in cm"),
        *("5 Mm in km", "100 nm in miles", "2 square acres in square hectares"),
        "1/2 million km in miles",
        *("1.30 hours in minutes", "how many fahrenheit in a degree celsius"),
    ],
)
async def test_what_reads_two_ways_is_left_to_the_upstream(words):
    assert await answer(words) is None


async def test_an_agent_that_is_told_to_change_a_unit_is_left_to_edit():
    assert await answer("change 300 ms to seconds") == "300 ms = 0.3 s"
    assert await answer("change 300 ms to seconds", has_tools=True) is None


async def test_units_with_no_amount_may_mean_the_amounts_in_the_last_reply():
    assert await answer("convert inches to cm", earlier="How wide is a desk?") is None
    assert await answer("convert celsius to fahrenheit") is None


async def test_the_owners_units_settle_a_gallon():
    assert await answer("2 gallons in litres", "us") == "2 US gal = 7.570823568 L"
    assert await answer("2 gallons in litres", "imperial") == "2 imperial gal = 9.09218 L"
    assert await answer("how many ounces in a cup", "us") == "1 US cup = 8 US fl oz"
    assert await answer("2 cups in ml", "imperial") is None
