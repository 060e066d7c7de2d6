"""Failures, corrections, owners and searches, in a real browser."""

import asyncio

from senter_proxy.notebook.store.tables import moments
from tests.support.browsing import ACCESS, SCRIPT, button, choose_owner, link, sign_in
from tests.support.dispatch import TASK, Talk
from tests.support.proxy import dialogue, user
from tests.support.upstream import chunk, events, stream_of


async def test_a_failure_is_marked_explained_and_found(page, expect, proxy, upstream, nobody):
    proxy.configure(access=ACCESS)
    half = events(chunk({"content": "Once"}), done=False)
    upstream.script = lambda request, _: stream_of(request, [half])
    async with proxy.post({"model": "m", "messages": [user(TASK)], "stream": True}) as reply:
        await asyncio.gather(reply.read(), return_exceptions=True)
    budget = {"name": "monthly", "limit": 20}
    proxy.configure(access=ACCESS, upstream={"url": nobody}, budgets=[budget])
    await Talk(proxy).say()
    await sign_in(page, proxy, "Overview")
    await page.locator(".tile").get_by_role("link", name="failed").press("Enter")
    await expect(page.locator(".request").first).to_contain_text("Unreachable")
    await page.locator(".request").first.press("ArrowDown")
    await page.keyboard.press("Enter")
    await expect(page.locator(".detail")).to_contain_text("The upstream broke off its reply.")
    await page.get_by_label("Search requests").fill(page.url.rpartition("/")[2])
    await expect(page.locator(".request")).to_have_count(1)
    await link(page, "Upstreams").click()
    await expect(page.get_by_label("Budget monthly")).to_contain_text("of $20.00")
    await page.get_by_role("region", name="main").get_by_role("link").click()
    await expect(page.locator(".detail")).to_contain_text(f"cannot reach {nobody}")


async def test_undo_brings_back_the_earlier_correction_and_the_mark_lasts(page, expect, proxy):
    proxy.configure(access=ACCESS)
    await proxy.chat().say("Good afternoon!")
    await sign_in(page, proxy, "Requests")
    row, box = (
        page.locator(".request", has_text="Good afternoon!").first,
        page.locator(".correction"),
    )
    await row.click()
    await button(page, "Should have gone upstream").click()
    await expect(row).to_contain_text("Corrected")
    await page.reload()
    await expect(box).to_contain_text("send it upstream")
    await page.get_by_label("Was meant as").select_option("thanks")
    await button(page, "Add example").click()
    await expect(box).to_contain_text("read it as thanks")
    await page.keyboard.press("Enter")  # Undo has the focus
    await expect(box).to_contain_text("send it upstream")
    assert (await proxy.explain("good afternoon"))["route"] == "escalate"
    await button(box, "Remove").click()
    await expect(row).not_to_contain_text("Corrected")


async def test_a_hit_opens_among_its_neighbours_and_back_keeps_the_search(page, expect, proxy):
    proxy.configure(access=ACCESS)
    lines = [f"Line {number}" for number in range(70)]
    lines[60] = "The marmalade is in the cellar"
    await proxy.chat(*dialogue(*lines)).say("Go on")
    await sign_in(page, proxy, "Memory")
    await choose_owner(page, proxy)
    await link(page, "Moments").click()
    await page.get_by_label("Search moments").fill("marmalade")
    await expect(page.locator(".moment").first).to_contain_text("marmalade")
    await link(page, "In its session").first.press("Enter")
    hit = page.locator("li[aria-current]")
    await expect(hit).to_contain_text("marmalade")
    await expect(hit).to_be_focused()
    await expect(page.get_by_text("Line 59")).to_be_in_viewport()
    await expect(page.get_by_text("Line 61")).to_be_in_viewport()
    await button(page, "Show earlier").click()
    await expect(page.locator(".moment").first).to_contain_text("Line 7")
    await button(page, "← Back to the search").click()
    await expect(page.get_by_label("Search moments")).to_have_value("marmalade")
    await expect(link(page, "In its session").first).to_be_focused()
    assert "marmalade" not in page.url


async def test_counts_follow_a_first_request_another_owner_and_forgetting(page, expect, own_proxy):
    own_proxy.configure(access=ACCESS, notebook={"scope": "conversation"})
    async with own_proxy.running() as proxy:
        await sign_in(page, proxy, "Memory")
        await expect(page.locator("main")).to_contain_text("The notebook is empty")
        await proxy.chat().say("Name a bird")
        about, owners = page.locator(".about-owner"), page.get_by_label("Owner", exact=True)
        await expect(about).to_contain_text("2 moments")
        await expect(page.locator("main")).to_contain_text("conversations are kept apart")
        await page.get_by_label("A new fact").fill("I keep bees")
        await page.keyboard.press("Enter")
        await expect(page.locator("#toast")).to_contain_text("no chat will see it")
        await expect(about).to_contain_text("1 fact")

        await proxy.chat(key="another").say("Name a fish")
        await expect(owners.locator("option")).to_contain_text(["Name a bird", "Name a fish"])
        await button(page, "Rename").press("Enter")
        await page.keyboard.type(SCRIPT)
        await page.keyboard.press("Enter")
        await expect(owners.locator("option").first).to_have_text(SCRIPT)
        await link(page, "Moments").click()
        await owners.select_option(str((await proxy.stored(moments, "another"))[0].owner_id))
        await button(page.locator(".moment", has_text="Name a fish"), "Forget").click()
        await button(page.get_by_role("dialog"), "Forget").click()
        await expect(about).not_to_contain_text("2 moments")
        await expect(page.locator("main")).not_to_contain_text("Name a fish")


async def test_try_it_takes_a_whole_conversation_and_follows_the_owner(page, expect, proxy):
    proxy.configure(access=ACCESS)
    await proxy.chat().say("My stall number is 41.")
    await sign_in(page, proxy, "Try it")
    await choose_owner(page, proxy)
    result, message = page.get_by_label("The decision"), page.get_by_label("Message")
    await message.fill("What's my stall number?")
    await page.keyboard.press("Enter")
    await expect(result).to_contain_text("41")
    await page.get_by_label("Owner", exact=True).select_option(label="Someone new")
    await expect(result).to_contain_text("sent upstream")

    await page.get_by_text("Add what came before").press("Enter")
    await button(page, "Add an earlier turn").press("Enter")
    await page.keyboard.type("Book me a table")
    await message.fill("thanks")
    await page.keyboard.press("Enter")
    await expect(result).to_contain_text("The message before it has had no reply yet.")
    await button(page, "Add an earlier turn").press("Enter")
    await page.keyboard.type("It is booked for eight.")
    await button(page, "Decide").press("Enter")
    await expect(result).to_contain_text("answered here")
