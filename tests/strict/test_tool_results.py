"""Stubs for an agent's old tool results, and pointers for the lines that they repeat."""

import re

import pytest

from tests.support.providers import Says, client_for
from tests.support.strict import assert_grows, instructions, items, twin

pytestmark = pytest.mark.slow

UNSIGNED = ("anthropic-earlier", "openai-chat", "openai-responses")
STUB, HOURS = "Left out to save space", 7200
UNCHANGED = "File unchanged since last read. Refer to the earlier result."
every_format = pytest.mark.parametrize("name", UNSIGNED)


def file(name):
    return "\n".join(f"def {name}_{line}(): return compute({line})" for line in range(40))


class Agent:
    """It reads what it is told to, and its client answers a second read with `again`."""

    def __init__(self, stage, again=None, **options):
        self.stage, self.again, self.read = stage, again, set()
        marks = {"marks": "last"} if stage.provider.format == "messages" else {}
        self.client = stage.client(tools={"read": self._result}, **marks, **options)

    def _result(self, arguments):
        path, is_known = arguments["path"], arguments["path"] in self.read
        self.read.add(path)
        return self.again(path) if is_known else file(path)

    async def reads(self, *batches):
        """One turn, with a round of calls for each batch. Gives the bodies that were accepted."""
        calls = [
            Says(calls=[("read", {"path": path, "cwd": "/src"}) for path in each])
            for each in batches
        ]
        return await self.does(*calls)

    async def does(self, *replies):
        left = [*replies, "Done."]
        self.stage.provider.script = lambda asked: left.pop(0)
        attempts = await self.stage.attempts(self.client.say("Carry on with the refactoring"))
        assert [each.error for each in attempts if each.error] == []
        return [each.body for each in attempts]

    async def begins(self):
        """Ten old results, and twenty recent ones."""
        return await self.reads(*([f"f{n}" for n in range(at, at + 5)] for at in range(0, 30, 5)))


@every_format
@pytest.mark.parametrize("stream", [False, True])
async def test_old_results_are_masked_after_a_pause_and_can_be_fetched(behind, clock, name, stream):
    agent = Agent(await behind(name), stream=stream)
    warm = [*await agent.begins(), *await agent.reads()]
    assert STUB not in str(warm)
    clock.now += HOURS
    (cold,) = await agent.reads()
    assert str(cold).count(STUB) == 10 and "f9_39" not in str(cold) and "f10_39" in str(cold)
    assert all(f"f{n}" in str(items(cold)[:15]) for n in range(5))  # the calls' arguments
    fetched = await agent.does(fetching("r2"))
    assert "f0_39" in str(fetched[-1]) and "fetch_result" not in str(agent.client.history)
    assert_grows([cold, *fetched, *await agent.reads(["g"])])


async def test_a_pause_that_the_cache_may_have_outlived_masks_nothing(behind, clock):
    agent = Agent(await behind("openai-chat"))
    await agent.begins()
    clock.now += 1900
    assert STUB not in str(await agent.reads())


@pytest.mark.parametrize(("setting", "stubs"), [("mask", 0), ("force", 10)])
async def test_signed_reasoning_gives_way_only_if_the_policy_says_so(behind, clock, setting, stubs):
    stage = await behind("anthropic")
    stage.configure(handoff={"old_results": setting})
    agent = Agent(stage)
    await agent.begins()
    clock.now += HOURS
    bodies = await agent.reads(["g"], ["h"])
    assert str(bodies[0]).count(STUB) == stubs
    assert ("signature" in str(bodies[0])) == (not stubs)
    assert_grows(bodies)


@every_format
async def test_a_full_window_is_cleared_by_stubs_before_any_cut(behind, name):
    stage = await behind(name)
    stage.configure(upstream={"context_tokens": 14_000})
    bodies = await Agent(stage).begins()
    assert STUB in str(bodies[-1]) and "notebook_handoff" not in str(bodies)


@every_format
async def test_what_a_file_unchanged_points_to_is_always_there(behind, clock, name):
    agent = Agent(await behind(name), again=lambda path: UNCHANGED)
    await agent.begins()
    await agent.reads(["f1"])
    clock.now += HOURS
    bodies = await agent.reads(["f7"], ["f7"])
    assert "f1_39" in str(bodies[0]) and "f7_39" not in str(bodies[0])
    assert [str(each).count("f7_39") for each in bodies[1:]] == [1, 1]
    assert_grows(bodies)


