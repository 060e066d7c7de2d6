"""The tools that the proxy serves to the upstream."""

import pytest

from senter_proxy.notebook.store.tables import facts, ledgers
from senter_proxy.server.chat.tool_rounds import MOST_ROUNDS
from tests.support.billing import long_history
from tests.support.proxy import dialogue, user
from tests.support.upstream import completion, refusal, tool_call

THEIRS = {"type": "function", "function": {"name": "ls", "parameters": {}}}
REMEMBER = tool_call("r1", "remember", fact="The user keeps bees", kind="note")


def names(received):
    return [tool["function"]["name"] for tool in received.body.get("tools", ())]


async def ask(proxy, messages, stream, **fields):
    """The whole reply, as the SDK assembles it."""
    completions, request = (
        proxy.sdk().chat.completions,
        {"model": "m", "messages": messages} | fields,
    )
    if not stream:
        return await completions.create(**request)
    tools = {"extra_body": {"tools": request.pop("tools")}} if "tools" in request else {}
    async with completions.stream(
        **request, **tools, stream_options={"include_usage": True}
    ) as events:
        return await events.get_final_completion()


@pytest.mark.parametrize("stream", [False, True])
async def test_remember_is_run_here_and_the_client_sees_one_reply(proxy, upstream, stream):
    proxy.configure(upstream={"tools": True})
    upstream.answers(
        lambda r: (
            completion(r, "Saved it.")
            if "Saved." in r.text
            else completion(r, "Bees! ", [REMEMBER])
        )
    )
    reply = await ask(proxy, [user("Describe a good year for my hives")], stream)
    (choice,) = reply.choices
    assert (choice.message.role, choice.message.content) == ("assistant", "Bees! Saved it.")
    assert (choice.message.tool_calls, choice.finish_reason, reply.usage.total_tokens) == (
        None,
        "stop",
        30,
    )
    assert [(row.text, row.origin) for row in await proxy.stored(facts)] == [
        ("The user keeps bees", "upstream")
    ]


@pytest.mark.parametrize("stream", [False, True])
async def test_a_reply_that_calls_both_kinds_gives_the_client_only_its_own(proxy, upstream, stream):
    proxy.configure(upstream={"tools": True})
    upstream.answers(lambda r: completion(r, "", [REMEMBER, tool_call("c1", "ls", path="x")]))
    (choice,) = (await ask(proxy, [user("List the hives")], stream, tools=[THEIRS])).choices
    assert [(c.id, c.function.arguments) for c in choice.message.tool_calls] == [
        ("c1", '{"path": "x"}')
    ]
    assert (choice.finish_reason, len(upstream.received)) == ("tool_calls", 1)
    assert upstream.last.body["tools"][0] == THEIRS
    assert len(await proxy.stored(facts)) == 1


@pytest.mark.parametrize("stream", [False, True])
async def test_a_reply_that_calls_none_of_ours_is_relayed_byte_for_byte(proxy, upstream, stream):
    proxy.configure(upstream={"tools": True})
    upstream.answers(lambda r: completion(r, "Look:", [tool_call("c1", "ls")]))
    async with proxy.post({"messages": [user("List the hives")], "stream": stream}) as reply:
        assert (
            await reply.read() == completion(upstream.last, "Look:", [tool_call("c1", "ls")]).body
        )


@pytest.mark.parametrize("stream", [False, True])
async def test_search_notebook_comes_with_a_checkpoint_and_fetches_what_it_left_out(
    proxy, upstream, stream
):
    await proxy.send([user("Tell me about ferries")])
    assert names(upstream.last) == []
    search = tool_call("s1", "search_notebook", query="gate key")
    upstream.answers(
        lambda r: completion(r, "Found.") if "s1" in r.text else completion(r, "", [search])
    )
    history = [
        *long_history(100),
        *dialogue("Ask the caretaker for the gate key", "Will do."),
        *long_history(100, 100),
    ]
    reply = await ask(proxy, [*history, user("It is dark now.")], stream)
    assert (reply.choices[0].message.content, names(upstream.last)) == (
        "Found.",
        ["search_notebook"],
    )
    assert "caretaker" in upstream.last.body["messages"][-1]["content"]


