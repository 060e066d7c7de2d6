"""Editing policies.yaml through the admin API."""

import asyncio
import json
import re
import tempfile

import aiohttp
import pytest

from senter_proxy.notebook.store.tables import moments
from senter_proxy.policy.documents import PolicyError
from senter_proxy.policy.loading import DEFAULTS
from senter_proxy.server.admin.policy.hiding import Hidden
from tests.support.proxy import dialogue, eventually

KEY, TOKEN = "client-key-0123456789", "admin+token/0123456789"
NO_GREETINGS = "escalation:\n  rules:\n    - {name: no-greetings, match: '^hello'}  # é\n"


@pytest.fixture
def edit(admin):
    async def with_lines(more="", old="", new=""):
        file = await admin("GET /policy")
        return {"text": file["text"].replace(old, new) + more, "version": file["version"]}

    return with_lines


def code_in(proxy):
    return re.search(r"Code: (\w+)", (proxy.home.path / "policy.code").read_text())[1]


async def test_an_edit_is_saved_as_typed_and_applies_to_the_next_request(proxy, admin, edit):
    before, added = proxy.home.policies.read_text(), f"\n# Mine,   as I like it\n{NO_GREETINGS}"
    edited = await edit(added)
    proxy.home.policies.chmod(0o640)
    assert "changed on disk" in await admin("PUT /policy", edited, status=409)
    saved = await admin("PUT /policy", edited | {"version": (await edit())["version"]})
    assert proxy.home.policies.read_text() == before + added and saved["text"] == edited["text"]
    assert proxy.home.policies.stat().st_mode & 0o777 == 0o640
    assert "escalation.rules: no-greetings" in [each["key"] for each in saved["changes"]]
    assert not any(each["needs_restart"] or each["guard"] for each in saved["changes"])
    assert (await proxy.chat().say("hello")).reason == "no-greetings"


async def test_a_file_from_windows_keeps_its_mark_and_line_ends(proxy, admin, edit):
    before = proxy.home.policies.read_text()
    proxy.home.policies.write_text(before, "utf-8-sig", newline="\r\n")
    await admin("PUT /policy", await edit(NO_GREETINGS, "\r\n", "\n"))
    expected = (before + NO_GREETINGS).replace("\n", "\r\n").encode("utf-8-sig")
    assert proxy.home.policies.read_bytes() == expected


@pytest.mark.parametrize(
    ("added", "line", "cause"),
    [
        ("handoff:\n  wen: never", 2, "did you mean `when`"),
        ("canary:\n\tshare: 1", 2, "a tab"),
        ("dispatch:\n  - name: x\n    model: y\n    to: nowhere", 4, "no upstream is named"),
        ("mode: 'off", 1, "end of stream"),
        ("# <hidden-9>", 1, "stands for no key"),
    ],
)
async def test_a_mistake_is_named_at_its_line_and_not_saved(proxy, admin, edit, added, line, cause):
    before, edited = proxy.home.policies.read_text(), await edit(added)
    problem = (await admin("POST /policy/check", edited))["problem"]
    assert problem["line"] == before.count("\n") + line and cause in problem["message"]
    assert cause in await admin("PUT /policy", edited, status=409)
    assert proxy.home.policies.read_text() == before


async def test_a_file_that_changed_or_is_read_only_or_an_edit_too_large_is_refused(
    proxy, admin, edit
):
    edited = await edit(NO_GREETINGS)
    await admin("PUT /mode", {"mode": "shadow"})
    before = proxy.home.policies.read_text()
    assert "changed on disk" in await admin("PUT /policy", edited, status=409)
    assert "256 KB" in await admin("PUT /policy", await edit("#" * 2**18), status=409)
    proxy.home.policies.chmod(0o400)
    try:
        assert "read-only" in await admin("PUT /policy", await edit("# more"), status=409)
    finally:
        proxy.home.policies.chmod(0o600)
    assert proxy.home.policies.read_text() == before


