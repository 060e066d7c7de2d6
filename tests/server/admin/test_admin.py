"""The admin API and the metrics, beside a proxy that people are talking to."""

import re
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from senter_proxy.notebook.store.tables import handoff_documents, moments, owner_keys
from tests.support.facts import Facts
from tests.support.proxy import dialogue, eventually, user

DECISION = (
    "hermes_response:\n  decision: Use a hive tool\n  steps: [Smoke first]\n  confidence: 0.9"
)


async def test_a_request_shows_its_turn_and_the_handoff_that_was_sent(
    proxy, upstream, admin, newest
):
    proxy.configure(handoff={"when": "always"})
    chat = proxy.chat(*dialogue("We keep nine hives", "Noted.", "Two swarmed", "I see."))
    said = await chat.say("Explain <b>swarming</b>")
    shown = await newest()
    turn = shown["turn"]
    assert (shown["reason"], shown["said"]) == (said.reason, "Explain <b>swarming</b>")
    assert (turn["previous"]["text"], turn["reply"]["text"]) == ("I see.", said.text)
    sent = [each["content"] for each in upstream.last.body["messages"]]
    assert turn["handoff"] == [text for text in sent if text.startswith("# A record")] != []
    assert "swarm" not in proxy.home.decision_log.read_text()


async def test_savings_in_shadow_are_counted_apart_and_have_no_text(proxy, admin, newest):
    before = await admin("GET /overview")
    await proxy.chat().say("hi")
    proxy.configure(mode="shadow")
    await proxy.chat().say("hello")
    await proxy.server.chat.finish_shadowing()
    shown, after = await newest(), await admin("GET /overview", utc_offset=345)
    assert (shown["route"], shown["shadow"]["route"], shown["turn"]) == ("pass", "trivial", None)
    for side in ("acted", "shadow"):
        assert after[side]["calls_avoided"] == before[side]["calls_avoided"] + 1
        assert after[side]["cost"]["saved"] > before[side]["cost"]["saved"]
    assert sum(step["routes"].get("trivial", 0) for step in after["series"]) >= 2


async def test_the_mode_switch_asks_before_it_acts(proxy, admin, monkeypatch):
    assert (await admin("PUT /mode", {"mode": "off"}))["mode"] == "off"
    assert (await proxy.chat().say("hi")).reason == "mode-off"
    assert "acknowledge" in await admin("PUT /mode", {"mode": "active"}, status=409)
    await admin("PUT /mode", {"mode": "active", "acknowledge": True})
    assert (await proxy.chat().say("hi")).route == "trivial"
    monkeypatch.setitem(proxy.server._live.sources.flags, "--mode", "active")
    assert "--mode" in await admin("PUT /mode", {"mode": "off"}, status=409)


async def test_a_correction_changes_the_next_request_and_can_be_taken_back(proxy, admin):
    odd = "no: [odd] 'text' # 東京 &a *b"
    await admin("POST /corrections", {"text": odd, "intent": "thanks"}, status=201)
    await admin("POST /corrections", {"text": "Good\nmorning", "intent": "thanks"}, status=201)
    await admin("POST /corrections", {"text": "good morning", "intent": "other"}, status=201)
    assert (await proxy.chat().say("Good morning!")).route == "escalate"
    await admin("DELETE /corrections", {"text": "good morning"})
    assert (await proxy.chat().say("Good morning!")).intent == "greeting"
    shipped = {"text": "hello world", "intent": "greeting"}
    assert "`other`" in await admin("POST /corrections", shipped, status=409)
    assert (await admin("GET /corrections"))["corrections"] == [{"text": odd, "intent": "thanks"}]


