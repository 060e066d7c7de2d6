"""Finding local servers by their lists of models, and providers by the names of their keys."""

import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import urllib3

from senter_proxy.cli.run.apis import ANTHROPIC, OPENAI, Api, is_same_server, is_the_proxy
from senter_proxy.failure import Quotable
from senter_proxy.policy.section import upstream_url

USUAL_PORTS = (11434, 8080, 1234)  # of Ollama, llama-server and LM Studio
PATIENCE_S = 2
_BY_OWNER = {"library": "ollama", "llamacpp": "llama-server", "organization_owner": "lm-studio"}
# Ollama lists the models that it runs in its cloud among its own.
_NO_FALLBACK = re.compile(r"embed|rerank|minilm|\bbge\b|[:-]cloud$", re.I)
_OTHER_PROVIDERS = (
    ("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    ("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    ("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    ("mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    ("deepseek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    ("xai", "https://api.x.ai/v1", "XAI_API_KEY"),
)
# For a provider that is a fallback. Where it has one, a name that follows new versions.
_MODELS = {
    "openrouter": "openrouter/auto",
    "gemini": "gemini-flash-latest",
    "groq": "openai/gpt-oss-120b",
    "mistral": "mistral-small-latest",
    "deepseek": "deepseek-flash",
    "xai": "grok-4.3-latest",
    "anthropic": "claude-haiku-4-5",
}


@dataclass(frozen=True)
class Found:
    name: str
    url: str
    evidence: str
    model: str | None = None  # to chat with, as a fallback
    key_variable: str | None = None
    api: Api | None = None  # whose clients go there now, with their own key


def find_servers(urls: Sequence[str] | None) -> list[Found]:
    places = urls or [f"http://127.0.0.1:{port}" for port in USUAL_PORTS]
    bases = dict.fromkeys(f"{_checked(url, '--probe').removesuffix('/v1')}/v1" for url in places)
    with ThreadPoolExecutor() as threads:
        return list(filter(None, threads.map(_server_at, bases)))


def _server_at(url: str) -> Found | None:
    try:
        reply = urllib3.request("GET", f"{url}/models", timeout=PATIENCE_S, retries=False)
        entries = reply.json()["data"] or []  # an Ollama with no models says null
        models = [each["id"] for each in entries if not _NO_FALLBACK.search(each["id"])]
        kinds = [_BY_OWNER.get(each.get("owned_by")) for each in entries]
    except (urllib3.exceptions.HTTPError, ValueError, LookupError, TypeError):
        return None
    if "X-Senter-Route" in reply.headers:
        return None
    model = next(iter(models), None)
    evidence = f"with {model!a}" if model else "with no model to chat with"
    return Found(next(filter(None, kinds), "local"), url, evidence, model)


def find_providers(proxy: str | None) -> list[Found]:
    """The likeliest main upstream first."""
    overruling = ("SENTER_UPSTREAM", "INFERENCE_BASE_URL")
    found = [_provider_of(OPENAI, "openai", proxy, overruling)]
    found += [
        Found(name, url, f"by ${variable}", _MODELS[name], variable)
        for name, url, variable in _OTHER_PROVIDERS
        if os.environ.get(variable)
    ]
    return list(filter(None, [*found, _provider_of(ANTHROPIC, "anthropic", proxy)]))


def _provider_of(api: Api, name: str, proxy: str | None, first: Sequence[str] = ()) -> Found | None:
    """With a base URL beside it, a key is that server's, whatever its variable is called."""
    key = next(filter(os.environ.get, reversed(api.key_variables)), None)
    source = next(filter(os.environ.get, (*first, *api.url_variables)), None)
    if source is None:
        return Found(name, api.provider, f"by ${key}", _MODELS.get(name), key, api) if key else None
    url = _checked(os.environ[source], source)
    if is_the_proxy(url, proxy):
        return None
    name = name if is_same_server(url, api.provider) else f"{name}-compatible"
    return Found(name, url, f"by ${source}", _MODELS.get(name), key, api)


def _checked(url: str, source: str) -> str:
    try:
        return upstream_url(url)
    except ValueError as error:
        raise Quotable(f"{source} {error}") from None
