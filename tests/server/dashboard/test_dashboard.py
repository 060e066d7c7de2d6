"""The dashboard's files, and each of its tabs in a real browser."""

import re

from aiohttp import web

from senter_proxy.notebook.store.tables import moments
from senter_proxy.server.dashboard.pages import FOLDER
from tests.support.billing import filler
from tests.support.browsing import ACCESS, SCRIPT, TOKEN, button, choose_owner, link, sign_in
from tests.support.facts import Facts
from tests.support.proxy import dialogue, system
from tests.support.upstream import completion


async def test_its_files_are_served_under_a_strict_policy_and_no_others_are(proxy):
    async with proxy.http.get(f"{proxy.url}/senter") as page:
        assert (page.url.path, page.content_type) == ("/senter/", "text/html")
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    files = {file.resolve() for file in FOLDER.rglob("*") if file.is_file()}
    named = {
        (file.parent / link).resolve()
        for file in files
        for link in re.findall(r'"(?:static/|(?=\.\.?/))([\w./]+\.\w+)"', file.read_text())
    }
    assert named == files - {FOLDER.resolve() / "index.html"}

    async def status_of(name):
        async with proxy.http.get(f"{proxy.url}/senter/static/{name}") as reply:
            return reply.status

    for name in ("..%2Fpages.py", "tabs/..%2F..%2Fpages.py", "tabs"):
        assert await status_of(name) == 404
    proxy.configure(access=ACCESS | {"client_keys": ["a-key-that-the-browser-lacks"]})
    for file in named:
        assert await status_of(file.relative_to(FOLDER.resolve()).as_posix()) == 200


async def test_it_asks_for_the_token_and_a_new_home_explains_each_tab(page, expect, own_proxy):
    own_proxy.configure(mode="off", access=ACCESS)
    async with own_proxy.running() as proxy:
        await page.goto(f"{proxy.url}/senter/#token=mistyped")
        await expect(page.get_by_role("alert")).to_contain_text("does not accept")
        await page.get_by_label("Admin token").fill(TOKEN)
        await page.keyboard.press("Enter")
        for tab, advice in (
            ("Overview", "The proxy is off"),
            ("Requests", "No requests yet"),
            ("Upstreams", "No budgets"),
            ("Memory", "The notebook is empty"),
            ("Try it", "See what would happen"),
            ("Policy", "No setting differs"),
        ):
            await link(page, tab).press("Enter")
            await expect(page.locator("main")).to_contain_text(advice)
        assert "token" not in page.url and await page.evaluate("localStorage.length") == 0
    await expect(page.locator("#state")).to_have_text("Not connected")


async def test_overview_shows_savings_and_switches_the_mode(page, expect, proxy):
    proxy.configure(access=ACCESS)
    await proxy.chat().say("hi")
    await sign_in(page, proxy, "Overview")
    await expect(page.locator(".tile").first).to_contain_text("Money saved")
    await expect(page.locator(".column").last).to_be_visible()
    await expect(page.locator(".legend")).to_contain_text("trivial")
    await button(page, "Shadow").click()
    await expect(page.locator("#state")).to_have_text("Shadow")
    assert (await proxy.chat().say("hi")).reason == "shadow-mode"
    await expect(page.locator(".tile").first).to_contain_text("Would have saved")
    await button(page, "Active").click()
    await button(page, "Switch to active").click()
    await expect(page.locator("#state")).to_have_text("Active")
    assert (await proxy.chat().say("hi")).route == "trivial"


