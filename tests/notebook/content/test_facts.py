"""Facts keep their wording, and give way only to a new value of the same thing."""

import pytest
from stdnum import iban

from senter_proxy.notebook.content.owners import ensure_owner
from senter_proxy.notebook.content.sessions import everything_of
from senter_proxy.notebook.content.visible_facts import current_facts
from senter_proxy.notebook.maintenance import editing
from senter_proxy.notebook.store.tables import facts, moments
from tests.support.command import invoke
from tests.support.upstream import completion, tool_call

AS_TYPED = ["No peanuts in my food", "Well-done steak only", "Hi-fi shops bore me"]


@pytest.fixture
async def owner_id(proxy):
    await proxy.chat().say("Name a bird")
    return (await proxy.stored(moments))[0].owner_id


async def by_chat(proxy, upstream, owner_id, fact):
    await proxy.chat().say(f"Remember that {fact}")


async def by_tool(proxy, upstream, owner_id, fact):
    proxy.configure(upstream={"tools": True})
    call = tool_call("r1", "remember", fact=fact)
    upstream.answers(lambda r: completion(r, "Fine.", [] if "Saved." in r.text else [call]))
    await proxy.chat().say("Plan a dinner")


async def by_dashboard(proxy, upstream, owner_id, fact):
    token = proxy.server.admission.admin_token(proxy.server._live.current().policy.access)
    path, headers = f"/senter/api/owners/{owner_id}/facts", {"Authorization": f"Bearer {token}"}
    async with proxy.post({"text": fact}, path, headers) as reply:
        assert reply.status == 201


async def by_command(proxy, upstream, owner_id, fact):
    ran = await invoke("notebook", "remember", fact, "--home", proxy.home.path, "--owner", owner_id)
    assert ran.status == 0


@pytest.mark.parametrize("teach", [by_chat, by_tool, by_dashboard, by_command])
async def test_a_fact_is_stored_as_typed(proxy, upstream, owner_id, teach):
    for fact in AS_TYPED:
        await teach(proxy, upstream, owner_id, fact)
    assert [row.text for row in await proxy.stored(facts)] == AS_TYPED


@pytest.fixture
def after(db):
    """The facts that stand once these have been taught."""
    owner = ensure_owner(db, "key", "", 0)
    place = everything_of(owner)

    def standing(*texts):
        for text in texts:
            editing.remember(db, owner, text, None)
        return [fact.text for fact in current_facts(db, place)]

    return standing


@pytest.mark.parametrize(
    "both",
    [
        ("My dog is Rex", "My dog is 5 years old"),
        ("My dog is 5 years old", "My dog is 12 kilos"),
        ("My dog is Rex", "My dog is Danish"),
        ("My dog is Rex", "My dog is now 6"),
        ("My car is red", "My car is a Fiat"),
        ("My name is Edda", "My name is hard to spell"),
        ("My sister Runa lives nearby", "My sister Runa plays chess"),
        ("I'm a nurse", "I'm a pianist"),
        ("My van is called Quill", "My van is called Zephyr"),
        ("I live in Oslo", "I moved to Bergen"),
    ],
    ids=" + ".join,
)
def test_in_doubt_both_stand(after, both):
    assert after(*both) == list(both)


@pytest.mark.parametrize(
    "both",
    [
        ("My locker number is 214", "My locker number is 9"),
        ("My locker is B12", "My locker number is 9"),
        ("My dog is 5 years old", "My dog is 6 years old"),
        ("My deadline is Friday", "My deadline is Monday"),
    ],
    ids=" + ".join,
)
def test_a_new_value_replaces_the_old(after, both):
    assert after(*both) == [both[1]]


async def test_pasted_settings_and_an_iban_reach_no_file(proxy):
    account = "NL" + iban.calc_check_digits("NL00TEST0000000007") + "TEST0000000007"
    password, key = "sword" + "fishy", "c3" * 16
    await proxy.chat().say(f"export DB_PASS={password}\nENCRYPTION_KEY={key}\nPay {account} today")
    (said, _) = await proxy.stored(moments)
    assert said.text == "export DB_PASS=[masked]\nENCRYPTION_KEY=[masked]\nPay [masked] today"
    assert not any(map(proxy.files_holding, (password, key, account)))
