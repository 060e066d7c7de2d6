"""The main job against llama.cpp and a real, very small model. .ci/run provides both."""

import importlib.util
import shutil

import openai
import pytest

from senter_proxy.notebook.store.tables import for_writer, sessions
from senter_proxy.pipeline.writer import calling
from senter_proxy.routing import labels
from tests.support import command
from tests.support.model_servers import GGUF, running_llama_server
from tests.support.proxy import Chat, eventually
from tests.support.writer import Desk, script_tagger

needs_server = pytest.mark.skipif(
    not (GGUF and shutil.which("llama-server")), reason="needs llama-server and SENTER_TEST_GGUF"
)
needs_extra = pytest.mark.skipif(
    not (GGUF and importlib.util.find_spec("llama_cpp")),
    reason="needs the extra [llama], which compiles for half an hour, and SENTER_TEST_GGUF",
)
BRIEF = {"max_tokens": 64, "temperature": 0}


@pytest.fixture(scope="module")
async def llama_server():
    async with running_llama_server() as (url, _):
        yield url


@needs_server
async def test_the_main_job_through_the_sdk_with_only_its_base_url_set(
    llama_server, own_proxy, monkeypatch
):
    async with command.serving("--home", own_proxy.home.path, "--upstream", llama_server) as served:
        await eventually(lambda: any("encoder is ready" in line for line in served.log))
        monkeypatch.setenv("OPENAI_BASE_URL", f"{served.url}/v1")
        async with openai.AsyncOpenAI(api_key="unused") as client:
            chat = Chat(client, **BRIEF)
            assert (await chat.say("hi")).route == "trivial"
            assert (await chat.say("what is 17.5% of 240")).text.endswith("= 42")
            for words in ("I'm making a music video for my band", "We shot it on three cameras"):
                assert (await chat.say(words, stream=True)).route == "escalate"
            said = await chat.say("hey what's the best DaVinci workflow for syncing audio")
        assert (said.reason, len(said.text.split()) > 3) == ("advice", True)
        assert not any(
            raw in said.text for raw in ("notebook_handoff", "hermes_response", "schema")
        )
    assert any('"reason": "advice"' in line for line in served.log)


@pytest.fixture(
    params=[pytest.param("endpoint", marks=needs_server), pytest.param("gguf", marks=needs_extra)]
)
def back_end(request):
    return GGUF if request.param == "gguf" else request.getfixturevalue("llama_server")


async def test_both_back_ends_label_answer_and_summarise(proxy, upstream, back_end, logs):
    proxy.configure(senter={"llm": back_end})
    await proxy.health()
    await proxy.services.settled()
    assert (
        await labels.intent_of("cheers", proxy.services.models.llm)
        in labels.INTENT_EXAMPLES.values()
    )

    for stream in (False, True):
        said = await proxy.chat(model="senter", **BRIEF).say(
            "What is the capital of France?", stream=stream
        )
        assert (said.route, "Paris" in said.text, upstream.received) == ("direct", True, [])

    chat = proxy.chat()
    for words in (
        "Explain how to plan the spring fair",
        "The fair is in the school yard",
        "Explain how the stalls get power",
    ):
        await chat.say(words)
    await proxy.stored(sessions)
    await proxy.services.notebook.upkeep.summariser.idle()
    (session,) = await proxy.stored(sessions)
    assert session.summarised_to or "strayed" in str(logs)


async def test_both_back_ends_take_a_batch_as_the_writer(
    proxy, upstream, back_end, logs, monkeypatch
):
    """So small a model writes nothing of use."""
    monkeypatch.setattr(calling, "MOST_OUTPUT", 60)
    script_tagger(monkeypatch)
    desk = Desk(proxy, upstream)
    desk.configure({"writer": "senter"}, senter={"llm": back_end, "summaries": False})
    await proxy.health()
    await proxy.services.settled()
    await desk.say(said := "Explain how to cook for my two children, who are vegan")
    await desk.rest()
    (batch,) = (each for each in logs if "writer" in each)
    waiting, kept = await proxy.stored(for_writer), await desk.facts()
    await desk.clear()
    assert (batch["outcome"], len(waiting)) in (("done", 0), ("unreadable", 1))
    assert (batch["charged"], desk.batches) == ({"senter": 0}, [])
    assert all(row.cited in said for row in kept if row.origin == "written")


@needs_extra
async def test_a_damaged_gguf_gives_one_message_and_the_proxy_runs_on(
    proxy, upstream, tmp_path, logs
):
    (tmp_path / "bad.gguf").write_bytes(b"GGUF" + bytes(100))
    proxy.configure(senter={"llm": str(tmp_path / "bad.gguf")})
    await proxy.health()
    await proxy.services.settled()
    assert "bad.gguf is damaged" in (await proxy.health())["problems"]["llm"]
    assert (await proxy.chat(model="senter").say("Name a bird")).text == upstream.DEFAULT
    assert sum("unavailable" in each["event"] for each in logs) == 1
