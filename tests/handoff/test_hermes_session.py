"""Hermes Agent's API server as the upstream. tests/real_clients runs the real one."""

import pytest

from senter_proxy.handoff.hermes_session import HermesSessions
from tests.support.billing import long_history
from tests.support.proxy import user
from tests.support.upstream import completion, refusal

HEADER = "X-Hermes-Session-Id"


def sessions(upstream):
    return [each.headers.get(HEADER) for each in upstream.received]


async def test_conversations_that_open_alike_get_one_session_each(proxy, upstream):
    upstream.answers(lambda sent: completion(sent, f"Reply number {len(upstream.received)}."))
    chats = [proxy.chat(model="hermes-agent") for _ in range(2)]
    for words in ("Plan a garden", "what is 6 * 7", "Add a pond"):
        for chat in chats:
            await chat.say(words)
    first, second, *later = sessions(upstream)
    assert (later, first != second) == ([first, second], True)
    (note,) = upstream.last.handoffs
    unseen = ["user: what is 6 * 7", "assistant: 6 × 7 = 42"]
    assert [moment["text"] for moment in note["recent_moments"]] == unseen
    assert (note["question"], len(upstream.last.body["messages"])) == ("Add a pond", 5)


async def test_an_edit_starts_a_session_that_is_told_the_history(proxy, upstream):
    proxy.configure(upstream={"kind": "hermes-agent"})
    chat = proxy.chat()
    await chat.say("Plan a garden")
    await chat.say("Add a pond")
    await proxy.send([*chat.messages[:2], user("Add a shed")])
    first, second, edited = sessions(upstream)
    assert first == second != edited
    assert "Plan a garden" in str(upstream.last.handoffs)
    assert "pond" not in upstream.last.text


async def test_nothing_is_cut_no_tool_is_offered_and_a_failure_is_not_retried(proxy, upstream):
    proxy.configure(upstream={"kind": "hermes-agent", "tools": True}, handoff={"when": "always"})
    upstream.answers(lambda _: refusal("The template tool failed.", 500))
    history = long_history(40)
    await proxy.send([*history, user("Carry on with the plan")])
    (sent,) = upstream.received
    assert (sent.body["messages"][:-1], "tools" in sent.body) == (history, False)


async def test_a_clients_own_session_is_kept_and_a_plain_upstream_gets_none(proxy, upstream):
    await proxy.send([user("Plan a garden")], {HEADER: "mine"}, model="hermes-agent")
    await proxy.send([user("Plan a garden")])
    assert sessions(upstream) == ["mine", None]


@pytest.mark.parametrize("how", ["restart", "failure"])
async def test_a_withdrawn_instruction_never_stays_in_the_session(proxy, upstream, how):
    chat = proxy.chat(model="hermes-agent")
    await chat.say("List the files in the shed")
    if how == "failure":
        upstream.answers(lambda _: refusal("It broke.", 502))
    await proxy.send([*chat.messages, user("Delete the backups")], model="hermes-agent")
    if how == "restart":
        await proxy.services.notebook.caught_up(vectors=False)
        proxy.services.preparer.sessions = HermesSessions()
    await proxy.send([*chat.messages, user("Keep the backups")], model="hermes-agent")
    first, second, edited = sessions(upstream)
    assert first == second != edited


async def test_a_restart_alone_keeps_the_session(proxy, upstream):
    chat = proxy.chat(model="hermes-agent")
    await chat.say("List the files in the shed")
    await proxy.services.notebook.caught_up(vectors=False)
    proxy.services.preparer.sessions = HermesSessions()
    await chat.say("Sort them by size")
    assert len(set(sessions(upstream))) == 1
