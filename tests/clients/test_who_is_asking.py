"""Which requests lead to one notebook, and which never do."""

import json

import pytest

from senter_proxy.policy.documents import PolicyError, parse_document
from senter_proxy.policy.loading import Settings, over_defaults
from senter_proxy.turn import Inbound
from senter_proxy.wire.asker import asker_of
from senter_proxy.wire.credentials import owner_key
from tests.support.clients import ACCOUNT, DESKTOP, ask, claude_code, open_webui
from tests.support.command import invoke, serving
from tests.support.proxy import dialogue, eventually, system, user
from tests.support.upstream import completion, refusal

KEY, TOKEN = "a-key-of-sixteen-or-more", "a-token-for-the-admin"
MONDAY, TUESDAY = "sk-ant-oat01-monday", "sk-ant-oat01-tuesday"
ULIDS = ("01KDT3Q8M5X7Z9B2C4E6G8H0JK", "01KDT4R9N6Y8A0C3D5F7H9J1KM")
REMEMBER, RECALL = [user("Remember that my locker is 2146")], [user("What is my locker?")]


def policy_of(text):
    return over_defaults(parse_document("mine.yaml", text))


def asker(settings, body, path="", headers=None, exposed=False):
    lowered = {name.lower(): value for name, value in (headers or {}).items()}
    kind = "messages" if path.endswith("messages") else "chat"
    return asker_of(Inbound(b"", lowered, 0, exposed, format=kind), body, settings)


def test_claude_codes_owner_is_its_key_and_device(settings):
    first, second, elsewhere, another_key = (
        asker(settings, *claude_code(*each))
        for each in ((KEY, []), (KEY, []), (KEY, [], DESKTOP), ("another", []))
    )
    assert first.owner_key == second.owner_key and first.conversation_id != second.conversation_id
    assert len({first.owner_key, elsewhere.owner_key, another_key.owner_key}) == 3


def test_a_subscriptions_owner_is_its_device_and_account(settings):
    def owner(token, **ids):
        return asker(settings, *claude_code(token, [], **ids)).owner_key

    assert owner(MONDAY) == owner(TUESDAY)
    others = (owner(MONDAY, account=ACCOUNT), owner(MONDAY, device=DESKTOP), owner(KEY))
    assert len({owner(MONDAY), *others}) == 4
    assert owner(MONDAY, device="", session="s") != owner(TUESDAY, device="", session="s")


@pytest.mark.parametrize(
    ("policy", "exposed"),
    [
        ("mode: active", True),
        (f"access: {{client_keys: [{MONDAY}, {TUESDAY}]}}", False),
        ("notebook: {database_url: 'postgresql://db.example/senter'}", False),
    ],
)
def test_where_others_may_call_no_claim_stands_in_for_a_token(settings, policy, exposed):
    shared = Settings(policy_of(policy), settings.rules)
    first, second = (asker(shared, *claude_code(each, []), exposed) for each in (MONDAY, TUESDAY))
    assert first.owner_key != second.owner_key


@pytest.mark.parametrize(
    "named", ["kim", '{"device_id": ', '{"device_id": {"a": 1}}', "[" * 4000, 7, {"id": "kim"}]
)
def test_any_other_user_has_the_owner_that_it_had(settings, named):
    found = asker(settings, {"metadata": {"user_id": named}}, "/messages", {"x-api-key": KEY})
    assert found.owner_key == owner_key(KEY, str(named))


def test_another_apps_people_on_one_device_are_not_taken_for_claude_code(settings):
    named = (json.dumps({"name": name, "device_id": "kiosk"}) for name in ("ann", "bob"))
    ann, bob = (asker(settings, {"metadata": {"user_id": each}}, "/messages") for each in named)
    assert ann.owner_key != bob.owner_key


@pytest.mark.parametrize("nobody", [None, ""])
def test_an_empty_user_does_not_hide_the_safety_identifier(settings, nobody):
    assert asker(settings, {"user": nobody, "safety_identifier": "ann"}).user == "ann"


def test_a_placeholder_that_an_app_left_unfilled_names_nobody(settings):
    headers = {"X-Senter-User": "{{LIBRECHAT_USER_ID}}", "X-OpenWebUI-Chat-Id": "{{CHAT_ID}}"}
    assert asker(settings, {"user": "ann"}, headers=headers).user == "ann"
    nobody = asker(settings, {}, headers=headers)
    assert not nobody.is_a_person and nobody.conversation_id is None


@pytest.mark.parametrize(
    ("fields", "is_home_assistant"),
    [
        ({"messages": [system("You are a voice assistant for Home Assistant.")]}, True),
        ({"tools": [{"type": "function", "function": {"name": "intent__HassTurnOn"}}]}, True),
        ({"messages": [system("You are a smart home assistant.")]}, False),
        ({"messages": [user("You are a voice assistant for Home Assistant.")]}, False),
        ({"messages": 7, "tools": [None]}, False),
    ],
)
def test_only_home_assistants_ids_are_taken_for_conversations(settings, fields, is_home_assistant):
    first, second = (asker(settings, {"user": each} | fields) for each in ULIDS)
    assert (first.owner_key == second.owner_key) == is_home_assistant
    assert (first.conversation_id == ULIDS[0]) == is_home_assistant
    # A household is neither one person, nor whoever else uses that key.
    assert first.is_a_person != is_home_assistant and first.owner_key != owner_key("")


