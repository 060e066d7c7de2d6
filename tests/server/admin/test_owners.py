"""Owners' names and counts, where a fact applies, and errors about what has gone."""

import re

from senter_proxy.notebook.store.tables import moments
from tests.support.facts import Facts
from tests.support.proxy import dialogue


async def described(admin, path):
    owners = (await admin("GET /owners"))["owners"]
    return next(each for each in owners if path == f"/owners/{each['id']}")


async def test_owners_are_told_apart_and_a_name_changes_nothing_else(proxy, admin, owner):
    await proxy.chat(key=f"{proxy.key}-2").say("Name a bird")
    other = f"/owners/{(await proxy.stored(moments, f'{proxy.key}-2'))[0].owner_id}"
    mine, theirs = await described(admin, owner), await described(admin, other)
    assert mine["first_said"].startswith("My stall") and theirs["first_said"] == "Name a bird"
    assert mine["key"] != theirs["key"]
    await admin(f"PUT {owner}", {"name": "  Market\n<b>stall</b> 東京"})
    assert "41" in (await proxy.chat().say("What's my stall number?")).text
    assert (await described(admin, owner))["name"] == "Market <b>stall</b> 東京"
    assert await described(admin, other) == theirs
    assert "digits" in await admin(f"PUT {owner}", {"name": "7"}, status=400)
    await admin(f"PUT {owner}", {"name": " "})
    assert (await described(admin, owner))["name"] is None


async def test_counts_follow_forgetting_and_errors_name_no_ids(proxy, admin, owner):
    (fact,) = (await admin(f"GET {owner}/facts", q="stall"))["items"]
    await admin(f"POST {owner}/forget", {"what": f"s_{fact['session_id']}"})
    left = await described(admin, owner)
    assert (left["moments"], left["facts"], left["first_said"]) == (0, 0, "")
    for text in ("My van is red", "My van is old"):
        Facts(proxy).add(text)
    for route, body, status, cause in (
        (f"PUT {owner}/facts/{fact['id']}", {"text": "My stall is 9"}, 404, "That fact has been"),
        (f"POST {owner}/review", {"action": "pin", "facts": [fact["id"]]}, 404, "That fact"),
        (f"GET {owner}/sessions/999999", None, 404, "That session"),
        (f"POST {owner}/forget", {"what": "m_999999"}, 404, "That message"),
        (f"POST {owner}/forget", {"what": "van"}, 400, "My van is old"),
        ("GET /owners/999999/facts", None, 404, "no such owner"),
    ):
        message = await admin(route, body, status)
        assert cause in message and not re.search(r"\d", message), message


async def test_a_fact_says_where_it_will_apply(proxy, admin, owner):
    fact, taught = {"text": "My van is called Medlar"}, "Remember that my locker is 214"
    assert (await admin(f"POST {owner}/facts", fact, status=201))["scope"] == "owner"
    assert "other chats" not in (await proxy.chat().say(taught)).text
    proxy.configure(notebook={"scope": "conversation"})
    assert (await admin(f"POST {owner}/facts", fact, status=201))["scope"] == "conversation"
    assert (await admin(f"GET {owner}/facts"))["scope"] == "conversation"
    chat = proxy.chat()
    assert "other chats" in (await chat.say(taught)).text
    assert "214" in (await chat.say("What's my locker?")).text


async def test_a_session_opens_at_a_moment_with_those_before_it(proxy, admin):
    await proxy.chat(*dialogue(*(f"Line {number}" for number in range(20)))).say("Go on")
    hit = (await proxy.stored(moments))[12]
    path = f"GET /owners/{hit.owner_id}/sessions/{hit.session_id}"
    page = await admin(path, around=hit.id, limit=5)
    assert [each["text"] for each in page["items"]] == [f"Line {n}" for n in range(9, 14)]
    assert (page["offset"], page["more"]) == (9, True)


async def test_a_corrected_request_keeps_its_mark(proxy, admin, newest):
    await proxy.chat().say("Good evening!")
    assert (await newest())["corrected_as"] is None
    await admin("POST /corrections", {"text": "good  evening", "intent": "other"}, status=201)
    assert (await newest())["corrected_as"] == "other"
    assert len((await admin("GET /corrections", text="Good evening!"))["corrections"]) == 1
    assert (await admin("GET /corrections", text="Good night"))["corrections"] == []
