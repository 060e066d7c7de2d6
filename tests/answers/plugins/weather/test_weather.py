from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web

from senter_proxy.answers.plugins.weather import weather_question
from tests.support.proxy import dialogue

WEDNESDAY = datetime(2027, 3, 10, 15, 30)


@pytest.mark.parametrize(
    ("words", "place", "start", "hours"),
    [
        ("Will it rain in Paris, Texas tomorrow?", ("Paris", "Texas"), "11 00", 24),
        ("Is it cold in Hot Springs AR tonight", ("Hot Springs", "AR"), "10 18", 12),
        ("weather in Three Rivers at 9 am", ("Three Rivers", ""), "11 09", 1),
        ("how windy will it be here on friday morning", ("", ""), "12 06", 6),
        ("Oslo weather this weekend", ("Oslo", ""), "13 00", 48),
        ("forecast for Lyon on March 20th", ("Lyon", ""), "20 00", 24),
        ("will it snow in two hours", ("", ""), "10 17", 1),
    ],
)
def test_place_and_time_are_read_from_the_sentence(words, place, start, hours):
    asked = weather_question.read(words, WEDNESDAY)
    assert (asked.town, asked.region) == place
    assert f"{asked.period.start:%d %H}" == start
    assert asked.period.end - asked.period.start == timedelta(hours=hours)


@pytest.mark.parametrize(
    "words",
    [
        *("weather in Paris next Friday", "weather in Paris at 8", "weather in Paris on 3/4"),
        *("weather in Paris yesterday", "weather in Paris in June", "weather in Paris and Rome"),
        *("weather in Texas", "weather in Springfield", "what's the weather like there"),
        *("will it rain on my wedding", "weather in Paris? And what should I pack"),
        *("it's hot in Paris", "does it snow in Paris", "what is weather", "how much rain today"),
        *("what is the temperature of the sun", "weather in Paris on December 31 9999"),
    ],
)
def test_an_unclear_or_larger_question_is_not_read(words):
    assert weather_question.read(words, WEDNESDAY) is None


async def test_the_forecast_is_for_the_named_place_and_its_own_tomorrow(proxy, services, upstream):
    services.offset_s = 14 * 3600
    said = await proxy.chat().say("Will it rain in Paris, TX tomorrow, in Fahrenheit?")
    day = datetime.now(UTC) + timedelta(hours=14 + 24)
    assert said.text.splitlines()[:3] == [
        "Weather in Paris, Texas, United States:",
        "",
        f"- **{day:%A} {day.day} {day:%B}:** rain, 1 °F, 80% chance of precipitation, "
        "wind up to 23 mph, humidity 50%",
    ]
    (asked,) = services.called("/v1/forecast")
    assert (asked["query"]["latitude"], asked["key"]) == ("0.024782", None)
    assert asked["query"]["temperature_unit"] == "fahrenheit"
    assert (said.route, upstream.received) == ("plugin", [])


async def test_home_is_what_the_owner_said_and_else_the_policys(proxy, services):
    assert (await proxy.chat().say("what's the weather?")).reason == "not-accounted-for"
    await proxy.switch_on(services.policy(), locale={"home": "Paris"})
    assert "Paris, Île-de-France" in (await proxy.chat().say("what's the weather?")).text
    await proxy.chat().say("Remember that I live in Tromsø.")
    await proxy.services.notebook.caught_up(vectors=False)
    said = await proxy.chat().say("what's the weather?")
    assert "Tromsø" in said.text
    assert "**Now:** light snow, -3 °C, wind 9 km/h" in said.text
    trip = dialogue("Plan my weekend.", "Take the train to Lyon.", "what's the weather?")
    assert (await proxy.explain(trip))["route"] == "escalate"


@pytest.mark.parametrize(
    ("words", "reason", "calls"),
    [
        ("What is the weather in Paris in 16 days?", "not-accounted-for", 0),
        ("What is the weather in Paris in 15 days?", "nothing-found", 2),
        ("What is the weather in Mordor?", "nothing-found", 1),
        ("What is the weather in Parish?", "nothing-found", 1),
        ("What is the weather in Ashby?", "nothing-found", 1),
        ("What is the weather in Paris, Italy?", "nothing-found", 1),
        ("what is the weather for golf", "nothing-found", 1),
    ],
)
async def test_without_a_sure_place_and_day_it_goes_upstream(
    proxy, services, upstream, words, reason, calls
):
    said = await proxy.chat().say(words)
    assert (said.text, said.intent, said.reason) == (upstream.DEFAULT, "weather", reason)
    assert len(services.calls) == calls


@pytest.mark.parametrize(
    ("said", "route"),
    [
        (("Name a tree.", "An oak.", "will it rain tomorrow"), "plugin"),
        (("I'm baking.", "Give it 40 minutes.", "what's the temperature outside"), "plugin"),
        (("I'm baking.", "Give it 40 minutes.", "what temperature"), "escalate"),
        (("Where can I ski?", "Try Chamonix.", "will it snow tomorrow"), "escalate"),
        (("Where is he from?", "From Paris, Texas.", "weather in Paris"), "escalate"),
        (("weather in Ontario",), "escalate"),
    ],
)
async def test_the_conversation_may_mean_another_place_or_thing(proxy, services, said, route):
    await proxy.switch_on(services.policy(), locale={"home": "Paris"})
    assert (await proxy.explain(dialogue(*said)))["route"] == route


async def test_explain_and_shadow_call_no_service(proxy, services):
    explained = await proxy.explain("What is the weather in Paris?")
    assert (explained["route"], "answer" in explained) == ("plugin", False)
    await proxy.switch_on(services.policy(), mode="shadow")
    await proxy.chat().say("What is the weather in Paris?")
    await proxy.server.chat.finish_shadowing()
    assert not services.calls


async def test_it_is_off_until_switched_on(proxy):
    explained = await proxy.explain("What is the weather in Paris?")
    assert (explained["intent"], explained["reason"]) == ("weather", "plugin-off")


async def test_a_slow_service_lets_the_original_go_upstream(proxy, services, upstream):
    await proxy.switch_on(services.policy(weather={"timeout_s": 0.05}))
    services.finish.clear()
    raw = b'{"model":"m", "stream":true,"messages":[{"role":"user","content":"weather in Paris"}]}'
    async with proxy.post(raw) as reply:
        assert reply.headers["X-Senter-Reason"] == "plugin-timeout"
    assert upstream.last.raw == raw


async def test_one_that_keeps_failing_is_rested_and_then_tried_again(proxy, services, logs):
    services.broken = lambda: web.json_response({"error": True, "reason": "Paris"}, status=400)
    reasons = [(await proxy.chat().say("weather in Paris")).reason for _ in range(4)]
    assert (reasons, len(services.calls)) == (["plugin-failed"] * 3 + ["plugin-resting"], 3)
    assert (await proxy.health())["problems"]["plugin weather"].endswith("answered 400")
    assert "Paris" not in str(logs)
    services.broken, proxy.services.plugins.slots["weather"].rests_until = None, 0
    assert (await proxy.chat().say("weather in Paris")).route == "plugin"
    assert "plugin weather" not in (await proxy.health())["problems"]
