"""A real browser. SENTER_TEST_BROWSER names Chromium, by its command or path."""

import os
import shutil

import pytest

from tests.dispatch.conftest import local, nobody, proxy

__all__ = ["local", "nobody", "proxy"]


@pytest.fixture(scope="session")
async def browser():
    named = os.environ.get("SENTER_TEST_BROWSER")
    if not named:
        pytest.skip("set SENTER_TEST_BROWSER=chromium to drive the dashboard")
    assert shutil.which(named), f"SENTER_TEST_BROWSER: {named} is not installed"
    from playwright.async_api import async_playwright

    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=shutil.which(named))


@pytest.fixture
def expect(browser):
    from playwright.async_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture
async def page(browser):
    """Fails the test if a script threw or was injected, or the page reached for another host."""
    page, faults = await browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.on("request", lambda sent: "//127.0.0.1:" in sent.url or faults.append(sent.url))
    yield page
    assert (faults, await page.evaluate("window.ran")) == ([], None)
    await page.close()
