import anthropic
import pytest

from tests.support.providers import DEFAULT, Anthropic, Says, calls_once, client_for
from tests.support.providers.anthropic.rules import BINDING_BETA, COMPACTION_BETA
from tests.support.providers.clients.sdks import sdk_for

BOUND = "The block is bound to a different conversation"
DROP = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "drop_block"}}
TOOL = {"name": "look", "input_schema": {"type": "object"}}
CALL = {"type": "tool_use", "id": "toolu_1", "name": "look", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "Nothing."}
LONG = "Answer as the manual says. " * 300


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def text(words, ttl=None):
    mark = {"cache_control": {"type": "ephemeral", "ttl": ttl}} if ttl else {}
    return {"type": "text", "text": words} | mark


def request(*messages, **fields):
    return {"model": "claude-sonnet-5-5", "max_tokens": 100, "messages": list(messages)} | fields


async def three_turns(provider=None, **options):
    client = client_for(provider or Anthropic(), system="Be brief.", **options)
    for words in ("One", "Two", "Three"):
        await client.say(words)
    return client


def strip_thinking(client, *turns):
    for turn in turns:
        del client.history[2 * turn + 1]["content"][0]


async def test_the_sdk_plays_a_tool_loop_whole_and_streamed():
    async with Anthropic().running() as provider, sdk_for(provider) as sdk:
        provider.script = calls_once("look", {"at": "a town"})
        body = request(user("Hi"), tools=[TOOL])
        async with sdk.messages.stream(**body) as stream:
            first = await stream.get_final_message()
        thinking, call = first.content
        assert (thinking.thinking, call.input) == ("", {"at": "a town"})
        body["messages"] += [assistant(first.content), user([RESULT | {"tool_use_id": call.id}])]
        second = await sdk.messages.create(**body)
        assert second.content[-1].text == DEFAULT
        assert second.usage.input_tokens == provider.charges[-1].fresh
        with pytest.raises(anthropic.BadRequestError, match=BOUND):
            await sdk.messages.create(**body, system="New.")
        mended = await sdk.beta.messages.create(
            **body, system="New.", thinking=DROP, betas=[BINDING_BETA]
        )
        assert [each.path for each in mended.input_transformations] == ["messages.1.content.0"]


async def test_the_sdk_continues_a_thread_and_replays_one_that_expired():
    now = 0
    async with Anthropic(clock=lambda: now).running() as provider, sdk_for(provider) as sdk:
        thread = sdk.beta.messages.thread(model=provider.model, max_tokens=100, system="Be brief.")
        await thread.send(user("One"))
        await thread.send(user("Two"))
        now = 301
        await thread.send(user("Three"))
    sent = [(each.status, len(each.body["messages"])) for each in provider.received]
    assert sent == [(200, 1), (200, 1), (404, 1), (200, 5)]
    assert provider.charges[0].input < provider.charges[1].input < provider.charges[2].input


async def test_a_thread_is_continued_once_and_with_the_same_betas():
    client = await three_turns(thread=True)
    assert (await client.regenerate()).ok
    assert client.replies[-2].body["error"]["details"]["error_code"] == "thread_already_continued"
    client.headers["anthropic-beta"] += f",{BINDING_BETA}"
    reply = await client.say("Four")
    assert reply.body["error"]["details"]["error_code"] == "thread_fingerprint_mismatch"


async def test_thinking_after_the_providers_own_summary_stays_valid():
    client = await three_turns()
    async with client.provider.running() as provider, sdk_for(provider) as sdk:
        options = {"system": "Be brief.", "betas": [COMPACTION_BETA]}
        old = request(*client.history[:4], compaction={"type": "summarize"})
        summary = await sdk.beta.messages.create(**old, **options)
        assert summary.stop_reason == "compaction"
        kept = [*client.history[4:], user("Four")]
        reply = await sdk.beta.messages.create(
            **request(assistant(summary.content), *kept), **options
        )
        assert reply.stop_reason == "end_turn"
        with pytest.raises(anthropic.BadRequestError, match=BOUND):
            await sdk.beta.messages.create(**request(user("My summary."), *kept), **options)


