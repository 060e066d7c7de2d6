"""Claude Code, through the proxy, to the strict imitation of Anthropic."""

import json
from dataclasses import replace

import pytest

from senter_proxy.notebook.admin import NotebookAdmin
from senter_proxy.notebook.store.tables import moments
from tests.real_clients.clients import NOTE, NOTE_TEXT, ClaudeCode
from tests.support.providers import Anthropic, Says
from tests.support.proxy import RunningProxy

READ, DELEGATE = f"Which locker does {NOTE} name?", "Have a helper check the spelling."
TASK = "I am a proofreader from Ghent. Check the spelling of the note."
SUMMARY = "We went through a note on parcels."
DOG, TREAT = "Remember that my dog is called Biscuit", "Suggest a birthday treat for my dog"
RULE = "Keep functions short."


@pytest.fixture
async def anthropic():
    async with Anthropic().running() as provider:
        yield provider


@pytest.fixture
async def proxy(anthropic, tmp_path):
    async with RunningProxy(tmp_path / "senter", anthropic.url).running() as proxy:
        yield proxy


@pytest.fixture
def claude(proxy, tmp_path):
    claude = ClaudeCode(tmp_path, proxy.url)
    (claude.project / "CLAUDE.md").write_text(f"{RULE}\n")
    return claude


def at_work(claude):
    calls = {
        READ: ("Read", {"file_path": str(claude.project / NOTE)}),
        DELEGATE: ("Agent", {"description": "Check", "prompt": TASK, "run_in_background": False}),
    }

    def says(asked):
        if "Respond with TEXT ONLY" in asked.text:
            return Says(f"<summary>{SUMMARY}</summary>")
        if asked.after_tool:
            return Says(f"It says: {asked.results[0][-300:]}" if READ in asked.text else "Checked.")
        call = next((call for words, call in calls.items() if words in asked.text), None)
        return Says(calls=[call]) if call else Says("All is well.")

    return says


async def say(claude, proxy, words, continuing=True):
    printed = await claude.say(words, continuing, "--permission-mode", "default")
    await proxy.services.notebook.caught_up()
    return printed


async def a_new_session_knows_the_dog(claude, proxy, anthropic):
    """On a busy machine recall gives up waiting, and the upstream is told instead."""
    anthropic.received.clear()
    printed = await say(claude, proxy, "What is my dog called?", continuing=False)
    return "Biscuit" in printed + "".join(str(each.body) for each in anthropic.received)


def decisions(proxy):
    proxy.server.chat._report_finished()
    return [json.loads(line) for line in proxy.home.decision_log.read_text().splitlines()]


def said_by_the_person(proxy):
    with proxy.services.notebook.store.reading() as db:
        return [each.text for each in db.execute(moments.select().filter_by(role="user"))]


def assert_cache_was_kept(charges):
    """Each request read all of the one before it from the cache."""
    sizes = [each.input for each in charges]
    assert len(charges) > 1 and [each.cached for each in charges[1:]] == sizes[:-1]


async def test_a_days_work_and_a_second_session_that_remembers_it(claude, proxy, anthropic):
    anthropic.script = at_work(claude)
    assert "12.6" in await say(claude, proxy, "what is 15% of 84", continuing=False)
    assert "I'll remember that" in await say(claude, proxy, DOG)
    assert anthropic.received == []

    assert NOTE_TEXT in await say(claude, proxy, READ)
    assert "Checked." in await say(claude, proxy, DELEGATE)
    await say(claude, proxy, "/compact")
    assert [each.error for each in anthropic.received if each.status != 200] == []
    is_own = ["x-claude-code-agent-id" not in each.headers for each in anthropic.received]
    assert is_own == [True, True, True, False, True, True]
    own = [charge for charge, keep in zip(anthropic.charges, is_own, strict=True) if keep]
    assert_cache_was_kept(own[:-1])
    assert own[-1].cached >= own[-2].cached

    assert "All is well." in await say(claude, proxy, "Is the spelling fine now?")
    assert SUMMARY in str(anthropic.last.body) and DOG not in str(anthropic.last.body)
    # Claude Code itself keeps a reply whose thinking was signed before the compaction.
    assert all("`signature`" in each.error for each in anthropic.received if each.status != 200)
    await say(claude, proxy, TREAT)
    assert "Biscuit" in str(anthropic.last.body)

    assert await a_new_session_knows_the_dog(claude, proxy, anthropic)
    anthropic.received.clear(), anthropic.charges.clear()
    for words in (TREAT, READ, "/compact"):
        await say(claude, proxy, words, continuing=words != TREAT)
    assert all(each.status == 200 and "Biscuit" in str(each.body) for each in anthropic.received)
    assert_cache_was_kept(anthropic.charges[:-1])
    assert anthropic.charges[-1].cached >= anthropic.charges[-2].cached

    notebook = NotebookAdmin(proxy.services.notebook.store)
    [owner] = notebook.owners()
    assert len(notebook.sessions(owner["id"])) == 3
    assert [each["text"] for each in notebook.facts(owner["id"])] == ["my dog is called Biscuit"]
    assert said_by_the_person(proxy) == [
        *("what is 15% of 84", DOG, READ, DELEGATE, "Is the spelling fine now?"),
        *(TREAT, "What is my dog called?", TREAT, READ),
    ]
    passed = [each["reason"] for each in decisions(proxy) if each["route"] == "pass"]
    assert passed == ["sub-agent", "housekeeping", "housekeeping"]


