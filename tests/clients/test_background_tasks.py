"""A client with no profile has its background tasks known by what they are."""

import pytest

from senter_proxy.notebook.store.tables import moments
from tests.support.proxy import user

CHAT = "User: I keep bees in Leeds, and one hive is quiet.\nAssistant: Check for a queen first."


@pytest.mark.parametrize(
    "template",
    [
        "Name this conversation in at most four words. Output the name only.\n\n{}\n\nName:",
        "<conversation>\n{}\n</conversation>\nReturn a JSON array of three things that the user "
        "may ask next, and no other text.",
        "Given the conversation below, rewrite the last question as a standalone search query.\n"
        "\nChat history:\n{}\n\nQuery:",
    ],
)
async def test_a_template_around_a_chat_gets_no_memory_and_is_not_stored(proxy, upstream, template):
    await proxy.chat().say("Remember that I keep six hives of bees")
    before = len(await proxy.stored(moments))
    said = await proxy.chat().say(template.format(CHAT))
    assert (said.route, said.reason) == ("pass", "housekeeping")
    assert upstream.last.body["messages"] == [user(template.format(CHAT))]
    assert len(await proxy.stored(moments)) == before


@pytest.mark.parametrize(
    "words",
    [
        f"I asked another bot about my hive and I doubt it, what do you think?\n{CHAT}",
        "Write a title for my essay about keeping bees in a garden. It should be a bit funny.",
        CHAT,
        f"{CHAT}\n\nIs the assistant right?",
        "My laptop won't boot after the update. Details:\nModel: T14\nUser: admin\nOS: Fedora 41",
    ],
)
async def test_a_persons_own_request_is_a_turn(proxy, words):
    assert (await proxy.chat().say(words)).route == "escalate"
    assert len(await proxy.stored(moments)) == 2
