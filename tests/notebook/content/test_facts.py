"""Facts keep their wording, and give way only to a new value of the same thing."""

import pytest
from stdnum import iban

from senter_proxy.language.statements import lasting_statements
from senter_proxy.notebook.content.facts import current_facts, learn_from
from senter_proxy.notebook.content.owners import ensure_owner
from senter_proxy.notebook.content.sessions import everything_of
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


def test_a_lead_in_is_dropped_only_from_what_stands_without_it():
    said = lasting_statements("No, my locker is 9. oh I live in Oslo. No peanuts any more.")
    assert [each.text for each in said] == [
        "my locker is 9",
        "I live in Oslo",
        "No peanuts any more",
    ]


@pytest.fixture
def after(db):
    """The facts that stand once these have been added, or learned."""
    owner = ensure_owner(db, "key", "", 0)
    place = everything_of(owner)

    def standing(*texts, learned):
        for text in texts:
            if learned:
                learn_from(db, place, text, None, 0)
            else:
                editing.remember(db, owner, text, None)
        return [fact.text for fact in current_facts(db, place)]

    return standing


@pytest.mark.parametrize("learned", [False, True])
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
    ],
    ids=" + ".join,
)
def test_in_doubt_both_stand(after, both, learned):
    assert after(*both, learned=learned) == list(both)


@pytest.mark.parametrize("learned", [False, True])
@pytest.mark.parametrize(
    "both",
    [
        ("My locker number is 214", "My locker number is 9"),
        ("My locker is B12", "My locker number is 9"),
        ("My dog is 5 years old", "My dog is 6 years old"),
        ("My van is called Quill", "My van is called Zephyr"),
        ("My deadline is Friday", "My deadline is Monday"),
        ("My car is a Fiat", "My car is now a Volvo"),
        ("My favourite colour is blue", "My favourite colour is dark green"),
        ("I live in Oslo", "I moved to Bergen"),
    ],
    ids=" + ".join,
)
def test_a_new_value_replaces_the_old(after, both, learned):
    assert after(*both, learned=learned) == [both[1]]


async def test_pasted_settings_and_an_iban_reach_no_file(proxy):
    account = "NL" + iban.calc_check_digits("NL00TEST0000000007") + "TEST0000000007"
    password, key = "sword" + "fishy", "c3" * 16
    await proxy.chat().say(f"export DB_PASS={password}\nENCRYPTION_KEY={key}\nPay {account} today")
    (said, _) = await proxy.stored(moments)
    assert said.text == "export DB_PASS=[masked]\nENCRYPTION_KEY=[masked]\nPay [masked] today"
    assert not any(map(proxy.files_holding, (password, key, account)))
