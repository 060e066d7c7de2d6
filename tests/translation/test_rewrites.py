"""The proxy's own work, on a request that is then translated."""

import pytest

from tests.support.billing import filler, long_history
from tests.support.crossing import MORE, TASK, every_pair, streamed_and_not
from tests.support.strict import (
    ADVICE,
    FACTS,
    adviser,
    assert_grows,
    checkpoint_in,
    items,
    searcher,
)

WORD, FACT, QUESTION = FACTS[0]


@every_pair
async def test_local_answers_notes_and_decisions_leave_a_view_that_only_grows(across, wire, name):
    stage = await across(wire, name)
    stage.provider.script = adviser
    assert (await stage.proxy.chat().say(f"Remember that {FACT}")).route != "escalate"
    await stage.proxy.services.notebook.caught_up(vectors=False)
    client = stage.client(stream=True)
    texts = [(await client.say(words)).text for words in ("hi", QUESTION, ADVICE, MORE)]
    assert texts[2:] == ["Sync by waveform.", "Here is some prose."]
    assert len(stage.accepted) == 3 and stage.refusals == []
    assert WORD in str(stage.accepted[0]) and texts[0] in str(stage.accepted[0])
    assert_grows(stage.accepted)


@pytest.mark.slow
@every_pair
async def test_a_checkpoint_is_accepted_and_moves(across, wire, name):
    stage = await across(wire, name)
    stage.configure({"context_tokens": 2000})
    stage.provider.script = lambda _: filler(len(stage.provider.received), 30)
    client = stage.client(*long_history(30))
    for day in range(8):
        assert (await client.say(f"It rained on day {day}.")).error == ""
    checkpoints = list(map(checkpoint_in, stage.accepted))
    assert len(checkpoints) == 8 and all(checkpoints) and len(set(checkpoints)) > 1
    assert len(stage.refusals) <= 1  # of stale thinking


@streamed_and_not
@pytest.mark.parametrize("name", ["anthropic", "openai-responses"])
async def test_a_round_of_the_notebooks_tools_stays_hidden(across, name, stream):
    stage = await across("chat", name)
    stage.configure({"tools": True})
    stage.provider.script = searcher
    client = stage.agent(stream=stream)
    reply = await client.say("Dig up what you can")
    assert (reply.text, len(client.heard)) == ("Here is some prose.", 1)
    assert "search_notebook" in str(items(stage.accepted[1]))
    await client.say(MORE)
    assert_grows(stage.accepted)
    assert stage.refusals == [] and "left_out" not in await stage.logged(2)


async def test_a_response_that_was_given_here_can_be_continued_by_its_id(across):
    stage = await across("responses", "openai-chat")
    client = stage.client(chained=True)
    greeting = (await client.say("hi")).text
    assert (await client.say(TASK)).ok
    assert [each["content"] for each in items(stage.accepted[0])] == ["hi", greeting, TASK]
