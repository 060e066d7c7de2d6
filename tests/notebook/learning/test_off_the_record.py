"""The tagger's odds are weighed together with those of the letters."""

import pytest

from senter_proxy.language.tags import OTHER_TOPIC, Part, Role, Tagged
from senter_proxy.notebook.learning.reading import off_the_record


@pytest.mark.parametrize(
    ("words", "odds", "counts"),
    [
        ("Off the record", 0.65, True),
        ("Off the record", 0.4, False),
        ("What a lovely afternoon", 0.99, False),
    ],
)
def test_plain_words_make_up_for_some_of_the_taggers_doubt(words, odds, counts):
    every = dict.fromkeys(Role, 0.0) | {Role.OFF_RECORD: odds}
    part = Part(0, words, Role.OFF_RECORD, OTHER_TOPIC, every, sentence=0)
    assert off_the_record(Tagged(words, (part,))) is counts
