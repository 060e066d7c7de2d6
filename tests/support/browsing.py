"""Finding one's way about the dashboard."""

from senter_proxy.notebook.store.tables import moments

TOKEN = "admin+token/0123456789"
ACCESS = {"admin_token": TOKEN}
SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"


async def sign_in(page, proxy, tab):
    await page.goto(f"{proxy.url}/senter/#token={TOKEN.replace('+', '%2B')}")
    await link(page, tab).click()


async def choose_owner(page, proxy):
    await page.get_by_label("Owner", exact=True).select_option(
        str((await proxy.stored(moments))[0].owner_id)
    )


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)
