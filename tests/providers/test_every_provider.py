"""What holds for each imitation, through the clients that come with them."""

import ast
from pathlib import Path

import pytest

from tests.support import providers
from tests.support.providers import ALL, DEFAULT, Says, calls_once, client_for, tokens

every = pytest.mark.parametrize("name", ALL)
both_ways = pytest.mark.parametrize("stream", [False, True])
LONG = "Answer as the manual says. " * 1000


def caching(provider):
    asked = {"marks": "claude-code"} if provider.format == "messages" else {}
    return asked | ({"prompt_cache_key": "c"} if isinstance(provider, providers.Mistral) else {})


@every
async def test_a_stream_assembles_to_the_conversation_that_whole_replies_give(name):
    def script(asked):
        if asked.after_tool:
            return Says(f"{asked.text} {' '.join(asked.results)} ✓")
        return Says("Looking.", calls=[("look", {"at": "a town"}), ("look", {"at": "a lake"})])

    histories = []
    async with ALL[name]().running() as provider:
        for stream in (False, True):
            provider.reset()
            provider.script = script
            client = client_for(provider, stream=stream, tools={"look": lambda a: a["at"]})
            assert (await client.say("One")).text == "One a town a lake ✓"
            assert (await client.regenerate()).text == "One a town a lake ✓"
            await client.say("Two")
            assert (await client.edit("Three")).text == "Three a town a lake ✓"
            assert [each.status for each in provider.received] == [200] * 8
            histories.append(client.history)
    assert histories[0] == histories[1]


@every
@both_ways
async def test_an_overflow_is_refused_unbilled_and_the_client_goes_on(name, stream):
    provider = ALL[name](window=500)
    client = client_for(provider, stream=stream)
    reply = await client.say(LONG)
    assert reply.status == (200 if stream and provider.format == "responses" else 400)
    assert "500" in reply.error or "context window" in reply.error
    assert (provider.last.error, provider.bill()) == (reply.error, 0)
    assert (await client.say("Hello")).text == DEFAULT


@every
@both_ways
async def test_an_error_during_generation_is_never_taken_for_a_reply(name, stream):
    provider = ALL[name]()
    provider.script = Says("Half a", fails="Down")
    reply = await client_for(provider, stream=stream).say("Hello")
    assert not reply.ok
    assert (reply.status == 200) == (stream or name == "openrouter")


@every
@both_ways
async def test_unknown_fields_of_a_call_reach_the_client(name, stream):
    provider = ALL[name]()
    provider.script = Says(calls=[("look", {})], extra_call_fields={"novel": 1}, keep_alive=2)
    client = client_for(provider, stream=stream)
    client.history.append({"role": "user", "content": "Hello"})
    assert "'novel': 1" in str((await client.post(client.request())).body)


@every
async def test_a_growing_history_is_read_from_the_cache_of_its_own_key_until_it_expires(name):
    now = 0
    provider = ALL[name](clock=lambda: now)
    client = client_for(provider, system=LONG, **caching(provider))
    await client.say("One")
    await client.say("Two")
    await client_for(provider, system=LONG, key="other", **caching(provider)).say("One")
    now = 7200
    await client.say("Three")
    first, second, stranger, late = provider.charges
    assert first.input - 128 < second.cached <= first.input
    assert second.money < first.money / 3
    assert (first.cached, stranger.cached, bool(late.cached)) == (0, 0, name == "vllm")
    assert 0 < provider.bill(with_output=False) < provider.bill()


@pytest.mark.parametrize("name", [name for name in ALL if name != "vllm"])
async def test_a_call_without_its_result_is_refused(name):
    provider = ALL[name]()
    provider.script = calls_once("look")
    client = client_for(provider, tools={"look": "Nothing."})
    await client.say("Hello")
    client.history[-2 - (provider.format == "responses") :] = [{"role": "user", "content": "And?"}]
    assert (await client.post(client.request())).status == 400


@pytest.mark.parametrize("name", [n for n in ALL if n not in ("vllm", "openrouter")])
async def test_an_unknown_field_is_refused(name):
    reply = await client_for(ALL[name](), novel=1).say("Hello")
    assert reply.status == (422 if name == "mistral" else 400)
    assert "novel" in reply.error


@every
async def test_a_reply_is_cut_at_the_limit_and_too_high_a_limit_is_refused(name):
    provider = ALL[name]()
    provider.script = LONG
    field = "max_output_tokens" if provider.format == "responses" else "max_tokens"
    field = "max_completion_tokens" if isinstance(provider, providers.OpenAIChat) else field
    reply = await client_for(provider, **{field: 50}).say("Hello")
    assert reply.text and LONG.startswith(reply.text)
    assert 48 <= provider.charges[0].output <= 50
    reply = await client_for(provider, **{field: 10**7}).say("Hello")
    assert reply.status == (200 if name == "mistral" else 400)


@every
async def test_bytes_are_limited_apart_from_tokens(name):
    reply = await client_for(ALL[name](max_bytes=1000)).say(LONG)
    assert reply.status == (400 if name == "gemini" else 413)
    assert "token" not in reply.error


@every
def test_a_malformed_body_is_refused(name):
    bodies = [
        [],
        {},
        {"model": "m", "max_tokens": 5, "messages": [3]},
        {"model": "m", "input": [3]},
    ]
    assert {ALL[name]().answer(body).status for body in bodies} == {400}


def test_prose_is_about_a_token_a_word():
    assert tokens.count("The quick brown fox jumps over the lazy dog.") == 10


def test_the_imitations_import_nothing_from_the_proxy():
    files = Path(providers.__file__).parent.glob("*.py")
    nodes = [node for file in files for node in ast.parse(file.read_text()).body]
    imports = [ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
    assert imports
    assert not [line for line in imports if "senter_proxy" in line or "tests." in line]
