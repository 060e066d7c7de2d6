"""Editing the policy in a real browser, by keyboard."""

import json
import re

from tests.support.browsing import ACCESS, SCRIPT, TOKEN, button, link, sign_in
from tests.support.proxy import dialogue


async def opened(page, expect, proxy):
    proxy.configure(access=ACCESS)
    await sign_in(page, proxy, "Policy")
    text = page.get_by_label("policies.yaml")
    await expect(text).to_have_value(re.compile("<hidden-1>"))
    await text.press("Control+End")
    return text, page.locator("#verdict")


async def test_a_mistake_is_shown_at_its_line_and_the_mended_edit_is_previewed_and_saved(
    page, expect, proxy
):
    text, verdict = await opened(page, expect, proxy)
    before = proxy.home.policies.read_text()
    line = before.count("\n") + 3
    await page.keyboard.type("escalation:\n  rules:\n- {name: greetings, match: '^hello'}}")
    await expect(page.locator(".numbers .marked")).to_have_text(str(line))
    await button(verdict, f"Line {line}").press("Enter")
    await page.keyboard.press("Backspace")
    await expect(page.locator(".changes")).to_contain_text("escalation.rules: greetings")
    await link(page, "Overview").press("Enter")
    await link(page, "Policy").press("Enter")
    await expect(verdict).to_contain_text("not yet saved")

    talk = json.dumps({"messages": dialogue("hello", "Hi!", f"Explain {SCRIPT}", "No.")})
    async with page.expect_file_chooser() as choosing:
        await button(page, "On a recording…").press("Enter")
    file = {"name": "talk.jsonl", "mimeType": "text/plain", "buffer": talk.encode()}
    await (await choosing.value).set_files(file)
    await expect(page.locator(".turns")).to_contain_text("escalate (greetings)", timeout=180_000)
    await expect(page.locator(".turns")).to_contain_text(SCRIPT)

    await text.press("Control+s")
    await expect(verdict).to_contain_text("Saved")
    added = "escalation:\n  rules:\n  - {name: greetings, match: '^hello'}"
    assert proxy.home.policies.read_text() == before + added and TOKEN in before
    assert (await proxy.chat().say("hello")).reason == "greetings"


async def test_a_changed_file_loses_no_edit_and_a_new_address_takes_the_code(
    page, expect, proxy, local
):
    text, verdict = await opened(page, expect, proxy)
    added = f"upstreams: {{local: {{url: '{local.url}'}}}}"
    await page.keyboard.insert_text(added)
    proxy.configure(access=ACCESS, canary={"share": 0.5})
    await page.keyboard.press("Tab")
    await button(page, "Save").press("Enter")
    await verdict.get_by_role("button", name="Load it").press("Enter")
    await expect(text).to_have_value(re.compile("share: 0.5"))
    await expect(page.locator("details[open]")).to_contain_text(added)

    await text.press("Control+End")
    await page.keyboard.insert_text(added)
    await page.keyboard.press("Control+s")
    await page.get_by_label("Code", exact=True).fill("guess")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("dialog")).to_contain_text("not the code")
    await page.keyboard.type((proxy.home.path / "policy.code").read_text().split()[-1])
    await page.keyboard.press("Enter")
    await expect(verdict).to_contain_text("Saved")
    assert proxy.home.policies.read_text().endswith(added)


async def test_dropping_a_private_rule_is_asked_about_first(page, expect, proxy):
    rule = {"name": "health", "match": "therapist", "to": "main", "private": True}
    proxy.configure(access=ACCESS, dispatch=[rule])
    await sign_in(page, proxy, "Policy")
    text = page.get_by_label("policies.yaml")
    await expect(text).to_have_value(re.compile("private: true"))
    await text.fill((await text.input_value()).replace("private: true", "private: false"))
    await text.press("Control+s")
    await expect(page.get_by_role("dialog").locator("code")).to_have_text("health")
    await page.keyboard.press("Escape")
    assert "private: true" in proxy.home.policies.read_text()