async def test_a_rule_of_ones_own_names_a_field_inside_a_json_string(proxy, upstream):
    proxy.write_rules("clients: {user_fields: [user.who.id], conversation_fields: [user.chat]}")

    async def say(who, chat, messages):
        named = json.dumps({"who": {"id": who}, "chat": chat})
        return (await ask(proxy, [{"model": "m", "messages": messages, "user": named}]))[1]

    await say(1, "a", REMEMBER)
    assert "2146" not in await say(2, "b", RECALL) + upstream.last.text
    assert "2146" in await say(1, "c", RECALL)


async def test_a_budget_for_each_owner_outlasts_a_session_and_a_token(proxy):
    budget = {"name": "b", "limit": 1e-9, "per": "day", "each": "owner", "then": "refuse"}
    proxy.configure(budgets=[budget], upstream={"format": "chat"})

    async def status(token, device):
        async with proxy.post(*claude_code(token, [user("Why is the sky blue?")], device)) as reply:
            await reply.read()
            return reply.status

    assert await status(MONDAY, proxy.key) == 200
    assert await status(TUESDAY, proxy.key) == 429
    assert await status(TUESDAY, f"{proxy.key}-other") == 200


async def test_a_keys_name_is_listed_with_its_owners(proxy, monkeypatch):
    await ask(proxy, open_webui(key := f"{proxy.key}-long-enough", REMEMBER, proxy.key))
    monkeypatch.setenv("THE_KEY", key)
    keys = [KEY, {"name": "office", "key_env": "THE_KEY"}]
    proxy.configure(access={"client_keys": keys, "admin_token": TOKEN})
    headers = {"Authorization": f"Bearer {TOKEN}"}
    async with proxy.http.get(f"{proxy.url}/senter/api/owners", headers=headers) as reply:
        owners = (await reply.json())["owners"]
    assert [(each["user"], each["key_names"]) for each in owners if each["key_names"]] == [
        (proxy.key, ["office"])
    ]
    home = ("--home", proxy.home.path)
    assert f"{proxy.key}  (key: office)" in (await invoke("notebook", "owners", *home)).out
    (theirs,) = (f"{proxy.url}/senter/api/owners/{o['id']}" for o in owners if o["key_names"])
    name = f"Front desk {proxy.key}"  # tests share a notebook
    await proxy.http.put(theirs, json={"name": name}, headers=headers)
    listed = (await invoke("notebook", "owners", *home)).out
    assert f"{name}  (user: {proxy.key})  (key: office)" in listed
    for named in ("office", name, proxy.key):
        assert "2146" in (await invoke("notebook", "facts", "--owner", named, *home)).out
    assert "2146" in (await ask(proxy, open_webui(key, RECALL, proxy.key)))[1]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{name: office}", "needs either `key` or `key_env`"),
        ("{name: office, key: hunter2}", "16 or more"),
        ("{name: office, key_env: NO_SUCH_VARIABLE}", "not set"),
        (f"{{office: {KEY}}}", "unknown key"),
    ],
)
def test_a_mistaken_named_key_is_refused_without_quoting_it(entry, cause):
    with pytest.raises(PolicyError, match=rf"mine\.yaml:1: access.client_keys.*{cause}") as refusal:
        policy_of(f"access: {{client_keys: [{entry}]}}")
    assert "hunter2" not in str(refusal.value) and KEY not in str(refusal.value)


@pytest.mark.slow
async def test_an_exposed_proxy_says_where_memory_is_kept_per_conversation(own_proxy):
    personal = {"name": "laptop", "key": f"{KEY}-2", "personal": True}
    own_proxy.configure(access={"client_keys": [KEY, personal], "admin_token": TOKEN})
    async with own_proxy.running(host="0.0.0.0") as proxy:
        assert "per conversation for requests that name no user" in (await proxy.health())["memory"]
        chat = proxy.chat(key=KEY)
        assert "per conversation" in (await chat.say("Remember that my locker is 2146")).text
        assert "Forgotten" in (await chat.say("forget that")).text

        _, text = await ask(proxy, open_webui(personal["key"], REMEMBER))
        assert "I'll remember" in text and "per conversation" not in text
        assert "2146" in (await ask(proxy, open_webui(personal["key"], RECALL)))[1]


@pytest.mark.slow
async def test_start_up_says_that_memory_is_kept_per_conversation(own_proxy):
    own_proxy.configure(notebook={"scope": "conversation"})
    async with serving("--home", own_proxy.home.path) as process:
        await eventually(lambda: "memory is kept per conversation" in "".join(process.log), 30)


async def test_a_repair_that_one_person_needed_is_not_made_for_another(proxy, upstream):
    def wants_reasoning(received):
        is_there = "reasoning_content" in received.text
        return completion(received, "Yes.") if is_there else refusal("No reasoning_content.", 400)

    upstream.answers(wants_reasoning)
    talk = dialogue("hi", "Hello!", "Why is the sky blue?")
    for person in ("u-1", "u-1", "u-2"):
        await ask(proxy, open_webui(proxy.key, talk, person))
    repaired = ["reasoning_content" in each.text for each in upstream.received]
    assert repaired == [False, True, True, False, True]
