"""The URL at the upstream for a client's path. Either of them may be in Azure's style.

Azure has two: /openai/v1, which is OpenAI's API under another base, and an older one that needs a
dated `api-version` and names most models in the path, as deployments.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Self
from urllib.parse import quote, unquote

from multidict import CIMultiDict
from yarl import URL

from senter_proxy.policy.wiring.upstream import MAIN
from senter_proxy.turn import Json
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.coding import Unreadable, decompress, parse_request
from senter_proxy.wire.formats import AZURE_PREFIX, DEPLOYMENTS

MOST_INFLATED = 128 * 2**20
_VERSION, _AZURE_V1 = "api-version=", "/openai/v1"
_AZURE_PATH = re.compile(r"/openai(?:/v1|/deployments/([^/]+))?(/.*)")
_AZURE_HOST = re.compile(r"\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$")
_TURNS = ("/chat/completions", "/responses", "/messages")
_USUAL_PATHS = frozenset(f"/v1{each}" for each in _TURNS)
_BY_DEPLOYMENT = ("/chat/completions", "/completions", "/embeddings", "/audio/", "/images/")


def upstream_url(base: str, path: str) -> URL:
    """/v1 stands for the base URL. Other paths, such as Ollama's /api/tags, lie beside it."""
    base, _, version = base.partition("?")
    if path[:3] == "/v1" and path[3:4] in ("", "/", "?"):
        url = base + path[3:]
    elif path.startswith(AZURE_PREFIX) and AZURE_PREFIX in f"{URL(base).raw_path}/":
        url = f"{base}/".rpartition(AZURE_PREFIX)[0] + path
    else:
        url = base.removesuffix("/v1") + path
    if version and _VERSION not in path:
        url += ("&" if "?" in path else "?") + version
    return URL(url, encoded=True)


def takes_the_clients_paths(target: Target) -> bool:
    """It is what the client was pointed at before, and may be a gateway that serves both styles."""
    return target.name == MAIN and not target.settings.format


def is_azure(target: Target) -> bool:
    """Others have /openai in their URLs too, such as Groq and Gemini."""
    return _is_azure(target.url)


def _is_azure(address: str) -> bool:
    url = URL(address)
    return bool(_AZURE_HOST.search(url.host or "") or url.query) or DEPLOYMENTS in url.raw_path


@dataclass(frozen=True)
class _Wanted:
    """A client's path, in no style."""

    operation: str  # such as /chat/completions
    is_azures: bool
    deployment: str
    version: str  # the whole parameter, if it is dated
    parameters: tuple[str, ...]  # the others

    @classmethod
    def of(cls, path_and_query: str) -> Self | None:
        """None for a path beside the API."""
        path, _, query = path_and_query.partition("?")
        azure = _AZURE_PATH.fullmatch(path)
        if not azure and not path.startswith(("/v1/", *_TURNS, *_BY_DEPLOYMENT)):
            return None
        given = tuple(filter(None, query.split("&")))
        return cls(
            azure[2] if azure else path.removeprefix("/v1"),
            bool(azure),
            unquote(azure[1] or "") if azure else "",
            next((each for each in given if re.match(rf"{_VERSION}\d", each)), ""),
            tuple(each for each in given if not each.startswith(_VERSION)),
        )

    def under(self, base: str, version: str) -> URL:
        query = "&".join(filter(None, (*self.parameters, version)))
        return URL(base + self.operation + (query and f"?{query}"), encoded=True)


def addressed(asked: Asked, target: Target) -> tuple[URL, Asked]:
    """With the model's name where that upstream looks for it."""
    is_direct = takes_the_clients_paths(target)
    if is_direct and asked.path in _USUAL_PATHS and (url := _plain_url(target.url, asked.path)):
        return url, asked
    wanted = _Wanted.of(asked.path)
    resource = _resource(target, wanted) if wanted else None
    if wanted is None or (is_direct and (wanted.is_azures or not resource)):
        return upstream_url(target.url, asked.path), asked
    base, _, version = target.url.partition("?")
    is_turn, own = wanted.operation.startswith(_TURNS), unquote(base.partition(DEPLOYMENTS)[2])
    theirs = wanted.deployment.removesuffix(f"@{target.name}")
    # An upstream's own deployment or model is for chat. Embeddings from it would be useless.
    name = (own or (target.model if target.renames else theirs)) if is_turn else theirs or own
    if not resource:
        if theirs:
            asked = _with_model(asked, name, overrules=base.endswith(_AZURE_V1))
        return wanted.under(base, version), asked
    version = (wanted.version or version) if is_direct else (version or wanted.version)
    is_deployed = wanted.operation.startswith(_BY_DEPLOYMENT) and bool(own or version)
    if is_deployed and (name := name or _model_in(asked)):
        segment = quote(name, safe="", errors="replace")
        return wanted.under(f"{resource}{DEPLOYMENTS}{segment}", version), asked
    asked = _with_model(asked, name, overrules=True) if name and (is_turn or theirs) else asked
    return wanted.under(resource + ("/openai" if version else _AZURE_V1), version), asked


@lru_cache(maxsize=64)
def _plain_url(base: str, path: str) -> URL | None:
    """None where the upstream may be Azure's."""
    return None if _is_azure(base) else upstream_url(base, path)


def _resource(target: Target, wanted: _Wanted) -> str | None:
    """The address of an Azure resource, unless the URL is one that paths are simply added to."""
    base = target.url.partition("?")[0]
    if DEPLOYMENTS in base:
        return base.partition(DEPLOYMENTS)[0]
    is_bare = URL(base).raw_path == "/"
    is_like_the_client = is_bare and wanted.is_azures and not target.settings.format
    if is_like_the_client or ((is_bare or base.endswith("/openai")) and is_azure(target)):
        return base.removesuffix("/openai")
    return None


def _body_of(asked: Asked) -> Json | None:
    if not isinstance(asked.body, bytes):
        return None
    try:
        coding = asked.headers.get("Content-Encoding")
        return parse_request(decompress(asked.body, coding, MOST_INFLATED))
    except Unreadable:
        return None


def _model_in(asked: Asked) -> str:
    model = (_body_of(asked) or {}).get("model")
    return model if isinstance(model, str) else ""


def _with_model(asked: Asked, name: str, overrules: bool) -> Asked:
    body = _body_of(asked)
    if body is None or body.get("model") == name or (body.get("model") and not overrules):
        return asked
    return asked.with_json(body | {"model": name})


def wants_api_key(url: URL) -> bool:
    """In Azure's older style a bearer is an Entra token, which is a JWT, and never a key."""
    path = url.raw_path
    is_dated = AZURE_PREFIX in path and _AZURE_V1 not in path and "api-version" in url.query
    return DEPLOYMENTS in path or is_dated


def put_key_for_azure(url: URL, headers: CIMultiDict[str], is_ours: bool) -> None:
    """`is_ours`: the key is the policy's, in place of the caller's."""
    bearer = headers.get("Authorization", "").removeprefix("Bearer ")
    is_wanted = wants_api_key(url) or (is_ours and "api-key" in headers)
    if is_wanted and bearer and not bearer.startswith("eyJ"):
        headers.setdefault("api-key", bearer)
        if is_ours:
            del headers["Authorization"]
