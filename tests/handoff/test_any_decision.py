"""What holds of the decision parser for any decision, and for replies that fuzzing found."""

import json
import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.handoff.decision_reply import readable
from senter_proxy.handoff.decision_stream import DecisionStream

WORDS = ["van", "Zoë's", "東京", "🌱", "a:", "#2", '"big"', "1,500", "[x]", "{y}", "50%", "&", "-"]
SENTENCES = st.lists(st.sampled_from(WORDS), max_size=4).map(lambda w: " ".join(["Use", *w, "it"]))
WRITERS = [
    json.dumps,
    lambda value: json.dumps(value, ensure_ascii=False, indent=2),
    lambda value: yaml.safe_dump(value, allow_unicode=True, sort_keys=False),
]
WRAPPERS = ["{}", "```\n{}\n```", "<think>Hm.</think>\nHere it is:\n\n```yaml\n{}\n```\nGood luck!"]


@st.composite
def replies(draw):
    fields = {"decision": draw(SENTENCES), "steps": draw(st.lists(SENTENCES, max_size=3))}
    value = fields | {"confidence": 0.5}
    value = {"hermes_response": value} if draw(st.booleans()) else value
    return fields, draw(st.sampled_from(WRAPPERS)).format(draw(st.sampled_from(WRITERS))(value))


@given(replies())
def test_a_well_formed_decision_is_shown_word_for_word(reply):
    fields, text = reply
    shown = readable(text)
    steps = "\n".join(f"- **Use**{step[3:]}" for step in fields["steps"])
    assert shown.text == f"{fields['decision']}\n\n{steps}".strip()
    assert (shown.decision, shown.importance) == (fields["decision"], 0.5)


def streamed(text, size):
    """What is shown while it is written, and what is added at its end."""
    stream = DecisionStream()
    early = "".join(stream.advance(text[at : at + size]) for at in range(0, len(text), size))
    return early, stream.rest(readable(text))


@given(replies(), st.integers(1, 40))
def test_a_streamed_decision_adds_up_to_the_same_text(reply, size):
    _, text = reply
    assert "".join(streamed(text, size)) == readable(text).text


@pytest.mark.parametrize("write", WRITERS)
def test_each_step_is_shown_once_the_next_begins(write):
    text = write({"decision": "Go.", "steps": ["Pack it", "Lock up"], "confidence": 1})
    assert streamed(text, 1) == ("Go.\n\n- **Pack** it\n- **Lock** up", "")


def test_prose_is_shown_as_it_comes_and_yaml_after_it_never_is():
    prose = "There are several ways to go about this. " * 12
    early, late = streamed(prose, 3)
    assert (early + late, len(late) < 60) == (prose, True)
    shown = "".join(streamed(f"{prose}\n\nhermes_response:\n  decision: Go.\n", 3))
    assert shown.endswith("\n\nGo.") and "hermes" not in shown


@given(replies(), st.floats(0, 1))
def test_one_that_is_cut_off_shows_none_of_our_keys_and_is_not_recorded(reply, share):
    _, text = reply
    if shown := readable(text[: int(share * len(text))], cut_off=True):
        assert not re.search(r"hermes_response|(decision|steps|confidence)\W?:", shown.text)
        assert shown.decision is None


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r'{"decision": "Plant \ud83c\udf31", "steps": []}', "Plant 🌱"),
        (r'{"decision": "Plant \ud83c", "steps": []}', "Plant \ufffd"),
        (r'{"decision": "Go", "steps": [{"\ud83c": "x"}]}', "Go\n\n- \ufffd: x"),
        (r'decision: "Open C:\U99999999"', r"Open C:\U99999999"),
        (r'decision: "Open C:\U00110000"', r"Open C:\U00110000"),
    ],
)
def test_an_escape_gives_text_that_can_be_sent_and_stored(text, shown):
    assert readable(text).text == shown