async def test_requests_arrive_live_as_text_and_one_click_mends_a_route(
    page, expect, proxy, upstream
):
    proxy.configure(access=ACCESS, handoff={"when": "always"})
    await sign_in(page, proxy, "Requests")
    upstream.script = f"Like so: {SCRIPT}"
    await proxy.chat(*dialogue(f"I found {SCRIPT}", "Careful.")).say(f"Explain {SCRIPT}")
    await page.locator(".request", has_text=f"Explain {SCRIPT}").first.click()
    await expect(page.locator(".moment").last).to_contain_text(upstream.script)
    await expect(page.get_by_label("Handoff").last).to_contain_text("<script>window.ran = 1")

    await proxy.chat().say("Good evening!")
    await page.locator(".request", has_text="Good evening!").first.click()
    await button(page, "Should have gone upstream").click()
    await expect(page.locator(".corrections")).to_contain_text("Good evening!")
    assert (await proxy.chat().say("good evening")).route == "escalate"
    await button(page, "Undo").click()
    await expect(page.locator(".corrections")).to_be_hidden()
    assert (await proxy.chat().say("good evening")).route == "trivial"


async def test_memory_adds_edits_finds_and_forgets(page, expect, proxy, upstream):
    proxy.configure(access=ACCESS)
    upstream.script = f'hermes_response:\n  decision: "Escape {SCRIPT}"\n  confidence: 0.9'
    await proxy.chat().say(
        f"What is the best way to back up a website? My stall's page holds {SCRIPT}"
    )
    await sign_in(page, proxy, "Memory")
    await choose_owner(page, proxy)
    rows = page.locator(".list > li")
    await page.get_by_label("A new fact").fill("My van is called <b>Quince</b>")
    await page.keyboard.press("Enter")
    await button(rows.filter(has_text="<b>Quince</b>"), "Edit").click()
    await page.get_by_label("The fact").fill("My van is called Medlar")
    await page.keyboard.press("Enter")
    await page.get_by_text("History", exact=True).click()
    await expect(page.locator("s")).to_have_text("My van is called <b>Quince</b>")
    assert "Medlar" in (await proxy.explain("What is my van called?"))["answer"]
    await button(page, "Delete").click()
    await expect(page.locator(".doomed p")).to_have_text(
        ["My van is called Medlar", "My van is called <b>Quince</b>"]
    )
    await button(page.get_by_role("dialog"), "Forget").click()
    await expect(page.locator("main")).to_contain_text("No facts yet")

    await link(page, "Decisions").click()
    await expect(rows.first).to_contain_text(f"Escape {SCRIPT}")
    await link(page, "Moments").click()
    await page.get_by_label("Search moments").fill("zeppelin")
    await expect(page.locator("main")).to_contain_text("Nothing matches")
    await page.get_by_label("Search moments").fill("stall")
    await expect(rows.first).to_contain_text(SCRIPT)
    await button(page, "Forget these words…").click()
    await expect(page.locator(".doomed p").first).to_contain_text(SCRIPT)
    await button(page.get_by_role("dialog"), "Cancel").click()
    await link(page, "Sessions").click()
    await page.locator(".lead a").click()
    await expect(page.locator(".moment")).to_have_count(2)
    await button(page, "Forget the session").click()
    await button(page.get_by_role("dialog"), "Forget").click()
    await expect(page.locator("main")).to_contain_text("No sessions yet")
    assert {row.text for row in await proxy.stored(moments)} == {""}


async def test_facts_are_reviewed_and_the_profile_is_shaped_by_keyboard(page, expect, proxy):
    proxy.configure(access=ACCESS)
    mine = Facts(proxy)
    mine.add("I am a welder", "work", review="doubted")
    mine.add("I am a pirate", "name")
    mine.add(f"I am allergic to {SCRIPT}", "health", asked=f"Any {SCRIPT}?")
    mine.add("I am vegan", "diet", origin="taught", speaker=SCRIPT)
    await sign_in(page, proxy, "Memory")
    await page.get_by_label("Owner").select_option(str(mine.owner))
    await link(page, "Review").press("Enter")
    rows, texts = page.locator(".list > li"), page.locator(".lead")
    await expect(texts).to_have_text(
        [f"I am allergic to {SCRIPT}", "I am a pirate", "I am a welder"]
    )
    await expect(rows.first).to_contain_text(f"Any {SCRIPT}?")
    await button(rows.first, "Confirm").press("Enter")
    await expect(rows.filter(has_text="pirate")).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):
        await page.keyboard.press(key)
    await expect(texts).to_have_text(["I am a welder", "I am a pirate"])
    await expect(rows.last).to_contain_text("rejected")
    await button(rows.first, "Pin").press("Enter")
    await expect(rows).to_have_count(1)

    await link(page, "Profile").press("Enter")
    in_profile = page.get_by_label("In the profile")
    await expect(in_profile.locator(".lead")).to_have_text(
        ["I am a welder", f"I am allergic to {SCRIPT}"]
    )
    await expect(page.get_by_label("Left out")).to_contain_text(f"messages from {SCRIPT}")
    await button(rows.filter(has_text="allergic"), "Leave out of profile").press("Enter")
    await expect(page.locator(".code")).not_to_contain_text("allergic")
    assert (await mine.marks())[:3] == [
        ("confirmed", "pinned"),
        ("rejected", None),
        ("confirmed", "unpinned"),
    ]


