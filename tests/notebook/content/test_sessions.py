"""Knowing a conversation again, with and without an id."""

import pytest

from senter_proxy.notebook.store.tables import moments, sessions
from tests.support.proxy import assistant, dialogue, user
from tests.support.upstream import completion

FAIR = (
    "Help me plan the spring fair",
    "It is on 9 May in the school yard",
    "We have twelve stalls",
)


@pytest.fixture(autouse=True)
def distinct_replies(upstream, proxy):
    upstream.answers(lambda r: completion(r, f"This is reply number {len(upstream.received)}."))


async def chat_about(proxy, said):
    chat = proxy.chat()
    for words in said:
        await chat.say(words)
    return chat


async def test_each_message_is_stored_once_in_one_session_with_its_gist(proxy):
    chat = await chat_about(proxy, (*FAIR, "thanks"))
    stored, (session,) = await proxy.stored(moments), await proxy.stored(sessions)
    assert [row.text for row in stored] == [message["content"] for message in chat.messages]
    assert [row.parent_id for row in stored[1:]] == [row.id for row in stored[:-1]]
    assert (session.task, session.task_status) == (FAIR[0], "done")
    assert "9 May" in session.summary and "school" in stored[2].concepts
    assert stored[2].importance > 0.3 > stored[6].importance


async def test_two_interleaved_chats_that_open_alike_stay_apart(proxy):
    one, two = await chat_about(proxy, ["hi"]), await chat_about(proxy, ["hi"])
    for first, second in zip(
        FAIR, ("Debug my parser", "It drops commas", "Add a test case"), strict=True
    ):
        await one.say(first)
        await two.say(second)
    fair, parser = await proxy.stored(sessions)
    assert fair.family_id != parser.family_id
    assert (
        "commas" in parser.summary
        and "commas" not in fair.summary
        and "stalls" not in parser.summary
    )


async def test_a_regenerated_reply_forks_the_session(proxy):
    chat = await chat_about(proxy, FAIR)
    await proxy.send(chat.messages[:-1])
    first, fork = await proxy.stored(sessions)
    assert (fork.family_id, len(await proxy.stored(moments))) == (first.id, 7)


@pytest.mark.parametrize(("kept", "headers"), [(2, {}), (0, {"X-Senter-Session": "s"})])
async def test_what_was_edited_away_does_not_come_back(proxy, upstream, kept, headers):
    opening = dialogue(FAIR[0], "Gladly.")[:kept]
    await proxy.send([*opening, user("My stall number is 41.")], headers)
    await proxy.caught_up()
    reply = await proxy.send(
        [*opening, *dialogue("I have no stall yet.", "Fine.", "What is my stall number?")], headers
    )
    assert reply.headers["X-Senter-Route"] == "escalate"
    assert "41" not in upstream.last.text


async def test_a_clients_compaction_continues_the_session_and_what_it_dropped_is_recalled(proxy):
    chat = await chat_about(
        proxy, (*FAIR[:2], "My stall number is 41.", "The rain plan is the gym hall")
    )
    chat.messages = [
        user("Summary: a fair is being planned."),
        assistant("Understood."),
        *chat.messages[-2:],
    ]
    await chat.say("Add a raffle as well")
    await proxy.caught_up()
    assert "41" in (await chat.say("What is my stall number?")).text
    assert (len(await proxy.stored(sessions)), len(await proxy.stored(moments))) == (1, 12)


async def test_a_reply_that_the_client_trimmed_is_not_a_fork(proxy):
    chat = await chat_about(proxy, FAIR[:1])
    chat.messages[-1] = assistant("This is reply")
    await chat.say(FAIR[1])
    assert len(await proxy.stored(sessions)) == 1


async def test_an_attachment_is_noted_by_kind_and_size(proxy):
    await proxy.send(
        [user([{"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 4096}}])]
    )
    assert (await proxy.stored(moments))[0].multimodal_summary == "image, 3 KB"


async def test_credentials_never_reach_the_disk(proxy, upstream):
    secret = "sk-" + "Zq7" * 10
    await proxy.chat().say(f"My key is {secret}, why is it refused?")
    await proxy.caught_up()
    assert secret in upstream.last.text
    assert proxy.files_holding(secret) == proxy.files_holding(proxy.key) == []
