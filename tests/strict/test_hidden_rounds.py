"""Replies that are made of several rounds, as the SDKs and stored responses meet them."""

import anthropic
import openai
import pytest

from tests.support.billing import long_history
from tests.support.providers import Says
from tests.support.proxy import assistant, user
from tests.support.strict import FORMATS, assert_grows

SEARCH = ("search_notebook", {"query": "pond"})


async def by_messages(stage, said):
    async with (
        anthropic.AsyncAnthropic(base_url=stage.proxy.url, api_key=stage.proxy.key) as sdk,
        sdk.messages.stream(model=stage.provider.model, max_tokens=2000, messages=said) as stream,
    ):
        return await stream.get_final_text(), [
            assistant((await stream.get_final_message()).content)
        ]


async def by_chat(stage, said):
    async with (
        openai.AsyncOpenAI(base_url=stage.url, api_key=stage.proxy.key) as sdk,
        sdk.chat.completions.stream(model=stage.provider.model, messages=said) as stream,
    ):
        text = (await stream.get_final_completion()).choices[0].message.content
    return text, [assistant(text)]


async def by_responses(stage, said):
    async with (
        openai.AsyncOpenAI(base_url=stage.url, api_key=stage.proxy.key) as sdk,
        sdk.responses.stream(model=stage.provider.model, input=said) as stream,
    ):
        response = await stream.get_final_response()
    assert not response.tools
    return response.output_text, [item.model_dump(exclude_none=True) for item in response.output]


@pytest.mark.parametrize(
    ("name", "ask"), list(zip(FORMATS, (by_chat, by_responses, by_messages), strict=True))
)
async def test_an_sdk_streams_one_reply_and_its_words_are_sent_again_once(behind, name, ask):
    stage = await behind(name)
    stage.configure(upstream={"tools": True})
    first = "Card 4111 1111 1111 1111, let me look. "  # which is stored masked
    replies = [Says(first, [SEARCH]), "Found it.", "More."]
    stage.provider.script = lambda asked: replies.pop(0)
    said = [*long_history(1), user("Dig a pond")]
    text, added = await ask(stage, said)
    assert text == f"{first}Found it."
    assert (await ask(stage, [*said, *added, user("It rained today.")]))[0] == "More."
    received = stage.provider.received
    assert [each.error for each in received] == [""] * 3
    assert_grows([each.body for each in received])
    assert str(received[-1].body).count("let me look") == 1


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("calls", [[SEARCH], [SEARCH, ("ls", {})]], ids=len)
async def test_a_stored_response_can_be_continued(behind, stream, calls):
    stage = await behind("openai-responses")
    stage.configure(upstream={"tools": True})
    replies = [Says("Let me look.", calls), "Done.", "More."]
    stage.provider.script = lambda asked: replies.pop(0)
    client = stage.client(*long_history(1), stream=stream, tools={"ls": "a.txt"}, chained=True)
    await stage.attempts(client.say("Dig a pond"))
    await stage.play(client, "It rained today.")
    assert not any(each.error for each in stage.provider.received)
