"""A notebook that 0.1.0 wrote, in which each session of Claude Code is an owner.

1 to 3: one key on LAPTOP, with a locker, a dog (its user was cut short) and a newer locker.
4: another key on LAPTOP, with a gym. 5: the first key on DESKTOP, with a bike.
6 and 7: two tokens of a subscription on TABLET, with a boat and its mooring.
8: two people in Open WebUI, with an allergy and a car.
"""

import asyncio
import gzip
from pathlib import Path

import pytest

from senter_proxy.notebook.admin import NotebookAdmin
from senter_proxy.notebook.maintenance.naming import rename
from senter_proxy.pipeline import joining
from tests.support.clients import ACCOUNT, DESKTOP, LAPTOP, ask, claude_code, open_webui
from tests.support.proxy import user

KEY, OTHER_KEY, SHARED_KEY = "key-of-the-first-person", "key-of-another-person", "key-of-open-webui"
TABLET, TOKEN = "c3" * 32, "sk-ant-oat01-wednesday"
HI = [user("hi")]


@pytest.fixture
def released(own_proxy, monkeypatch):
    monkeypatch.setattr(joining, "PATIENCE_S", 60)
    sample = gzip.decompress(Path(__file__).with_name("released.db.gz").read_bytes())
    (own_proxy.home.path / "notebook.db").write_bytes(sample)
    return own_proxy


def facts_by_owner(notebook):
    return {
        owner["id"]: [fact["text"].split()[-1] for fact in notebook.facts(owner["id"], True)]
        for owner in notebook.owners()
    }


@pytest.mark.slow
async def test_one_persons_sessions_are_joined_and_nobody_elses(released, upstream):
    async with released.running() as proxy:
        notebook = NotebookAdmin(proxy.services.notebook.store)
        await proxy.services.notebook.caught_up()  # recall waits for old messages to be read
        await proxy.services.notebook.store.write(rename, 2, "Laptop")
        before = facts_by_owner(notebook)
        await proxy.post(claude_code(KEY, HI)[0], "/senter/explain", claude_code(KEY, HI)[2])
        assert facts_by_owner(notebook) == before

        dog = [user("What is my dog called?")]
        asked = (ask(proxy, claude_code(KEY, dog, account=ACCOUNT)) for _ in range(2))
        replies = [text for _, text in await asyncio.gather(*asked)]
        told = [*replies, *(each.text for each in upstream.received)]
        assert sum("Biscuit" in each for each in told) == 2
        _, locker = await ask(proxy, claude_code(KEY, [user("What is my locker?")]))
        assert "377" in locker + (upstream.last.text if upstream.received else "")
        assert "214" not in locker

        for other in ("0" * 36, ""):  # another account on that machine
            await ask(proxy, claude_code(TOKEN, HI, TABLET, other))
        await ask(proxy, claude_code(TOKEN, HI, DESKTOP))  # with no account, only a key counts
        await ask(proxy, claude_code(TOKEN, HI, TABLET, ACCOUNT))

        for person in ("u-1", "u-2"):
            _, text = await ask(proxy, open_webui(SHARED_KEY, [user("What is my car?")], person))
            assert "Skoda" not in text + upstream.last.text

        after = {owner: facts for owner, facts in facts_by_owner(notebook).items() if facts}
        assert after == {
            **{owner: before[owner] for owner in (4, 5, 8)},
            9: ["214", "Biscuit", "377"],
            13: ["Heron", "B12"],
        }
        assert (len(notebook.sessions(9)), notebook.owner("Laptop")) == (6, 9)
        await proxy.services.notebook.caught_up()
        query = await proxy.services.notebook.query("Which pet lives with me?", 0)
        assert any("Remember that my dog" in each.text for each in notebook.related(9, query))


@pytest.mark.slow
async def test_a_claimed_device_opens_nothing_to_another_key_on_an_exposed_proxy(
    released, upstream
):
    keys = [KEY, OTHER_KEY, TOKEN]
    released.configure(access={"client_keys": keys, "admin_token": "a-token-for-the-admin"})
    async with released.running(host="0.0.0.0") as proxy:
        await ask(proxy, claude_code(KEY, HI, account=ACCOUNT))
        for key, device in ((OTHER_KEY, LAPTOP), (TOKEN, LAPTOP), (TOKEN, TABLET)):
            everything = [user("What do you know about me?")]
            _, text = await ask(proxy, claude_code(key, everything, device, ACCOUNT))
            text += "".join(each.text for each in upstream.received)
            assert "Biscuit" not in text and "Heron" not in text
            assert key != OTHER_KEY or "Ironworks" in text
