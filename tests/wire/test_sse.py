from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.wire.sse import EventReader

LINES = st.text(st.characters(exclude_characters="\r\n", exclude_categories=["Cs"]), max_size=8)


@given(
    st.lists(st.lists(LINES, min_size=1, max_size=3)),
    st.sampled_from(["\n", "\r", "\r\n"]),
    st.data(),
)
def test_events_are_the_same_under_any_chunking_and_line_ending(events, ending, data):
    blocks = (
        ": note" + ending + "".join(f"data: {line}{ending}" for line in each) for each in events
    )
    stream = "".join(block + ending for block in blocks).encode()
    cuts = sorted(data.draw(st.lists(st.integers(0, len(stream)), max_size=40)))
    reader = EventReader()
    read = [each for a, b in pairwise([0, *cuts, len(stream)]) for each in reader.feed(stream[a:b])]
    assert read == ["\n".join(each) for each in events]