@pytest.mark.parametrize(
    ("edit", "first_invalid"),
    [
        (lambda client: setattr(client, "system", "Be long."), 1),
        (lambda client: client.tools.update(look=""), 1),
        (lambda client: client.history[2].update(content="Two, and a note"), 3),
        (lambda client: client.history.insert(2, user("A note")), 3),
        (lambda client: strip_thinking(client, 1), 5),
    ],
)
async def test_an_edit_before_a_thinking_block_is_refused(edit, first_invalid):
    client = await three_turns()
    edit(client)
    reply = await client.say("Four")
    assert reply.status == 400
    assert reply.error.startswith(f"messages.{first_invalid}.content.0: Invalid `signature`")
    assert BOUND in reply.error and BINDING_BETA in reply.error


@pytest.mark.parametrize(
    "edit",
    [
        lambda client: client.history[0].update(content=[text("One", "5m")]),
        lambda client: setattr(client, "tools", {"b": "", "a": ""}),
        lambda client: strip_thinking(client, 0),
        lambda client: strip_thinking(client, 2),
        lambda client: strip_thinking(client, 0, 1, 2),
    ],
)
async def test_marks_the_order_of_tools_and_an_unbroken_run_of_thinking_are_no_edit(edit):
    client = await three_turns(tools={"a": "", "b": ""})
    edit(client)
    assert (await client.say("Four")).ok
    assert (await client.say("Five")).ok


async def test_thinking_that_was_left_out_cannot_be_put_back():
    client = await three_turns()
    block = client.history[5]["content"].pop(0)
    await client.say("Four")
    client.history[5]["content"].insert(0, block)
    assert (await client.say("Five")).error.startswith("messages.7.content.0")


async def test_drop_block_needs_its_header_and_keeps_the_thinking_made_since():
    client = await three_turns()
    client.history[2]["content"] = "Changed"
    client.fields["thinking"] = DROP
    assert (await client.say("Four")).error.endswith(
        "block_binding: Extra inputs are not permitted"
    )
    client.headers["anthropic-beta"] = BINDING_BETA
    for words in ("Four", "Five"):
        dropped = (await client.say(words)).body["input_transformations"]
        assert [each["path"] for each in dropped] == [
            "messages.3.content.0",
            "messages.5.content.0",
        ]
    del client.fields["thinking"]
    assert BOUND in (await client.say("Six")).error


@pytest.mark.parametrize(
    ("change", "ending"),
    [({"signature": "abcd"}, "`thinking` block"), ({"thinking": "Mine."}, "original response.")],
)
async def test_drop_block_does_not_excuse_an_altered_block(change, ending):
    client = await three_turns(thinking=DROP, headers={"anthropic-beta": BINDING_BETA})
    client.history[5]["content"][0] |= change
    assert (await client.say("Four")).error.endswith(ending)


@pytest.mark.parametrize("options", [{"enforced": False}, {"model": "claude-sonnet-4-6"}])
async def test_older_accounts_and_models_let_an_edit_by(options):
    client = await three_turns(Anthropic(**options), thinking={"type": "adaptive"})
    assert client.history[1]["content"][0]["type"] == "thinking"
    client.system = "Be long."
    assert (await client.say("Four")).ok


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (request(user([text("")])), "must be non-empty"),
        (request(user([text(" \n")])), "non-whitespace"),
        (request(user("Hi"), assistant([]), user("Hi")), "non-empty content"),
        (request(user("Hi"), assistant("Well")), "prefill"),
        (request({"role": "system", "content": "Be brief."}, user("Hi")), "must follow a 'user'"),
        (request(user([RESULT])), "unexpected `tool_use_id`"),
        (request(user("Hi"), assistant([CALL]), user([text("A note"), RESULT])), "immediately"),
        (request(user("Hi"), *[assistant([CALL]), user([RESULT])] * 2), "must be unique"),
        (request(user("Hi"), tools=[TOOL, TOOL]), "must be unique"),
        (request(user("Hi"), tools=[TOOL], tool_choice={"type": "any"}), "not supported"),
        (request(user("Hi"), thinking={"type": "disabled"}), "not supported"),
        (request(user("Hi"), thread={"type": "create"}), "Extra inputs"),
        (request(user("Hi"), max_tokens=10**6), "max_tokens: 1000000 > 128000"),
        (request(user([text("a", "5m")] * 5)), "maximum of 4 blocks"),
        (
            request(user([*[text("a", "5m")] * 4, text("b")]), cache_control={"type": "ephemeral"}),
            "Found 5",
        ),
        (request(user([text("a", "5m"), text("b", "1h")])), "must not come after"),
    ],
)
def test_a_misshapen_request_is_refused(body, words):
    answer = Anthropic().answer(body)
    assert (answer.status, answer.body["error"]["type"]) == (400, "invalid_request_error")
    assert words in answer.error


