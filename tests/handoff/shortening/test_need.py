import pytest

from senter_proxy.handoff.shortening.need import IN_DOUBT, Need, Odds, assess, odds_for
from senter_proxy.turn import Message
from tests.support.billing import long_history
from tests.support.proxy import dialogue


def said(*texts):
    return [Message("user", text, text) for text in texts]


EARLIER = (
    "Three venues: the Orangery, the Pumphouse, the Mint.",
    "The invoice for catering is 38 a head.",
)
LEFT_OUT, IN_VIEW = said(*EARLIER), said("Tell me of glaciers", "Glaciers carve valleys.")


async def need_of(proxy, words):
    odds, _ = await odds_for(words, proxy.services.models)
    return assess(odds, words, LEFT_OUT, IN_VIEW)


async def test_a_turn_that_leans_on_what_was_cut_gets_some_of_it_back(proxy):
    for words in (
        "What was your second venue?",
        "What venues did you have in mind?",
        "I forgot the venue names.",
        "Let's go with the second venue.",
        "Email the caterer about the invoice.",
        "How much is food per person?",
    ):
        assert await need_of(proxy, words) >= Need.GLANCE, words


async def test_small_talk_gets_none_and_a_recap_or_another_language_all(proxy):
    for words in ("That is lovely.", "Why do glaciers carve valleys?"):
        assert await need_of(proxy, words) is Need.NOTHING, words
    for words in ("Summarise our conversation", "Wie lautet denn die Nummer der Rechnung?"):
        assert await need_of(proxy, words) is Need.EVERYTHING, words


@pytest.mark.parametrize(
    ("odds", "words", "need"),
    [
        (Odds(0.07, 0), "The Pumphouse looked good", Need.GLANCE),
        (Odds(0.07, 0), "The glaciers looked good", Need.NOTHING),
        (IN_DOUBT, "The glaciers looked good", Need.EVERYTHING),
    ],
)
def test_the_search_settles_a_close_call_and_doubt_sends_all(odds, words, need):
    assert assess(odds, words, LEFT_OUT, IN_VIEW) is need


async def test_a_checkpoint_keeps_constraints_figures_and_names_and_says_what_it_lacks(
    proxy, upstream
):
    planning = dialogue(
        "oh and my niece is allergic to sesame",
        "Great question! I hope that this helps. Let me know if you need anything else.",
        "My daughter is coeliac. Is this right?\n-----BEGIN OPENSSH PRIVATE KEY-----\n"
        "QyNTUxOQAAACBfake77Zq81LmNoPqRsTuVwXyZ0123abcdEFGH\n-----END OPENSSH PRIVATE KEY-----",
        "It is.",
        "We have 4,200 euros for all of it",
        "The marquee from Hollins would cost 910. You could also ask at the Pumphouse.",
    )
    proxy.configure(upstream={"context_tokens": 2500}, notebook={"learn": False})
    history = [*long_history(4), *planning, *long_history(42, start=4)]
    await proxy.chat(*history).say("That is lovely.")
    sent = upstream.received[-1].text
    for each in ("allergic to sesame", "coeliac", "4,200", "910", "Pumphouse"):
        assert each in sent
    assert "earlier messages are left out" in sent and "I hope that this helps" not in sent
    assert "fake77" not in sent