@pytest.mark.parametrize("name", [*UNSIGNED, "anthropic"])
async def test_repeated_lines_become_a_pointer_on_arrival(behind, name):
    stage = await behind(name)
    agent = Agent(stage, again=lambda path: file(path).replace("compute(20)", "changed()"))
    bodies = await agent.reads(["a"], ["a"])
    assert str(bodies[-1]).count("a_10()") == 2
    stage.configure(handoff={"repeats": "pointer"})
    bodies += await agent.reads(["b"], ["b"])
    last = str(bodies[-1])
    assert [last.count(each) for each in ("b_10()", "b_19()", "b_20()", "exactly as in")] == [
        1,
        2,
        2,
        2,
    ]
    stage.configure()
    assert_grows([*bodies, *await agent.reads(["b"])])


async def test_a_pointer_never_leads_to_a_stub(behind, clock):
    stage = await behind("openai-chat")
    stage.configure(handoff={"repeats": "pointer"})
    agent = Agent(stage)
    agent.client.tools["cat"] = file("f1")
    await agent.begins()
    assert "exactly as in" in str(await agent.does(Says(calls=[("cat", {})])))
    clock.now += HOURS
    (cold,) = await agent.reads()
    assert STUB in str(cold) and "exactly as in" not in str(cold) and "f1_20()" in str(cold)


async def stubbed(stage, clock, **options):
    """An agent after a long pause, what was then sent for it, and the ids of its stubs."""
    agent = Agent(stage, **options)
    await agent.begins()
    clock.now += HOURS
    (cold,) = await agent.reads()
    return agent, cold, re.findall(r'fetch_result\(id="(.*?)"', str(cold))


def fetching(*ids):
    return Says(calls=[("fetch_result", {"id": each}) for each in ids])


async def test_fetches_neither_stop_an_agent_nor_inflate_its_context(behind, clock):
    agent, _, ids = await stubbed(await behind("openai-chat"), clock)
    before = agent.client.last.usage["prompt_tokens"]
    bodies = await agent.does(*map(fetching, ids[:4]))
    assert len(bodies) == 5 and not any("tool_choice" in each for each in bodies)
    assert agent.client.last.usage["prompt_tokens"] < 1.5 * before


async def test_a_fetched_result_is_exact_and_is_not_stored(behind, clock):
    agent = Agent(stage := await behind("openai-chat"))
    agent.client.tools["cat"] = code = f'password = "hunter2hunter2"\n{file("login")}'
    await agent.does(Says(calls=[("cat", {})]))
    await agent.begins()
    clock.now += HOURS
    bodies = [*await agent.does(fetching("r2")), *await agent.reads()]
    assert items(bodies[1])[-1]["content"] == code
    assert_grows(bodies)
    await stage.proxy.services.notebook.caught_up(vectors=False)
    assert not stage.proxy.files_holding("hunter2")


async def test_a_fetch_in_a_full_window_ends_in_no_overflow(behind, clock):
    stage = await behind("openai-chat", window=12_000)
    stage.configure(upstream={"context_tokens": 12_000})
    agent, _, ids = await stubbed(stage, clock)
    assert "no room" in str(await agent.does(fetching(*ids)))
    replies = [fetching(ids[0]), Says(refuses=(429, "Rate limit reached"))]
    stage.provider.script = lambda asked: replies.pop(0)
    assert (await agent.client.say("Carry on")).status == 429


async def test_a_stub_never_goes_without_its_tool(behind, clock):
    agent, cold, _ = await stubbed(stage := await behind("openai-chat"), clock)
    agent.client.fields["tool_choice"] = "required"
    stage.provider.script = Says(calls=[("read", {"path": "z"})])
    await agent.client.advance(texts=["Carry on"])
    assert_grows([cold, stage.provider.last.body])
    stage.configure(upstream={"tools": False})
    await agent.client.advance(results=["zzz"])
    assert STUB not in str(stage.provider.last.body)


@pytest.mark.parametrize(
    "options", [{"prompt_cache_retention": "24h"}, {"system": instructions(12_000)}], ids="-".join
)
async def test_no_stub_costs_a_cache_that_may_be_warm(behind, clock, options):
    assert STUB not in str((await stubbed(await behind("openai-chat"), clock, **options))[1])


async def test_translated_thinking_rules_out_stubs_too(behind, clock):
    stage = await behind("anthropic")
    stage.configure(upstream={"format": "messages", "model": stage.provider.model})
    agent, tools = Agent(stage), {"read": lambda given: file(given["path"])}
    theirs = twin("openai-responses", clock)
    agent.client = client_for(theirs, stage.url, key=stage.proxy.key, tools=tools)
    await agent.begins()
    clock.now += HOURS
    assert STUB not in str(await agent.reads())


async def test_a_result_is_no_stub_on_arrival(behind):
    stage = await behind("openai-chat")
    stage.configure(upstream={"context_tokens": 5000})
    assert STUB not in str(await Agent(stage).reads([f"g{n}" for n in range(12)]))