async def test_a_broken_file_can_be_mended_and_shows_no_key(proxy, admin, edit):
    good = proxy.home.policies.read_text()
    proxy.home.policies.write_text(f"{good}access: {{admin_token: {TOKEN}\n")
    edited = await edit()
    edited["text"] = edited["text"].rstrip() + "}\n"
    assert TOKEN not in edited["text"]
    await admin("PUT /policy", edited, status=409)
    await admin("PUT /policy", edited | {"code": code_in(proxy)})
    assert proxy.home.policies.read_text() == f"{good}access: {{admin_token: {TOKEN}}}\n"
    assert "policy" not in (await proxy.health())["problems"]


async def test_keys_stay_in_the_file_and_cannot_be_drawn_out(proxy, admin, edit):
    proxy.configure(access={"client_keys": [KEY], "admin_token": TOKEN})
    before, shown = proxy.home.policies.read_text(), json.dumps(await admin("GET /policy"))
    assert KEY not in shown and TOKEN not in shown
    for edited in (
        await edit("locale: {home: <hidden-1>}"),
        await edit("mode: *t", "<hidden-1>", "&t <hidden-1>"),
        await edit("gates: {model_tier: {lower_effort: *k}}", "client_keys:", "client_keys: &k"),
        await edit("prices: {<hidden-2>: 1}"),
        await edit(old="- <hidden-2>", new="- {x<hidden-2>: 1}"),
        await edit(old="- <hidden-2>", new="- {name: x<hidden-2>}"),
    ):
        problem = (await admin("POST /policy/check", edited))["problem"]
        assert "cannot move" in problem["message"]
    await admin("PUT /policy", await edit("# A comment\n"))
    assert proxy.home.policies.read_text() == f"{before}# A comment\n"
    revoking = await admin("POST /policy/check", await edit(old="  - <hidden-2>\n"))
    (change,) = revoking["changes"]
    assert change["key"] == "access.client_keys" and change["guard"] and KEY not in change["before"]


def test_a_secret_is_hidden_wherever_it_is_written_and_nothing_else_is():
    text = (
        "notebook:\n  database_url: postgresql://me:hünter2@db/senter\n"
        "plugins: {parcel: {api_key: 'parcel/key,0123'}}\n"
        "# old: 0123456789abcdef0123456789abcdef, sk-proj-Abc123Abc123Abc123Abc123\n"
        "# password: Tr0ub4dor&3\n"
    )
    hidden = Hidden.of("p.yaml", text, ())
    assert not re.search("nter2|parcel/|0123456789ab|Abc123|Tr0ub", hidden.text)
    assert "@db/senter" in hidden.text and hidden.restored(hidden.text) == text
    with pytest.raises(PolicyError, match=r"p\.yaml:5: .* would show"):
        hidden.restored(hidden.text.replace("# password:", "#"))
    shipped = (DEFAULTS / "policies.yaml").read_text()
    assert Hidden.of("p.yaml", shipped, ()).secrets == {}


@pytest.mark.parametrize(
    "added",
    [
        "upstreams: {other: {url: 'http://127.0.0.1:9/v1', api_key_env: PATH}}",
        "access: {allowed_hosts: [chat.example]}",
        "plugins: {music: workflow.json}",
        "plugins: {weather: true}",
        "media: {base_url: 'http://127.0.0.1:9'}",
    ],
)
async def test_what_reaches_keys_files_or_hosts_needs_the_code(proxy, admin, edit, added):
    before = proxy.home.policies.read_text()
    assert "policy.code" in await admin("PUT /policy", await edit(added), status=409)
    assert proxy.home.policies.read_text() == before


async def test_a_code_moves_the_upstream_once_and_for_that_edit_alone(proxy, admin, edit, local):
    moved = await edit(old=proxy.upstream_url, new=local.url)
    await admin("PUT /policy", moved, status=409)
    code, file = code_in(proxy), proxy.home.path / "policy.code"
    assert local.url in file.read_text() and file.stat().st_mode & 0o077 == 0
    other = await edit(old=proxy.upstream_url, new=f"{local.url}/other")
    assert "not the code" in await admin("PUT /policy", other | {"code": code}, status=409)
    await admin("PUT /policy", moved | {"code": f" {code}\n"})
    assert (await proxy.chat().say("Name a bird")).text == local.script and not file.exists()
    proxy.configure()
    again = await edit(old=proxy.upstream_url, new=local.url)
    assert "not the code" in await admin("PUT /policy", again | {"code": code}, status=409)


