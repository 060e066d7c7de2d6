import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.handoff import document
from senter_proxy.handoff.decision_reply import readable

WHOLE = """hermes_response:
  schema_version: "1.0"
  decision: Rent a van.
  steps:
    - Measure the sofa
    - Book for Friday
  confidence: 0.7
  needs_clarification: ["Is there a lift?"]
  sources: [the hire list]
  senter_should:
    - {action: update_notebook, importance: 0.4}
"""
SHOWN = """Rent a van.

- **Measure** the sofa
- **Book** for Friday

Open questions:
- Is there a lift?

Sources:
- the hire list"""


@pytest.mark.parametrize(
    "text",
    [
        WHOLE,
        f"```yaml\n{WHOLE}```",
        f"Sure! Here it is:\n\n```\n{WHOLE}```\nHope that helps.",
        f"Sure! Here it is:\n\n{WHOLE}\nHope that helps, and good luck.",
        f"<think>decision: none yet</think>\n{WHOLE}",
        WHOLE.replace("\n", "\r\n"),
        WHOLE.replace("hermes_response:\n", ""),
        json.dumps(yaml.safe_load(WHOLE)),
    ],
    ids=range(8),
)
def test_it_is_found_however_it_is_wrapped(text):
    assert readable(text).text == SHOWN


def test_importance_is_the_stated_one_or_else_the_confidence():
    assert readable(WHOLE).importance == 0.4
    assert readable(WHOLE.partition("  senter_should")[0]).importance == 0.7
    assert readable(WHOLE.replace("importance: 0.4", "decision_record: false")).decision is None


def test_colons_and_hashes_that_break_yaml_lose_no_words():
    shown = readable(
        "decision: Use this: track #2\nsteps:\n  - Export: ProRes\n  - Label it take #3"
    )
    assert shown.text == "Use this: track #2\n\n- **Export**: ProRes\n- **Label** it take #3"


@pytest.mark.parametrize(
    "text",
    [
        "Just use a van.",
        "Add this:\n```yaml\nsteps:\n  - run: make\n```",
        "Decision: a van, since it is cheap.",
    ],
)
def test_prose_is_left_as_it_is(text):
    assert readable(text).text == text


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hermes_response:",
        "notebook_handoff:\n  task: x",
        document.render(document.DECISION_REQUEST),
    ],
)
def test_a_reply_with_no_answer_in_it_is_unusable(text):
    assert readable(text) is None


def test_cut_off_anywhere_it_is_never_raw_yaml_and_never_a_recorded_decision():
    for end in range(len(WHOLE)):
        shown = readable(WHOLE[:end], cut_off=True)
        assert shown or end < WHOLE.index("a van")
        if shown:
            assert not any(
                key in shown.text for key in ("hermes", "steps", "confiden", "schema", "senter")
            ), end
            assert shown.decision is None


@given(st.lists(st.sampled_from([*WHOLE.splitlines(), "```", "{", "]", "- &a [*a]", '"', "\t"])))
def test_no_jumble_of_its_lines_is_shown_raw(lines):
    shown = readable("\n".join(lines))
    assert shown is None or "hermes_response" not in shown.text


@given(
    st.text(
        st.characters(exclude_categories=["Cs"]) | st.sampled_from("\n\r\t #:-'\"\x85\u2028"),
        min_size=1,
    )
)
def test_a_persons_text_stays_text_in_the_handoff(text):
    rendered = document.render({"question": text, "facts": [text]})
    expected = {"schema_version": "1.0", "facts": [text], "question": text}
    assert yaml.safe_load(rendered) == {"notebook_handoff": expected}


def test_warnings_other_fields_code_and_figures_are_kept():
    text = "decision: Go.\nsteps: [Buy 1,500 kg]\nrisks: frost\nsources:\n- |\n  a\n    b\n"
    shown = readable(f"```yaml\n{text}```\nWARNING: back up first.").text
    assert all(each in shown for each in ("1,500 kg", "Risks: frost", "a\n  b", "WARNING: back up"))
