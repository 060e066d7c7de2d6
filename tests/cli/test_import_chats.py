"""`notebook import` on other assistants' exports."""

import json
import time
import zipfile
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from senter_proxy.cli.importing.owners import KEYLESS, recipients
from senter_proxy.failure import Quotable
from senter_proxy.notebook.content.owners import ensure_owner, find_owner
from senter_proxy.notebook.maintenance import ageing
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.tables import facts, moments, owners
from senter_proxy.wire.credentials import owner_key
from tests.support.command import invoke, run
from tests.support.proxy import dialogue

DAY = 86_400
THEN = 1_700_000_000


def chatgpt(name, day, *said):
    nodes = {
        str(n): {
            "parent": str(n - 1),
            "message": {
                "author": {"role": each["role"]},
                "content": {"content_type": "text", "parts": [each["content"]]},
                "create_time": THEN + day * DAY + n,
            },
        }
        for n, each in enumerate(dialogue(*said))
    }
    return {"id": name, "title": name, "current_node": str(len(said) - 1), "mapping": nodes}


def claude(name, day, *said):
    messages = [
        {
            "sender": each["role"].replace("user", "human"),
            "text": each["content"],
            "created_at": datetime.fromtimestamp(THEN + day * DAY + n, UTC).isoformat(),
        }
        for n, each in enumerate(dialogue(*said))
    ]
    messages[0]["attachments"] = [{"extracted_content": "I am a surgeon in Oslo."}]
    return {"uuid": name, "name": name, "chat_messages": messages}


def open_webui(name, day, *said):
    messages = [
        each | {"timestamp": THEN + day * DAY + n} for n, each in enumerate(dialogue(*said))
    ]
    return {"id": name, "user_id": "u-1", "chat": {"title": name, "messages": messages}}


def zipped(path, *shards, **others):
    with zipfile.ZipFile(path, "w") as archive:
        for number, shard in enumerate(shards):
            text = shard if isinstance(shard, str) else json.dumps(shard)
            archive.writestr(f"conversations-{number:03}.json", text)
        for name, text in others.items():
            archive.writestr(f"{name}.json", text)
    return path


@pytest.mark.slow
async def test_exports_are_learned_in_order_once_and_outlast_retention(own_proxy, tmp_path):
    own_proxy.configure(
        notebook={"retention_days": 30},
        upstreams={"home": {"url": own_proxy.upstream_url}},
        dispatch=[{"name": "health", "match": "therapist", "to": "home", "private": True}],
    )
    home, key = ("--home", own_proxy.home.path), {"OPENAI_API_KEY": own_proxy.key}
    newest_first = [
        chatgpt("now", 300, "My shoe size is now 44.", "Noted."),
        *(chatgpt(f"tide {n}", 100 + n, f"Explain tide {n}", "It ebbs.") for n in range(9)),
    ]
    oldest = [
        chatgpt("then", 0, "My shoe size is 42.", "Noted.", "I am allergic to peanuts.", "Right."),
        claude("lease", 50, "Explain this lease to me", "It runs until March."),
        open_webui("wrens", 60, "Explain birdsong", "Wrens sing.") | {"user_id": ""},
        chatgpt("private", 70, "What should I ask my therapist?", "Anything."),
        chatgpt("wish", 80, "Forget my allergy", "Done."),
    ]
    export = zipped(tmp_path / "export.zip", newest_first, oldest, upload="{not JSON")
    ran = await run("notebook", "import", export, *home, env=key)
    assert "added 14 sessions, 30 moments" in ran.out and "1 conversation:" in ran.out, ran
    assert "learning" in ran.err
    known = json.loads((await invoke("notebook", "facts", "--json", *home)).out)
    assert {(each["text"], each["created_at"] - THEN) for each in known} == {
        ("I am allergic to peanuts", 2),
        ("My shoe size is now 44", 300 * DAY),
    }
    assert "erased 0" in (await invoke("notebook", "compact", *home)).out
    async with own_proxy.running() as proxy:
        assert not proxy.files_holding("surgeon") and not proxy.files_holding("therapist?")
        await proxy.chat().say("Suggest a snack")
        assert len(await proxy.stored(moments)) > 30  # the client is that owner
    (found, *_) = json.loads((await invoke("notebook", "search", "lease", "--json", *home)).out)
    assert found["time"] == THEN + 50 * DAY
    store = Database(own_proxy.home.notebook)
    assert store.in_steps(ageing.compacting, time.time() + 31 * DAY, 30).erased >= 30
    store.close()


