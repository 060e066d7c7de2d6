"""The routes of this package."""

from collections.abc import Iterator

from aiohttp import web

from senter_proxy.server.routes.models.model_list import ModelList
from senter_proxy.server.routes.models.ollama_api import SIGNS_OF_LIFE, OllamaApi
from senter_proxy.server.routes.passthrough import Passthrough


def model_routes(other: Passthrough) -> Iterator[web.RouteDef]:
    models, ollama = ModelList(other), OllamaApi(other)
    yield web.get("/v1/models", other.handler(models.whole), allow_head=False)
    yield web.get("/v1/models/{model:(?s:.*)}", other.handler(models.one), allow_head=False)
    yield web.get("/api/tags", other.handler(models.whole))
    yield web.post("/api/show", other.handler(ollama.show, dispatches=True))
    yield web.post("/api/generate", other.handler(ollama.generate, dispatches=True))
    yield from (web.get(path, other.handler(ollama.sign_of_life)) for path in SIGNS_OF_LIFE)
