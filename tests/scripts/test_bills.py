"""What savings.py sets aside as the price of notes, and how it reads a recording."""

import pytest

from benchmarks.bills.documents import notes_in
from benchmarks.bills.recordings import recorded
from senter_proxy.handoff.document import DECISION_REQUEST, render
from tests.support.providers import Anthropic, Charge, Prices, client_for
from tests.support.proxy import assistant, user

QUESTION = "# Which paint?\n\nIt is for: a shed"
FACTS = {"facts": ["My shed is oak", "It faces\n\nnorth"]}
OUTLINE = {"task": "Paint a shed", "session_summary": "We chose green."}


async def billed_for(*texts):
    """The tokens of the prompt, and those that are set aside."""
    provider, prompts = Anthropic(), []
    provider.on_charge = lambda prompt, _: prompts.append(prompt)
    await client_for(provider).advance(texts=texts)
    [prompt] = prompts
    return prompt.tokens, sum(end - start for start, end in notes_in(prompt, provider.count))


@pytest.mark.parametrize("fields", [FACTS, OUTLINE, OUTLINE | DECISION_REQUEST])
async def test_a_note_is_set_aside_and_the_question_in_it_is_not(fields):
    plain, _ = await billed_for(QUESTION)
    before = render(fields, before_message=True)
    for texts in (
        [render(fields | {"question": QUESTION})],
        [f"{before}\n{QUESTION}"],
        [before, QUESTION],
    ):
        whole, aside = await billed_for(*texts)
        assert whole - aside == plain < whole


async def test_a_checkpoint_is_not_set_aside():
    assert (await billed_for(render(OUTLINE | FACTS), QUESTION))[1] == 0


def test_tokens_are_priced_by_where_they_lie():
    prices = Prices(input=100, cached=1, output=0, write=1000, long_write=10_000)
    charge = Charge(prices, fresh=10, cached=10, written=20, written_long=10, output=0, reasoning=0)
    assert charge.money_between(2, 5) * 1e6 == pytest.approx(3)
    assert charge.money_between(8, 33) * 1e6 == pytest.approx(2 + 100_000 + 10_000 + 300)
    assert charge.money_between(0, charge.input) == pytest.approx(charge.input_money)


def test_a_recording_keeps_its_pauses_and_pairs_results_with_calls():
    calls = [{"id": name, "function": {"name": name, "arguments": "{}"}} for name in "ab"]
    results = [{"role": "tool", "tool_call_id": name, "content": name.upper()} for name in "ba"]
    messages = [user("Go"), assistant(None, tool_calls=calls), *results, assistant("Done")]
    row = {"messages": [*messages, assistant("Bye"), user("?")], "times": [5, 6, 7, 405, 406]}
    first, second = recorded(row, "owner").steps
    assert (first.texts, first.says.calls) == (["Go"], [("a", {}), ("b", {})])
    assert (second.results, second.pause, second.says.text) == (["A", "B"], 400, "Done\n\nBye")