@pytest.mark.parametrize("stream", [False, True])
async def test_rounds_are_bounded_and_the_person_still_gets_an_answer(proxy, upstream, stream):
    proxy.configure(upstream={"tools": True})
    broken = {"id": "x", "type": "function", "function": {"name": "remember", "arguments": "{"}}
    upstream.answers(
        lambda r: completion(r, "", [broken]) if names(r) else completion(r, "At last.")
    )
    reply = await ask(proxy, [user("The hives did well")], stream)
    assert (reply.choices[0].message.content, len(upstream.received)) == (
        "At last.",
        MOST_ROUNDS + 2,
    )


async def test_an_upstream_that_refuses_tools_is_not_offered_them_again(proxy, upstream):
    proxy.configure(upstream={"tools": True})
    upstream.answers(
        lambda r: (
            refusal("tools param requires --jinja", 500) if names(r) else completion(r, "Fine.")
        )
    )
    chat = proxy.chat(model="toolless")
    assert [(await chat.say(words)).text for words in ("Name a bird", "Name a fish")] == [
        "Fine."
    ] * 2
    assert len(upstream.received) == 3


def once(first):
    """That reply, and prose once a tool's result has come."""
    return lambda r: completion(r, "Done.") if '"role": "tool"' in r.text else first(r)


async def test_a_hidden_round_is_stored_without_secrets_whatever_field_holds_them(proxy, upstream):
    proxy.configure(upstream={"tools": True})
    secret = "sk-proj-" + "a1B2c3D4" * 6
    details = [{"type": "reasoning.text", "text": f"It is {secret}", "signature": "s"}]
    call = tool_call("s1", "search_notebook", query=secret)
    upstream.answers(once(lambda r: completion(r, "\ud83d", [call], reasoning_details=details)))
    await proxy.send([user("Look up my key")])
    assert upstream.last.body["messages"][-2]["reasoning_details"] == details
    await proxy.server.chat.finish_shadowing()
    (row,) = await proxy.stored(ledgers)
    assert ("search_notebook" in row.ledger, proxy.files_holding(secret)) == (True, [])


async def test_a_custom_call_and_arguments_as_an_object_are_both_understood(proxy, upstream):
    proxy.configure(upstream={"tools": True})
    custom = {"id": "c1", "type": "custom", "custom": {"name": "patch", "input": "x"}}
    ours = REMEMBER | {"function": {"name": "remember", "arguments": {"fact": "Bees sting"}}}
    upstream.answers(lambda r: completion(r, "", [ours, custom]))
    reply = await proxy.send([user("Patch the hives")])
    assert (await reply.json())["choices"][0]["message"]["tool_calls"] == [custom]
    assert [row.text for row in await proxy.stored(facts)] == ["Bees sting"]


async def test_a_round_that_overflows_does_not_end_the_offer_of_tools(proxy, upstream):
    proxy.configure(upstream={"tools": True})

    def respond(received):
        if "Saved." in received.text:
            return refusal("This model's maximum context length is 9000 tokens, with functions.")
        return completion(received, "Fine.", [REMEMBER] if names(received) else [])

    upstream.answers(respond)
    await proxy.send([user("The hives did well")])
    upstream.reset()
    await proxy.send([user("Name a bird")])
    assert "remember" in names(upstream.last)


async def test_a_failure_after_the_reply_is_logged_without_the_request(proxy, monkeypatch, logs):
    def broken(_, result):
        raise ValueError(result.plan.turn.words)

    monkeypatch.setattr("senter_proxy.server.chat.route.conclude", broken)
    await proxy.send([user("The hives did well")])
    await proxy.server.chat.finish_shadowing()
    assert ("could not be recorded" in str(logs), "hives" in str(logs)) == (True, False)