@pytest.mark.slow
async def test_a_later_export_adds_only_the_new_and_nothing_forgotten(proxy, upstream, tmp_path):
    async def imported(*conversations):
        (file := tmp_path / "conversations.json").write_text(json.dumps(conversations))
        ran = await run("notebook", "import", file, *home, env={"OPENAI_API_KEY": proxy.key})
        await proxy.services.notebook.upkeep.finish_learning()
        return ran.out

    home, opening = ("--home", proxy.home.path), ("I am allergic to peanuts.", "Noted.")
    await proxy.chat().say("My locker is now 9.")
    owner = (await proxy.stored(moments))[0].owner_id
    assert "added 1 session, 2 moments" in await imported(chatgpt("diet", 0, *opening))
    forgot = await invoke("notebook", "forget", "peanuts", "--owner", owner, *home)
    assert "allergic" in forgot.out
    out = await imported(
        chatgpt("diet", 0, *opening, "My locker is 214.", "Noted."),
        chatgpt("cake", 9, "I am badly allergic to peanuts. Name a cake.", "Sponge."),
    )
    assert "added 1 session, 4 moments" in out and "forgotten, from 1 moment" in out
    said = " ".join(row.text for row in await proxy.stored(moments))
    assert "peanuts" not in said and "Name a cake" in said
    answer = await proxy.chat().say("What's my locker number?")
    assert "214" not in answer.text and "now 9" in answer.text + upstream.last.text
    new, old = (row for row in await proxy.stored(facts) if "locker" in row.text)
    assert (old.text, old.replaced_by, new.replaced_by) == ("My locker is 214", new.id, None)


GOOD = [chatgpt("wrens", 0, "Explain birdsong", "Wrens sing.")]


@pytest.mark.parametrize(
    ("shard", "cause"),
    [
        (json.dumps(GOOD)[:-9], "conversations-001.json:1: not JSON"),
        ([GOOD[0] | {"current_node": "gone"}], "item 1: the message that it names"),
        ([{"rows": 3}], "not a conversation of ChatGPT"),
    ],
)
async def test_one_bad_shard_changes_nothing(tmp_path, shard, cause):
    export = zipped(tmp_path / "export.zip", GOOD, shard)
    ran = await invoke("notebook", "import", export, "--home", tmp_path / "home")
    assert (ran.status, cause in ran.err, (tmp_path / "home").exists()) == (2, True, False), ran


async def test_a_wrong_file_is_named_for_what_it_is(tmp_path):
    (tmp_path / "chat.html").write_text("<html>")
    for name, cause in (("chat.html", "give the zip"), ("absent.json", "No such file")):
        ran = await invoke("notebook", "import", tmp_path / name, "--owner", 1, "--home", tmp_path)
        assert (ran.status, cause in ran.err) == (2, True), ran


@pytest.fixture
def db(tmp_path):
    store = Database(tmp_path / "notebook.db")
    with store.writing() as db:
        yield db
    store.close()


def test_the_first_owner_is_found_by_each_of_the_persons_clients(db):
    recipients(db, ["u-1"], None, {"a": "sk-a", "b": "sk-b"})
    clients = [owner_key(key, user) for key in ("sk-a", "sk-b") for user in ("", "u-1")]
    assert {find_owner(db, each) for each in clients} == {1}


def test_one_person_never_gets_anothers_chats(db):
    ensure_owner(db, owner_key("sk", "u-1"), "u-1", 0)
    for people in (["u-2"], ["u-1", "u-2", "u-3"]):
        found = recipients(db, people, None, {"key": "sk"})
        assert [each.key for each in found.values()] == [owner_key("sk", p) for p in people]
    assert db.scalars(select(owners.c.user)).all() == ["u-1", "u-2", "u-3"]
    with pytest.raises(Quotable, match="choose with --owner"):
        recipients(db, [""], None, KEYLESS)
    with pytest.raises(Quotable, match="several people"):
        recipients(db, ["u-1", "u-2"], 1, KEYLESS)


async def test_a_notebooks_own_export_says_what_it_brings_back(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk")
    home, export = ("--home", tmp_path), tmp_path / "notebook.json"
    for command in (("remember", "I am vegan"), ("export", export), ("forget", "vegan")):
        await invoke("notebook", *command, *home)
    assert "forgotten are back: 1" in (await invoke("notebook", "import", export, *home)).out


async def test_of_two_notebooks_the_later_figure_holds_whichever_joins_the_other(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk")
    homes = [tmp_path / number for number in ("214", "377")]
    for home in homes:
        await invoke("notebook", "remember", f"My locker is {home.name}", "--home", home)
        await invoke("notebook", "export", home / "export.yaml", "--home", home)
    for home, other in (homes, homes[::-1]):
        await invoke("notebook", "import", other / "export.yaml", "--home", home)
        known = json.loads((await invoke("notebook", "facts", "--json", "--home", home)).out)
        assert [each["text"] for each in known] == ["My locker is 377"]
