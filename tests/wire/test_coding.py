"""Reading and writing a request's JSON."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.wire.coding import parse_request, serialise_request

ODD = ["1e999", "-0", "-0.0", "1E5", "9" * 40, "0." + "3" * 40, "NaN", '"\\ud83c"', '{"a":1,"a":2}']
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
)


@given(st.sampled_from(ODD) | VALUES.map(json.dumps))
def test_a_request_is_read_as_the_standard_library_reads_it(value):
    text = f'{{"value": {value}}}'
    assert repr(parse_request(text.encode())) == repr(json.loads(text))


@pytest.mark.parametrize("value", [*ODD, '{"\\ud83c": 1}', "[" * 198 + "]" * 198])
def test_an_odd_value_is_written_as_it_was_read(value):
    body = parse_request(f'{{"value": {value}}}'.encode())
    assert repr(json.loads(serialise_request(body, about=0))) == repr(body)


@given(VALUES)
def test_any_value_is_written_as_it_was_read(value):
    assert repr(json.loads(serialise_request({"value": value}, about=0))) == repr({"value": value})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_request_may_begin_with_a_byte_order_mark(encoding):
    assert parse_request('{"a": "é"}'.encode(encoding)) == {"a": "é"}