async def test_a_subscriptions_new_token_opens_the_same_notebook(claude, proxy, anthropic):
    del claude.env["ANTHROPIC_API_KEY"]
    claude.env["CLAUDE_CODE_OAUTH_TOKEN"] = "sk-ant-oat01-monday"
    await say(claude, proxy, DOG, continuing=False)
    claude.env["CLAUDE_CODE_OAUTH_TOKEN"] = "sk-ant-oat01-tuesday"
    assert await a_new_session_knows_the_dog(claude, proxy, anthropic)


async def test_a_programs_own_prompt_gets_no_local_answer(claude, anthropic):
    anthropic.script = "merci"
    prompt = ("--system-prompt", "Put each message into French.")
    assert (await claude.say("thanks", False, *prompt)).strip() == "merci"


async def test_a_long_talk_keeps_the_projects_rules(claude, proxy, anthropic):
    proxy.configure(handoff={"when": "always"})
    anthropic.script = lambda asked: Says("Boats need paint and rope. " * 900)
    for number in range(4):
        await say(claude, proxy, f"Write part {number} of the boat guide.", continuing=number > 0)
    assert all(each.status == 200 and RULE in str(each.body) for each in anthropic.received)
    assert_cache_was_kept(anthropic.charges)


async def test_it_compacts_by_the_usage_that_it_is_told_even_in_a_tool_loop(
    claude, proxy, anthropic
):
    working = at_work(claude)

    def says(asked):
        usage = {"usage": {"input_tokens": 990_000, "output_tokens": 20}}
        said = working(asked)
        return replace(said, extra_message_fields=usage) if said.calls else said

    anthropic.script = says
    await say(claude, proxy, "Is the spelling fine?", continuing=False)
    await say(claude, proxy, READ)
    assert SUMMARY in str(anthropic.last.body)
    assert "housekeeping" in [each["reason"] for each in decisions(proxy)]
    assert said_by_the_person(proxy) == ["Is the spelling fine?", READ]


async def test_old_results_get_stubs_and_it_is_told_the_whole_size(claude, proxy, anthropic):
    files = [claude.project / f"part{number}.txt" for number in range(36)]
    for file in files:
        file.write_text("".join(f"{file.stem} has a line {line}\n" for line in range(200)))
    replies = [
        *(
            Says(calls=[("Read", {"file_path": str(file)}) for file in batch])
            for batch in (files[:1], files[1:16], files[16:])
        ),
        Says("I have read them."),
        Says(calls=[("fetch_result", {"id": "r2"})]),
        Says("It has 200 lines."),
    ]
    anthropic.script = lambda _: replies.pop(0)
    await say(claude, proxy, "Go through all the parts.", continuing=False)
    proxy.configure(handoff={"old_results": "force"}, upstream={"cache_seconds": 0.01})
    result = json.loads(await claude.say("How long is the first?", True, "--output-format", "json"))

    assert result["result"] == "It has 200 lines."
    assert [each.error for each in anthropic.received if each.status != 200] == []
    *_, masked, fetched = (str(each.body) for each in anthropic.received)
    assert "part0 has a line 199" not in masked and "part0 has a line 199" in fetched
    *_, whole, short, _ = (each.input for each in anthropic.charges)
    told = sum(count for name, count in result["usage"].items() if name.endswith("input_tokens"))
    assert short < 0.8 * whole and told > 0.9 * whole
