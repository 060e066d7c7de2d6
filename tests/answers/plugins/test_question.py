import pytest
from spellchecker import SpellChecker

from senter_proxy.answers.plugins import places, typos
from senter_proxy.answers.plugins.calculate import calculator
from tests.support.offline_plugins import answer


@pytest.mark.parametrize(
    "words",
    [
        *("wat time is it", "whats teh tiem", "what time is it rn lol", "quick q: what time is it"),
        *("unrelated but what time is it", "Thanks! Oh, and do u know the time?"),
    ],
)
async def test_slips_and_asides_change_nothing(words):
    assert await answer(words) == "It's 23:30 CET."


@pytest.mark.parametrize(
    "words",
    [
        *("what tide is it", "what is the data", "what is the DTE", "what's the tome"),
        *("wait time in London", "great time in Paris", "no, what time is it"),
    ],
)
async def test_words_that_mean_something_are_kept(words):
    assert await answer(words) is None


def test_no_word_of_the_dictionary_and_no_place_is_corrected():
    real = {*SpellChecker(), *(word for name in places.by_name() for word in name.split())}
    assert real & set(typos.corrections()) == {"rn", "ti", "u", "wat", "wot"}


@pytest.mark.parametrize(
    ("words", "intent", "part"),
    [
        ("¿qué hora es?", "time", "la"),
        ("3pm CET in PST", "time", "US Pacific Time"),
        ("btw how many days since 2020-03-15", "date", "days since Sunday, 15 March 2020"),
        ("ok and split $90 three ways", "calculate", "$30 each"),
    ],
)
async def test_a_client_gets_the_answer_without_the_upstream(proxy, upstream, words, intent, part):
    said = await proxy.chat().say(words)
    assert (said.route, said.intent) == ("plugin", intent)
    assert part in said.text


@pytest.mark.parametrize(
    "words",
    [
        *("remind me 3 days before christmas", "let me know the time in two hours"),
        *("can I get 10% off $50?", "do you have 2 x 4", "I need 3 x 20"),
    ],
)
async def test_a_wish_for_a_reminder_or_a_thing_is_no_question(words):
    assert (await answer(words) or calculator.answer(words)) is None


@pytest.mark.parametrize(
    "words", ["remind me what day it is", "give me 15% of 84", "I need to know 10% off $50"]
)
async def test_the_same_openings_still_lead_to_a_question(words):
    assert await answer(words) or calculator.answer(words)