async def test_an_edited_fact_keeps_its_history_and_is_what_recall_says(proxy, admin, owner):
    (fact,) = (await admin(f"GET {owner}/facts", q="STALL"))["items"]
    assert fact["source"].endswith("honey and candles.")
    await admin(f"PUT {owner}/facts/{fact['id']}", {"text": "My stall number is 7"})
    (edited,) = (await admin(f"GET {owner}/facts", q="stall"))["items"]
    assert [each["text"] for each in edited["history"]] == ["My stall number is 41"]
    assert "is 7" in (await proxy.chat().say("What's my stall number?")).text
    await admin(f"PUT {owner}/facts/{fact['id']}", {"text": "Stale stall"}, status=404)
    await admin(f"PUT {owner}/facts/{edited['id']}", {"text": edited["text"], "kind": "contact"})
    (refiled,) = (await admin(f"GET {owner}/facts", q="stall"))["items"]
    assert refiled == edited | {"kind": "contact"}


async def test_facts_are_reviewed_and_pinned_by_their_owner_alone(proxy, admin):
    mine, theirs = Facts(proxy), Facts(proxy, f"{proxy.key}-2").add("I am a pirate")
    vegan, welder = mine.add("I am vegan", "diet"), mine.add("I weld", "work", review="doubted")
    owner = f"/owners/{mine.owner}"

    async def listed(path, **query):
        return [each["id"] for each in (await admin(f"GET {owner}/{path}", **query))["items"]]

    assert (await listed("facts"), await listed("review")) == ([vegan], [vegan, welder])
    for action, ids, status in (
        ("reject", [vegan, theirs], 404),
        ("erase", [vegan], 400),
        ("reject", [], 400),
        ("reject", [True], 400),
    ):
        await admin(f"POST {owner}/review", {"action": action, "facts": ids}, status)
    assert await listed("facts") == [vegan]
    await admin(f"POST {owner}/review", {"action": "reject", "facts": [vegan]})
    await admin(f"POST {owner}/review", {"action": "pin", "facts": [welder]})
    assert (await listed("facts"), await listed("review")) == ([welder], [vegan])
    assert await listed("facts", history="true") == [welder, vegan]
    (line,) = (await admin(f"GET {owner}/profile"))["lines"]
    assert line["line"].endswith(": I weld.")


async def test_forgetting_erases_a_fact_from_stored_handoffs_too(proxy, admin, owner):
    proxy.configure(handoff={"when": "always"})
    await admin(f"POST {owner}/facts", {"text": "My van is called Quillibet"}, status=201)
    chat = proxy.chat(*dialogue("My van is called Quillibet.", "Quillibet it is."))
    await chat.say("Explain how to wash my van")
    assert any("Quillibet" in row.text for row in await proxy.stored(handoff_documents))
    (fact,) = (await admin(f"GET {owner}/facts", q="van"))["items"]
    await admin(f"POST {owner}/forget", {"what": f"f_{fact['id']}"})
    assert await proxy.stored(handoff_documents) == []
    await chat.say("Explain how to dry it")
    assert await proxy.stored(handoff_documents) == []


async def test_sessions_decisions_and_moments_are_searched_and_paged(proxy, upstream, admin, owner):
    upstream.script = DECISION
    await proxy.chat().say("What is the best way to sync 100% of the audio from three cameras?")
    await proxy.caught_up()
    first = await admin(f"GET {owner}/sessions", limit=1)
    second = await admin(f"GET {owner}/sessions", limit=1, offset=1)
    assert (first["more"], second["more"], first["items"][0]["moments"]) == (True, False, 2)
    assert (await admin(f"GET {owner}/sessions", q="%"))["items"] == first["items"]
    opened = await admin(f"GET {owner}/sessions/{first['items'][0]['id']}")
    assert [moment["role"] for moment in opened["items"]] == ["user", "assistant"]
    (decided,) = (await admin(f"GET {owner}/decisions", q="tool"))["items"]
    assert decided["result"] == "Use a hive tool"
    assert "honey" in (await admin(f"GET {owner}/moments", q="market booth"))["items"][0]["text"]
    await admin(f"POST {owner}/forget", {"what": f"s_{opened['session']['id']}"})
    assert (await admin(f"GET {owner}/sessions"))["items"] == second["items"]


