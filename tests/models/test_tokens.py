"""Counting tokens."""

import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.models.tokens import TokenCounter

ENCODING = "cl100k_base_offline"
BITS = [*"\n\r\t '-:./é7🌱", "\n  ", "\n  - ", "\n    ", "ferry", "'s"]


def test_a_text_that_is_counted_by_its_lines_has_the_count_of_the_whole():
    counter = TokenCounter(ENCODING)
    counter.wait(60)

    @given(st.lists(st.sampled_from(BITS), max_size=20).map("".join))
    def holds(text):
        assert counter.count(text) == len(tiktoken.get_encoding(ENCODING).encode_ordinary(text))

    holds()