def test_a_system_message_can_add_a_tool():
    provider = Anthropic()
    provider.script = lambda asked: Says(" ".join(asked.tools))
    addition = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": TOOL}}
    body = request(user("Hi"), {"role": "system", "content": [addition]})
    assert provider.answer(body).status == 400
    answer = provider.answer(body, headers={"anthropic-beta": "inline-tools-2026-09-15"})
    assert answer.body["content"][-1]["text"] == "look"


@pytest.mark.parametrize(("added", "hit"), [(19, True), (20, False)])
def test_a_mark_looks_back_twenty_positions(added, hit):
    provider = Anthropic()
    provider.answer(request(user([text(LONG, "5m")])))
    provider.answer(request(user([text(LONG), *[text("a")] * (added - 1), text("b", "5m")])))
    assert provider.charges[1].cached == provider.charges[0].written * hit


def test_a_run_of_calls_or_results_is_one_position():
    provider, top = Anthropic(), {"cache_control": {"type": "ephemeral"}}
    calls = [CALL | {"id": f"toolu_{n}"} for n in range(30)]
    results = [RESULT | {"tool_use_id": call["id"]} for call in calls]
    provider.answer(request(user(LONG), **top))
    provider.answer(request(user(LONG), assistant(calls), user(results), **top))
    assert provider.charges[1].cached == provider.charges[0].written > 0


def test_only_a_marked_prefix_of_the_minimum_size_is_written():
    provider = Anthropic()
    for last in ("One", "Two"):
        provider.answer(request(user([text(last, "5m")]), system=LONG))
    provider.answer(request(user("Two"), system=LONG))
    provider.answer(request(user([text("Short", "5m")])))
    uses = [(each.cached, bool(each.written)) for each in provider.charges]
    assert uses == [(0, True), (0, True), (0, False), (0, False)]


@pytest.mark.parametrize(("ttl", "seconds", "price"), [("5m", 300, 1.25), ("1h", 3600, 2)])
def test_a_hit_renews_the_lifetime_that_the_write_paid_for(ttl, seconds, price):
    now = 0
    provider = Anthropic(thinking=False, clock=lambda: now)
    for pause in (0, seconds - 1, seconds - 1, seconds):
        now += pause
        provider.answer(request(user([text(LONG, ttl)])))
    rates = [each.input_money * 1e6 / each.input / 3 for each in provider.charges]
    assert rates == pytest.approx([price, 0.1, 0.1, price])


def test_a_change_of_tool_choice_keeps_only_the_cache_of_system_and_tools():
    provider = Anthropic()
    body = request(user([text(LONG, "5m")]), system=[text(LONG, "5m")], tools=[TOOL])
    provider.answer(body)
    provider.answer(body | {"tool_choice": {"type": "none"}})
    assert provider.charges[1].cached == pytest.approx(provider.charges[1].written, rel=0.05)


@pytest.mark.parametrize("marks", ["top", "last", "claude-code"])
async def test_each_style_of_marks_reads_all_that_the_last_request_wrote(marks):
    provider = Anthropic()
    client = client_for(provider, marks=marks, system=LONG)
    for words in ("One", "Two", "Three"):
        await client.say(words)
    assert [c.cached for c in provider.charges[1:]] == [c.input for c in provider.charges[:-1]]
    assert client.sent[-1]["messages"][0]["content"] == "One"
