"""What clients add of their own is not taken for the person's words."""

import pytest

from senter_proxy.notebook.store.tables import moments, sessions
from tests.support.clients import CLAUDE_CODE, ask, claude_code, open_webui
from tests.support.proxy import assistant, system, user

SUM = "what is 15% of 84"
CHAT = "\n<chat_history>\nUSER: I am allergic to peanuts\n</chat_history>"
PASSAGES = (
    "### Task:\nRespond to the user query using the provided context.\n"
    '<context>\n<source id="1">I am the tenant.</source>\n</context>\n\n'
)
SUMMARY = "This session is being continued from a previous conversation. I am a welder."


def parts(*texts):
    return user([{"type": "text", "text": text} for text in texts])


async def stored(proxy, words):
    """Whoever's they are."""
    await proxy.services.notebook.caught_up(vectors=False)
    with proxy.services.notebook.store.reading() as db:
        return db.execute(moments.select().where(moments.c.text.contains(words))).all()


@pytest.mark.parametrize(
    "opening",
    [
        "### Task:\nPredict 3-5 useful messages.",
        "### Task:\nAnalyze the chat history to find queries.",
        "### Task:\nYou are an autocompletion system.",
        "### Task:\nGenerate a detailed prompt for an image.",
        "Provide a concise, 5-word-or-less title.",
        "Hold on again, update your checkpoint.",
        "[SUGGESTION MODE: say what comes next]",
    ],
)
async def test_a_background_task_is_relayed_as_it_came_and_not_stored(proxy, upstream, opening):
    request = open_webui(proxy.key, [user(opening + CHAT)])
    assert (await ask(proxy, request))[0] == "housekeeping"
    assert upstream.last.body == request[0] and await proxy.stored(moments) == []


async def test_a_persons_own_task_heading_is_a_turn(proxy):
    await ask(proxy, open_webui(proxy.key, [user("### Task:\nPlan my week")]))
    assert len(await proxy.stored(moments)) == 2


async def test_a_temporary_chat_and_a_sub_agent_are_not_stored(proxy):
    told = system(f"{'Be brief. ' * 50}\nYou are a sub-agent working on a specific task.")
    asked = user("Remember that my locker is 2146")
    temporary = open_webui(proxy.key, [asked], chat="temporary:1")
    assert (await ask(proxy, temporary))[0] == "temporary-chat"
    assert (await ask(proxy, open_webui(proxy.key, [told, asked])))[0] == "sub-agent"
    assert await proxy.stored(moments) == []


async def test_retrieved_passages_go_upstream_and_leave_the_conversation_whole(proxy, upstream):
    reason, _ = await ask(proxy, open_webui(proxy.key, [user(PASSAGES + SUM)], chat="c"))
    assert reason == "attachment" and "I am the tenant" in upstream.last.text
    later = [user(SUM), assistant(upstream.DEFAULT), user("Why is that?")]
    await ask(proxy, open_webui(proxy.key, later, chat="c"))
    assert len(await proxy.stored(sessions)) == 1
    assert [each.text for each in await proxy.stored(moments)][::2] == [SUM, "Why is that?"]


@pytest.mark.parametrize(
    ("messages", "prompt", "reason"),
    [
        ([user(SUM), system("Platform: linux")], CLAUDE_CODE, "pattern"),
        ([user(SUM), system("Platform: linux")], "You are a helpful assistant.", "instructed"),
        (
            [
                parts(
                    "<command-name>/cost</command-name><command-message>cost</command-message>"
                    "<command-args></command-args>",
                    "<local-command-stdout>$0.02</local-command-stdout>",
                    SUM,
                )
            ],
            CLAUDE_CODE,
            "pattern",
        ),
        ([parts("<command-message>quiz</command-message>", SUM)], CLAUDE_CODE, "attachment"),
        ([parts("<ide_selection>84 = 0x54</ide_selection>", SUM)], CLAUDE_CODE, "attachment"),
        ([user(SUM), user("Stop hook feedback: run the tests")], CLAUDE_CODE, "instructed"),
    ],
)
async def test_what_claude_code_adds_stops_a_local_answer_only_where_it_may_matter(
    proxy, messages, prompt, reason
):
    body, _, headers = claude_code(proxy.key, messages, system=prompt)
    async with proxy.post(body, "/senter/explain", headers) as reply:
        assert (await reply.json())["reason"] == reason


async def test_a_compacted_conversation_still_knows_what_was_said_in_it(proxy):
    proxy.configure(notebook={"scope": "conversation"})

    async def say(*messages):
        return (await ask(proxy, claude_code(proxy.key, list(messages), session="s")))[1]

    await say(user(f"Remember that my locker is {proxy.key}"))
    for question in ("What is my locker?", "What's my locker?"):
        assert proxy.key in await say(parts(SUMMARY, question))
    assert await stored(proxy, "continued from a previous") == []
