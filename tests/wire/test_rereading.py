"""What is kept of a conversation's last request never changes how the next one is read."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from senter_proxy.handoff.layout import Layout
from senter_proxy.models.tokens import TokenCounter
from senter_proxy.notebook.content.history import History
from senter_proxy.turn import Inbound
from senter_proxy.wire import rereading
from senter_proxy.wire.formats import FORMATS, read_turn
from tests.support.proxy import dialogue

OPENING = [f"message {number}" for number in range(rereading.OPENING)]


@pytest.fixture(scope="module")
def counter():
    made = TokenCounter("cl100k_base_offline")
    made.wait(60)
    return made


def request(said, wire="chat", **headers):
    body = {FORMATS[wire].items_key: dialogue(*said)}
    return Inbound(json.dumps(body).encode(), headers, 0.0, format=wire)


@given(
    wire=st.sampled_from(list(FORMATS)),
    requests=st.lists(
        st.tuples(st.lists(st.sampled_from("abc"), max_size=5), st.sampled_from(["one", "two"])),
        max_size=6,
    ),
)
def test_edits_retries_and_new_ids_read_as_they_do_afresh(settings, counter, wire, requests):
    def all_of(turn):
        history = History.of(turn, settings.policy.notebook)
        items = [message.items for message in turn.messages]
        return turn.messages, items, history.digests, Layout(turn, counter).prompt

    kept = rereading.Rereading()
    for ending, session in requests:
        inbound = request([*OPENING, *ending], wire, **{"x-senter-session": session})
        assert all_of(read_turn(inbound, settings, kept)) == all_of(read_turn(inbound, settings))


@pytest.mark.parametrize("place", [1, rereading.OPENING + 1])
@pytest.mark.parametrize("edited", [[True, 0], [1.0, 0], [1, False]])
def test_an_edit_that_python_takes_for_equal_is_sent_as_edited(settings, counter, place, edited):
    kept = rereading.Rereading()
    for values in ([1, 0], [1, 0], edited, [1, 0]):
        said = dialogue(*OPENING, "one", "two", "three")
        call = {"type": "tool_use", "id": "t", "name": "set", "input": {"to": values}}
        said[place]["content"] = [call]
        raw = json.dumps({"messages": said})
        turn = read_turn(Inbound(raw.encode(), {}, 0.0, format="messages"), settings, kept)
        assert json.dumps(Layout(turn, counter).body()) == raw


def test_messages_are_kept_for_one_caller_and_within_a_limit(settings, monkeypatch):
    monkeypatch.setattr(rereading, "MOST_BYTES", 2 * len(request(OPENING).raw))
    kept = rereading.Rereading()

    def first_message(key):
        return read_turn(request(OPENING, authorization=key), settings, kept).messages[0]

    mine = first_message("mine")
    assert first_message("theirs") is not mine
    assert first_message("mine") is mine
    first_message("theirs")
    first_message("a third")
    assert first_message("mine") is not mine
