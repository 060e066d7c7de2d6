"""Finding model files, with a loopback server in the hub's place."""

import asyncio
import hashlib

import huggingface_hub.constants
import pytest
from aiohttp import web

from senter_proxy.failure import Unavailable
from senter_proxy.models.hub import gguf_file
from senter_proxy.models.onnx_encoder import OnnxEncoder
from senter_proxy.models.tokens import TokenCounter

FILES = ["README.md", "m-Q4_K_M.gguf", "m-Q8_0.gguf", "mmproj-Q8_0.gguf"]


@pytest.fixture
async def hub(aiohttp_server, monkeypatch, tmp_path):
    async def tree(_):
        return web.json_response([{"type": "file", "path": n, "size": 1, "oid": n} for n in FILES])

    async def file(request):
        name = request.match_info["name"]
        headers = {"ETag": hashlib.sha1(name.encode()).hexdigest(), "X-Repo-Commit": "a" * 40}
        return web.Response(body=name.encode(), headers=headers)

    app = web.Application()
    app.router.add_get("/api/models/some/model/tree/main", tree)
    app.router.add_get("/some/model/resolve/{revision}/{name}", file)
    server = await aiohttp_server(app)
    url = str(server.make_url("")).rstrip("/")
    template = url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", url)
    monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    return server


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("some/model", "m-Q4_K_M.gguf"),
        ("some/model:q8_0", "m-Q8_0.gguf"),
        ("some/model/m-Q8_0.gguf", "m-Q8_0.gguf"),
    ],
)
async def test_a_gguf_is_fetched_once_and_then_needs_no_network(hub, source, name):
    assert (await asyncio.to_thread(gguf_file, source)).read_text() == name
    await hub.close()
    assert (await asyncio.to_thread(gguf_file, source)).name == name


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        ("some/model:q2", "it has: m-Q4_K_M.gguf, m-Q8_0.gguf"),
        ("models/gone.gguf", "is not a file"),
        ("no/such", "cannot download"),
    ],
)
async def test_what_cannot_be_found_is_named(hub, source, complaint):
    with pytest.raises(Unavailable, match=complaint):
        await asyncio.to_thread(gguf_file, source)


def test_a_damaged_encoder_says_which_folder_to_delete(tmp_path):
    (tmp_path / "onnx").mkdir()
    for name in ("onnx/model_quantized.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("junk")
    with pytest.raises(Unavailable, match=f"{tmp_path} is damaged"):
        OnnxEncoder(str(tmp_path))


def test_without_a_vocabulary_token_counts_are_estimated_high():
    exact, estimated = TokenCounter("cl100k_base_offline"), TokenCounter("no_such")
    for counter in (exact, estimated):
        counter.wait(60)
    text = "The ferry leaves the harbour at dusk. " * 20
    assert exact.count(text) <= estimated.count(text) < 2 * exact.count(text)
    assert "no_such is unknown" in estimated.problem