async def test_one_owners_path_does_not_reach_anothers_rows(proxy, admin, owner):
    (fact,) = (await admin(f"GET {owner}/facts", q="stall"))["items"]
    await proxy.chat(key=f"{proxy.key}-2").say("Name a bird")
    other = f"/owners/{(await proxy.stored(moments, f'{proxy.key}-2'))[0].owner_id}"
    await admin(f"GET {other}/sessions/{fact['session_id']}", status=404)
    await admin(f"PUT {other}/facts/{fact['id']}", {"text": "Taken over"}, status=404)
    await admin(f"POST {other}/forget", {"what": f"f_{fact['id']}"}, status=404)


async def test_a_trial_reads_the_chosen_notebook_and_leaves_nothing(proxy, upstream, admin, owner):
    trial = {"messages": [user("What's my stall number?")]}
    assert (await admin("POST /try", trial))["route"] == "escalate"
    tried = await admin("POST /try", trial | {"owner": int(owner.rpartition("/")[2])})
    assert (tried["route"], "41" in tried["answer"]) == ("recall", True)
    left = (await proxy.stored(owner_keys), await proxy.stored(moments), upstream.received)
    assert tuple(map(len, left)) == (1, 2, 1)


async def test_a_mistake_is_answered_with_its_cause(admin, owner):
    for route, body, status, cause in (
        ("PUT /mode", b"[", 400, "JSON object"),
        ("PUT /mode", {"mode": "on"}, 400, "mode: Input should be"),
        ("POST /try", b" " * (2**20 + 1), 413, "over 1 MB"),
        ("POST /try", {"messages": [user("hi")], "owner": 10**9}, 404, "no such owner"),
        ("POST /corrections", {"text": "hi", "intent": "thnks"}, 400, "thanks"),
        ("POST /corrections", {"text": "?!", "intent": "other"}, 400, "one word"),
        ("POST /corrections", {"text": "a" * 301, "intent": "other"}, 400, "300"),
        (f"POST {owner}/facts", {"text": "word " * 99}, 400, "300 characters"),
        (f"POST {owner}/facts", {"text": "\ud800 bees", "kind": "x"}, 400, "contact"),
        (f"GET /owners/{10**30}/facts", None, 400, "owner:"),
        ("GET /requests/unknown", None, 404, "no such request"),
    ):
        assert cause in await admin(route, body, status), route


async def test_metrics_count_requests_and_hold_nothing_of_them(proxy):
    async def scraped():
        async with proxy.http.get(f"{proxy.url}/senter/metrics") as reply:
            return await reply.text()

    async def total(name, **labels):
        families = text_string_to_metric_families(await scraped())
        samples = (sample for family in families for sample in family.samples)
        wanted = labels.items()
        return sum(s.value for s in samples if s.name == name and wanted <= s.labels.items())

    requests, cost = await total("senter_requests_total"), await total("senter_cost_total")
    await proxy.chat(model="quokka", user="quokka").say("Name a quokka")
    (await proxy.http.get(f"{proxy.url}/v1/quokka")).close()

    async def counted():
        return await total("senter_requests_total") == requests + 2

    await eventually(counted)
    assert await total("senter_cost_total") > cost
    assert await total("senter_mode", mode="active") == await total("senter_ready") == 1
    assert "quokka" not in await scraped()


def test_the_manual_lists_every_route(proxy):
    manual = (
        (Path(__file__).parents[3] / "docs" / "dashboard.md")
        .read_text()
        .partition("# Admin API")[2]
    )
    served = {
        f"{route.method} {route.resource.canonical.removeprefix('/senter/api')}"
        for route in proxy.server.application().router.routes()
        if route.resource.canonical.startswith("/senter/api")
    }
    assert set(re.findall(r"^\| `([A-Z]+ /\S+)`", manual, re.MULTILINE)) == served
