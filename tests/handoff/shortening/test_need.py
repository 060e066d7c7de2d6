import pytest

from senter_proxy.handoff.shortening.need import Need, assess
from senter_proxy.turn import Message


def said(*texts):
    return [Message("user", text, text) for text in texts]


LEFT_OUT = said(
    "Three venues: the Orangery, the Pumphouse, the Mint.", "The invoice for catering is 38 a head."
)
IN_VIEW = said("Tell me of glaciers", "Glaciers carve valleys.")


@pytest.mark.parametrize(
    ("words", "need"),
    [
        ("That is lovely.", Need.NOTHING),
        ("Why do glaciers carve valleys?", Need.NOTHING),
        ("What was your second venue?", Need.SEARCH),
        ("Which of your venues is cheapest?", Need.SEARCH),
        ("Let's go with the second venue.", Need.SEARCH),
        ("Email the caterer about the invoice.", Need.SEARCH),
        ("How much is food per person?", Need.SEARCH),
        ("Wie lautet denn die Nummer der Rechnung?", Need.EVERYTHING),
    ],
)
def test_what_a_turn_needs_of_the_part_that_was_cut(words, need):
    assert assess(words, LEFT_OUT, IN_VIEW) is need
