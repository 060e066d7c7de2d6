"""Data sets and chat exports, and the ways in which people pack them."""

import gzip
import json
import zipfile

import pytest

from senter_proxy.replay.readers import read_sessions
from senter_proxy.replay.readers.downloads import read_download
from tests.support.logs import billed_session, read_lines
from tests.support.proxy import dialogue, user

CHAT = dialogue("hi", "Hello.", "Name a bird", "Wren.")
ROW = json.dumps({"messages": CHAT}).encode() + b"\n"
START = 1_767_258_000


def sharegpt(*turns, **fields):
    return {"conversations": [{"from": who, "value": text} for who, text in turns]} | fields


def chatgpt(*messages):
    nodes = {str(n): {"parent": str(n - 1), "message": each} for n, each in enumerate(messages)}
    return {"title": "Birds", "current_node": str(len(messages) - 1), "mapping": nodes}


def by(role, *parts, **content):
    return {"author": {"role": role}, "content": content or {"parts": list(parts)}}


CHATGPT = chatgpt(*(by(each["role"], each["content"]) for each in CHAT))


def claude():
    messages = [
        {
            "uuid": str(n),
            "parent_message_uuid": str(n - 1),
            "sender": each["role"].replace("user", "human"),
            "created_at": f"2026-01-01T09:0{n}:00.000000Z",
            "text": "",
            "content": [{"type": "thinking"}, {"type": "text", "text": each["content"]}],
        }
        for n, each in enumerate(CHAT)
    ]
    messages.insert(2, messages[2] | {"uuid": "edited-away", "content": [], "text": "A fish?"})
    return {"name": "Birds", "chat_messages": messages}


def open_webui():
    messages = {
        str(n): each | {"parentId": str(n - 1), "timestamp": START + 60 * n}
        for n, each in enumerate(CHAT)
    }
    messages["1"]["content"] = '<details type="reasoning">\nHm.\n</details>\nHello.'
    messages["edited-away"] = user("A fish?") | {"parentId": "1"}
    return {"chat": {"title": "Birds", "history": {"currentId": "3", "messages": messages}}}


@pytest.mark.parametrize("export", [claude, open_webui])
def test_an_export_is_read_as_it_was_on_screen_with_its_clock(tmp_path, export):
    reading = read_lines(tmp_path, [[export(), export()]], "export.json")
    turns = [(CHAT[:1], CHAT[1], START), (CHAT[:3], CHAT[3], START + 120)]
    assert [(r.body["messages"], r.reply, r.time) for r in reading.requests[::2]] == turns
    assert (len({r.owner for r in reading.requests}), reading.problems) == (1, [])


@pytest.mark.parametrize(
    "instructions",
    [
        by("user", content_type="user_editable_context", user_profile="A", user_instructions="B"),
        by("system", "") | {"metadata": {"user_context_message_data": {"a": "A", "b": "B"}}},
    ],
)
def test_chatgpts_custom_instructions_are_the_system_prompt(tmp_path, instructions):
    (request,) = read_lines(tmp_path, [chatgpt(instructions, by("user", "hi"))]).requests
    assert request.body["messages"] == [{"role": "system", "content": "A\n\nB"}, user("hi")]


def test_an_exports_unreadable_message_is_named_and_the_others_are_read(tmp_path):
    picture = by("user", {"content_type": "image_asset_pointer"})
    export = chatgpt(picture, by("assistant", "A wren."), by("user", {"content_type": "smell"}))
    reading = read_lines(tmp_path, [export])
    assert [each.body["messages"] for each in reading.requests] == [[user("[image]")]]
    assert reading.problems[0].endswith("log.jsonl:1:message 3: a part of the unknown kind 'smell'")


@pytest.mark.parametrize("given", ["unpacked", "export.zip"])
def test_chatgpts_shards_have_one_owner(tmp_path, given):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        for name in ("conversations-000.json", "conversations-001.json"):
            archive.writestr(name, json.dumps([CHATGPT]))
        for name in ("user.json", "chat.html", "__MACOSX/._conversations-000.json"):
            archive.writestr(name, "{}")
        archive.extractall(tmp_path / "unpacked")
    reading = read_sessions(tmp_path / given)
    owners, sessions = zip(*((r.owner, r.session) for r in reading.requests), strict=True)
    assert (len(set(owners)), len(set(sessions)), reading.problems) == (1, 2, [])


