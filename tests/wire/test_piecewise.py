"""Piece by piece, the result is that of one call."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.wire.coding import serialise
from senter_proxy.wire.large import piecewise

TEXTS = st.builds(
    lambda pieces, times: "".join(pieces) * times,
    st.lists(st.sampled_from(["a", '"', "\\", "\n", "é", "😀", "\ud800 ", ":", "NaN"]), max_size=5),
    st.sampled_from([1, 300]),
)
VALUES = st.recursive(
    TEXTS | st.none() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4),
    max_leaves=8,
)


@given(VALUES, st.booleans())
def test_any_value_is_read_and_written_alike(value, escaped):
    raw = json.dumps(value, indent=1).encode() if escaped else serialise(value)
    assert repr(piecewise.loads(raw)) == repr(json.loads(raw))
    assert piecewise.dumps(value) == serialise(value)


@pytest.mark.parametrize("escaped", [False, True])
def test_a_long_string_is_cut_inside_no_character(escaped):
    value = {"text": "a" + "😀" * 300_000}
    assert piecewise.loads(json.dumps(value, ensure_ascii=escaped).encode()) == value
    assert piecewise.dumps(value) == serialise(value)


@pytest.mark.parametrize(
    "form", [b'["%s', b'["%s\\x"]', b'["%s\n"]', b'[-"%s"]', b'["%s\xff"]', b'["%s\\', b'{"%s"}']
)
def test_what_is_not_json_is_still_refused(form):
    with pytest.raises(ValueError):
        piecewise.loads(form % (b"a" * 300))


def test_a_mark_is_found_across_a_cut():
    raw = b"." * (piecewise.SLICE - 2) + b"mark"
    assert (piecewise.holds(raw, b"mark"), piecewise.holds(raw, b"marks")) == (True, False)