async def test_try_it_shows_an_answer_or_a_handoff_and_every_tab_fits_a_phone(
    page, expect, proxy, upstream
):
    proxy.configure(access=ACCESS)
    await proxy.chat().say(f"I live in Ghent. My stall number is 41. See {'x' * 200}")
    await page.set_viewport_size({"width": 340, "height": 700})
    await sign_in(page, proxy, "Try it")
    await choose_owner(page, proxy)
    for words, shown in (
        ("What's my stall number?", "you said: “My stall number is 41.”"),
        ("What is the best way to sync audio from three cameras?", "hermes_decision_v1"),
    ):
        await page.get_by_label("Message").fill(words)
        await page.keyboard.press("Enter")
        await expect(page.get_by_label("The decision")).to_contain_text(shown)
    assert len(upstream.received) == 1
    for tab, part in (
        ("Try it", ".code"),
        ("Overview", ".chart"),
        ("Requests", ".request"),
        ("Upstreams", ".pairs"),
        ("Memory", ".entry"),
        ("Policy", ".editor"),
    ):
        await link(page, tab).click()
        await expect(page.locator(part).first).to_be_visible()
        assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab


async def test_a_page_elsewhere_gets_in_only_once_it_is_listed(page, proxy, upstream):
    site = upstream.url.removesuffix("/v1")
    upstream.answers(lambda _: web.Response(text="<p>A site", content_type="text/html"))
    await page.goto(site)
    chat = """async (url) => {
        const body = JSON.stringify({messages: [{role: "user", content: "Name a bird"}]});
        await fetch(`${url}/v1/chat/completions`, {method: "POST", mode: "no-cors", body});
        await fetch(`${url}/v1/models`, {mode: "no-cors"}).catch(() => {});
        const headers = {"Content-Type": "application/json", "Authorization": "Bearer any"};
        return fetch(`${url}/v1/chat/completions`, {method: "POST", headers, body})
            .then((reply) => reply.headers.get("X-Senter-Route"), () => "refused");
    }"""

    def relayed():
        return [each.method for each in upstream.received if "Via" in each.headers]

    assert (await page.evaluate(chat, proxy.url), relayed()) == ("refused", [])
    proxy.configure(access={"allowed_origins": [site]})
    assert await page.evaluate(chat, proxy.url) == "escalate"
    assert relayed() == ["POST", "GET", "POST"]


async def test_a_cache_miss_leads_from_the_overview_to_its_request(page, expect, proxy, upstream):
    dear = {"default": {"input": 9000, "cached_input": 900, "output": 0}}  # so it is listed first
    proxy.configure(access=ACCESS, prices=dear)
    upstream.answers(lambda received: completion(received, "A poem.", usage=None))
    chat = proxy.chat(system(filler("rules", 150)))
    await chat.say("Write a poem about rain")
    chat.messages[0] = system(filler("other rules", 150))
    await chat.say("Write another about snow")
    await sign_in(page, proxy, "Overview")
    await expect(page.locator(".parts")).to_contain_text("Instructions")
    await page.locator(".misses").get_by_role("link").first.click()
    await expect(page.locator(".detail")).to_contain_text("Cache miss: a changed system prompt")
