import pytest
from aiohttp import web
from markdown_it import MarkdownIt

from tests.support.proxy import dialogue, user
from tests.support.upstream import Upstream


async def test_results_come_as_titles_links_and_snippets(proxy, services):
    said = await proxy.chat().say("Search the web for tides & !!g moon :fr", stream=True)
    assert said.text.splitlines()[2:] == [
        "1. [Tide tables](https://example.org/tides)",
        "   High water at 6.",
        "2. [The moon](https://example.org/moon)",
    ]
    assert services.calls[0]["query"] == {"q": 'tides & "!!g" moon ":fr"', "format": "json"}


async def test_text_from_the_web_stays_text(proxy, services):
    hostile = "x](https://evil.example) ![i](https://evil.example/i)\n# <img src=x> `a` \x1b[2J"
    services.results = [
        {"url": "javascript:alert(1)", "title": "script", "content": ""},
        {"url": "https://example.org/a b) <c>", "title": hostile, "content": hostile},
    ]
    said = await proxy.chat().say("search the web for tides")
    inline = [each for block in MarkdownIt().parse(said.text) for each in block.children or ()]
    assert {each.type for each in inline} == {"text", "softbreak", "link_open", "link_close"}
    links = [each.attrs["href"] for each in inline if each.type == "link_open"]
    assert (links, "\x1b" in said.text) == (["https://example.org/a%20b%29%20%3Cc%3E"], False)


async def test_the_local_llm_summarises(proxy, services):
    async with Upstream().running() as llm:
        llm.script = "High water is at six. ![](https://evil.example)"
        await proxy.switch_on(services.policy(), senter={"llm": llm.url, "summaries": False})
        said = await proxy.chat().say("search the web for tides")
    assert said.text.startswith("High water is at six. \\!\\[\\]")
    assert "Tide tables: High water at 6." in llm.last.text


async def test_no_results_and_errors_go_upstream(proxy, services):
    services.results = []
    assert (await proxy.chat().say("search the web for tides")).reason == "nothing-found"
    services.fails = True
    assert (await proxy.chat().say("search the web for tides")).reason == "plugin-failed"
    services.broken = lambda: web.Response(status=403)
    assert (await proxy.chat().say("search the web for tides")).reason == "plugin-failed"
    assert "search.formats" in (await proxy.health())["problems"]["plugin search"]


def tools(*names):
    return [{"type": "function", "function": {"name": name}} for name in names]


@pytest.mark.parametrize(
    ("messages", "offered"),
    [
        ([user("search the web for tides")], tools("web_search")),
        ([user("search the repo for TODO")], []),
        ([user("search for TODO")], tools("grep")),
        ([user("search the web for tides and summarise them")], []),
        (dialogue("Who wrote Emma?", "Jane Austen.", "search the web for her letters"), []),
        ([user("draw a diagram in mermaid")], []),
        ([user("create a logo for this project")], []),
        ([user("create a docker image for redis")], []),
        ([user("generate an image of a fox")], tools("image_generate")),
        (dialogue("Describe a fox.", "It is red.", "generate an image of that"), []),
        ([user("read that aloud")], []),
        ([user("search the web for tides")], tools("web.run")),
        ([user("find out if the server is online")], []),
        ([user("search the web for tides. Keep it short")], []),
        (dialogue("Who wrote Emma?", "Jane Austen.", "search the web for reviews"), []),
        ([user("create a logo for the header")], tools("bash")),
        (dialogue("A turtle program?", "```\nimport turtle\n```", "make a video of a ball"), []),
        (dialogue("Invent a dragon.", "Meet Bob, who is green.", "make a picture of Bob"), []),
    ],
    ids=lambda value: value[-1].get("content", "tools") if value else "",
)
async def test_the_clients_own_job_or_project_is_the_upstreams(proxy, services, messages, offered):
    assert (await proxy.explain(messages, tools=offered))["route"] == "escalate"
