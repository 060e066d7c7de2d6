import openai
import pytest

from tests.support.providers import DEFAULT, AzureResponses, OpenAIResponses, calls_once, client_for
from tests.support.providers.clients.sdks import sdk_for

TOOLS = [{"type": "function", "name": "look", "parameters": {"type": "object"}, "strict": False}]
USER = {"role": "user", "content": "Hi"}
LONG = "Answer as the manual says. " * 300


@pytest.mark.parametrize("kind", [OpenAIResponses, AzureResponses])
async def test_the_sdk_plays_a_tool_loop_on_stored_responses(kind):
    async with kind().running() as provider, sdk_for(provider) as sdk:
        provider.script = calls_once("look", {"at": "a town"})
        fields = {"model": provider.model, "tools": TOOLS, "reasoning": {"summary": "auto"}}
        async with sdk.responses.stream(input="Hi", **fields) as stream:
            first = await stream.get_final_response()
        reasoning, call = first.output
        assert reasoning.encrypted_content and call.arguments == '{"at": "a town"}'
        result = {"type": "function_call_output", "call_id": call.call_id, "output": "Nothing."}
        fields |= {"previous_response_id": first.id}
        async with sdk.responses.stream(input=[result], **fields) as stream:
            assert (await stream.get_final_response()).output_text == DEFAULT
        second = await sdk.responses.create(input=[result], **fields)
        assert second.usage.input_tokens > first.usage.total_tokens
        with pytest.raises(openai.BadRequestError, match="No tool output found"):
            await sdk.responses.create(input="And?", **fields)


async def test_a_streamed_overflow_comes_inside_a_200():
    async with OpenAIResponses(window=9).running() as provider, sdk_for(provider) as sdk:
        stream = await sdk.responses.create(model="m", input=LONG, stream=True)
        assert stream.response.status_code == 200
        with pytest.raises(openai.APIError, match="exceeds the context window"):
            _ = [event async for event in stream]


@pytest.mark.parametrize(("store", "key"), [(False, "k"), (True, "other")])
def test_a_response_is_found_only_if_stored_and_by_its_own_key(store, key):
    provider = OpenAIResponses()
    first = provider.answer({"model": "m", "input": "Hi", "store": store}).body
    answer = provider.answer(
        {"model": "m", "input": "Hi", "previous_response_id": first["id"]}, key
    )
    assert (answer.status, answer.body["error"]["code"]) == (400, "previous_response_not_found")


@pytest.mark.parametrize(
    ("store", "echo", "status", "words"),
    [
        (True, lambda thought, said: [thought], 400, "required following item"),
        (True, lambda thought, said: [thought, USER, said], 400, "required following item"),
        (True, lambda thought, said: [said], 400, "required 'reasoning' item"),
        (True, lambda thought, said: [thought, said] * 2, 400, "Duplicate item"),
        (True, lambda thought, said: [said | {"id": "mine"}], 400, "begins with 'msg'"),
        (True, lambda thought, said: [{"id": thought["id"]}, {"id": said["id"]}], 200, ""),
        (False, lambda thought, said: [said], 200, ""),
        (False, lambda t, said: [t | {"encrypted_content": None}, said], 404, "not persisted"),
        (False, lambda t, said: [t | {"encrypted_content": "x"}, said], 400, "not be verified"),
        (False, lambda thought, said: [said | {"role": "user"}], 400, "'output_text'"),
    ],
)
def test_reasoning_and_its_message_go_back_together(store, echo, status, words):
    provider, body = OpenAIResponses(), {"model": "m", "store": store}
    output = provider.answer(body | {"input": [USER]}).body["output"]
    answer = provider.answer(body | {"input": [USER, *echo(*output), USER]})
    assert answer.status == status
    assert words in answer.error


async def test_a_chained_client_sends_less_and_is_billed_the_same():
    bills = []
    for chained in (False, True):
        provider = OpenAIResponses()
        provider.script = calls_once("look")
        client = client_for(provider, chained=chained, system=LONG, tools={"look": "Nothing."})
        await client.say("One")
        await client.say("Two")
        assert (await client.regenerate()).ok
        assert (len(client.sent[-1]["input"]) == 1) == chained
        bills.append(provider.bill())
    assert bills[0] == bills[1]


async def test_newer_models_silently_drop_the_reasoning_after_an_edit():
    client = client_for(OpenAIResponses(breakpoints=True))
    await client.say("One")
    assert "input_transformations" not in (await client.say("Two")).body
    client.history[3]["content"] = "Changed"
    [dropped] = (await client.say("Three")).body["input_transformations"]
    assert dropped["id"] == client.history[4]["id"]


async def test_truncation_drops_the_oldest_turns_when_asked():
    provider = OpenAIResponses(window=2000)
    client = client_for(provider, truncation="auto")
    await client.say(LONG)
    assert (await client.say(LONG)).ok
    assert provider.charges[1].input == provider.charges[0].input


def test_a_twelve_hour_write_gets_no_credit_for_a_shorter_one():
    provider = OpenAIResponses(breakpoints=True)
    for ttl in ("30m", "12h", "12h"):
        provider.answer({"model": "m", "input": LONG, "prompt_cache_options": {"ttl": ttl}})
    rates = [each.input_money * 1e6 / each.input / 2 for each in provider.charges]
    assert rates == pytest.approx([1.25, 2.5, 0.1])