async def test_a_flag_hides_no_change_of_address(proxy, admin, edit, local, monkeypatch):
    monkeypatch.setitem(proxy.server._live.sources.flags, "--upstream", proxy.upstream_url)
    moved = await edit(old=proxy.upstream_url, new=local.url)
    (change,) = (await admin("POST /policy/check", moved))["changes"]
    assert (change["key"], change["overridden_by"]) == ("upstream.url", "--upstream")
    assert "policy.code" in await admin("PUT /policy", moved, status=409)


async def test_it_names_what_needs_a_restart_and_asks_before_what_cannot_be_undone(
    proxy, admin, edit
):
    proxy.configure(mode="shadow", notebook={"learn": True})
    moved = await edit(old="learn: true", new="chroma_url: 'http://127.0.0.1:9'")
    moved["text"] = re.sub(r"  chroma_url: http.*\n", "", moved["text"])  # a test server's
    (change,) = (await admin("POST /policy/check", moved))["changes"]
    assert (change["key"], change["needs_restart"]) == ("notebook.chroma_url", True)
    erasing = await edit("logs: {retention_days: 30}")
    assert "erased" in await admin("PUT /policy", erasing, status=409)
    acting = await edit(old="mode: shadow", new="mode: active")
    assert "stores conversations" in await admin("PUT /policy", acting, status=409)
    await admin("PUT /policy", acting | {"acknowledge": True})
    assert (await proxy.chat().say("hi")).route == "trivial"


def upload(edited, content, name="../talk.jsonl"):
    form = aiohttp.FormData({"edit": json.dumps(edited)}, quote_fields=False)
    form.add_field("recording", content, filename=name)
    return form


@pytest.mark.slow
async def test_a_preview_of_recent_traffic_changes_and_calls_nothing(
    proxy, upstream, admin, edit, local, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    await proxy.chat().say("hello friend")
    await proxy.chat().say("hello")
    before = (proxy.home.policies.read_text(), await proxy.stored(moments), len(upstream.received))
    calling = f"senter:\n  llm: {local.url}\n  direct: true\n  encoder: {tmp_path}/absent\n"
    edited = await edit(NO_GREETINGS, "senter:\n", calling)
    stopped = asyncio.create_task(admin("POST /policy/preview", edited))
    await eventually(lambda: list(tmp_path.glob("*/senter-replay-*")))
    stopped.cancel()
    await eventually(lambda: not list(tmp_path.iterdir()))
    running = asyncio.create_task(admin("POST /policy/preview", edited))
    await asyncio.wait([running], timeout=0.5)
    assert "still running" in await admin("POST /policy/preview", edited, status=409)
    assert (await proxy.explain("hello"))["route"] == "trivial" and not running.done()
    preview = await running
    turn = [each for each in preview["turns"] if each["said"] == "hello"][-1]
    assert (turn["before"][:7], turn["after"]) == ("trivial", "escalate (no-greetings)")
    assert preview["after"]["answered_here"] < preview["before"]["answered_here"]
    assert set(preview["not_previewed"]) == {"senter.llm", "senter.encoder"}
    after = (proxy.home.policies.read_text(), await proxy.stored(moments), len(upstream.received))
    assert (after, local.received, list(tmp_path.iterdir())) == (before, [], [])


@pytest.mark.slow
async def test_a_preview_reads_an_uploaded_recording(admin, edit):
    edited = await edit(NO_GREETINGS)
    talk = json.dumps({"messages": dialogue("hello", "Hi!", "Name a bird", "A wren.")}).encode()
    preview = await admin("POST /policy/preview", upload(edited, talk + b"\n[1]\n"))
    assert (preview["requests"], preview["changed"], len(preview["problems"])) == (2, 1, 1)
    assert preview["after"]["cost"] > preview["before"]["cost"]
    refused = await admin("POST /policy/preview", upload(edited, b"\x89PNG"), status=400)
    assert "no readable session" in refused and tempfile.gettempdir() not in refused