def test_chatgpts_export_is_found_inside_the_privacy_portals_zip(tmp_path):
    empty = {"mapping": {"root": {"message": None}}, "current_node": None}
    cited = chatgpt(by("user", "hi"), by("assistant", "Hi. \ue200cite\ue202turn0search1\ue201"))
    with zipfile.ZipFile(tmp_path / "inner.zip", "w", zipfile.ZIP_DEFLATED) as inner:
        inner.writestr("conversations.json", json.dumps([empty, cited]))
    with zipfile.ZipFile(tmp_path / "outer.zip", "w", zipfile.ZIP_DEFLATED) as outer:
        outer.write(tmp_path / "inner.zip", "User Online Activity/Conversations_1-chatgpt-0001.zip")
        outer.writestr("User Online Activity/Files_1-files-0001.zip", "not opened")
    download = read_download(tmp_path / "outer.zip")
    assert [each.messages for each in download.conversations] == [dialogue("hi", "Hi.")]
    assert download.damage == []


@pytest.mark.parametrize("tools", ["[]", ""])
def test_sharegpt_with_no_tools_as_a_string_has_none(tmp_path, tools):
    (request,) = read_lines(tmp_path, [sharegpt(("human", "hi"), tools=tools)]).requests
    assert request.body == {"model": "default", "messages": [user("hi")]}


def test_sharegpts_calls_and_observations_are_a_tool_loop(tmp_path):
    tool = {"name": "tide", "parameters": {}}
    call = ("function_call", '{"name": "tide", "arguments": {"at": "Hull"}}')
    turns = [("human", "Tide?"), call, ("observation", "High"), ("gpt", "It is high.")]
    row = sharegpt(*turns, tools=json.dumps([tool]), system="Be brief.")
    first, second = read_lines(tmp_path, [row]).requests
    (made,) = first.reply["tool_calls"]
    assert made["function"] == {"name": "tide", "arguments": '{"at": "Hull"}'}
    assert second.body["tools"] == [{"type": "function", "function": tool}]
    system, *_, result = second.body["messages"]
    assert system == {"role": "system", "content": "Be brief."}
    assert result == {"role": "tool", "tool_call_id": made["id"], "content": "High"}


@pytest.mark.parametrize("part", ["hi", {"text": "hi"}, {"type": "text"}, {"type": "smell"}])
def test_a_content_part_of_an_unknown_shape_is_named_as_skipped(tmp_path, part):
    reading = read_lines(tmp_path, [{"messages": CHAT}, {"messages": [*CHAT, user([part])]}])
    (problem,) = reading.problems
    assert "log.jsonl:2: message 5 has a" in problem
    assert len(reading.requests) == 2


def test_a_row_with_usage_is_an_agents_session_with_its_clock(tmp_path):
    requests = read_lines(tmp_path, [billed_session(pauses=[2])]).requests
    assert [r.time - requests[0].time for r in requests[:4]] == [0, 2, 602, 604]
    assert [r.billed.cached for r in requests[:4]] == [0, 9000, 0, 21000]
    assert {r.format for r in requests} == {"messages"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"times": [1]}, "`times` has 1 entries for 13 messages"),
        ({"times": ["noon"] * 13}, "a time must be"),
        ({"usage": [{"prompt": -1}] * 13}, "whole numbers of tokens"),
    ],
)
def test_a_row_with_a_bad_clock_or_bill_is_named(tmp_path, change, cause):
    reading = read_lines(tmp_path, [billed_session() | change])
    assert cause in reading.problems[0] and not reading.requests


@pytest.mark.parametrize(
    ("name", "content", "requests", "cause"),
    [
        ("a.jsonl", b"\xef\xbb\xbf" + ROW.replace(b"\n", b"\r\n") * 2, 4, None),
        ("a.JSONL.GZ", gzip.compress(ROW * 2), 4, None),
        ("a.jsonl", ROW + ROW[:30], 2, "a.jsonl:2: not JSON: the last line is cut off"),
        ("a.json", json.dumps(CHATGPT, indent=1)[:-9].encode(), 0, "not JSON"),
        ("a.jsonl.gz", gzip.compress(ROW)[:-9], 0, "damaged, cut off"),
        ("a.jsonl.zst", ROW, 0, "damaged, cut off"),
        ("a.zip", b"PK", 0, "damaged, cut off"),
        ("a.tar.gz", gzip.compress(ROW), 0, "unpack it"),
    ],
    ids=range(8),
)
def test_a_file_is_read_as_it_was_saved_or_gets_one_message(
    tmp_path, name, content, requests, cause
):
    (tmp_path / name).write_bytes(content)
    reading = read_sessions(tmp_path / name)
    assert len(reading.requests) == requests
    assert [cause in each for each in reading.problems] == [True] * bool(cause)
