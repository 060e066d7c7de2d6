"""Asking an upstream which models it has, and what its list says of each."""

from dataclasses import dataclass, field, replace
from typing import Any

from senter_proxy.turn import Json
from senter_proxy.upstreams.target import Target
from senter_proxy.upstreams.translating import translated_headers
from senter_proxy.upstreams.transport import Asked
from senter_proxy.wire.coding import OTHER_SHAPE, Unreadable, parse_object
from senter_proxy.wire.formats import MESSAGES, OLLAMA

# As llama-server, vLLM, OpenRouter, Groq, Mistral and Anthropic name it.
_WINDOWS = (
    "meta.n_ctx",
    "max_model_len",
    "context_length",
    "context_window",
    "max_context_length",
    "max_input_tokens",
)
_ABOUT_A_BODY_OR_A_COPY = ("content-", "if-")


@dataclass(frozen=True)
class Model:
    """What the list does not say is None."""

    id: str
    entry: Json = field(default_factory=dict)
    abilities: list[str] | None = None  # llama-server gives them in a second list

    @property
    def window(self) -> int | None:
        given = map(self._said, _WINDOWS)
        return next((each for each in given if isinstance(each, int) and each > 0), None)

    @property
    def sees_images(self) -> bool | None:
        if self.abilities is not None:
            return "multimodal" in self.abilities
        return self._able("image_input", "architecture.input_modalities", "image")

    @property
    def thinks(self) -> bool | None:
        return self._able("thinking", "supported_parameters", "reasoning")

    @property
    def calls_tools(self) -> bool | None:
        return self._able("tools", "supported_parameters", "tools")

    def _able(self, anthropics: str, openrouters: str, word: str) -> bool | None:
        if isinstance(words := self._said(openrouters), list):
            return word in words
        stated = self._said(f"capabilities.{anthropics}.supported")
        return stated if isinstance(stated, bool) else None

    def _said(self, path: str) -> Any:
        value: Any = self.entry
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value


@dataclass(frozen=True)
class Catalogue:
    models: list[Model]
    envelope: Json = field(default_factory=dict)


def asking_for_models(asked: Asked, target: Target) -> Asked:
    """`asked` is the client's request, for its key and its query."""
    path = "/v1/models"
    if target.speaks is OLLAMA:
        path = "/api/tags"
    elif target.speaks is MESSAGES:
        path += "?limit=1000"  # its largest page
    elif not target.is_translated and "?" in asked.path:
        path += asked.path[asked.path.index("?") :]
    headers = translated_headers(asked, target) if target.is_translated else asked.headers.copy()
    for name in {each for each in headers if each.lower().startswith(_ABOUT_A_BODY_OR_A_COPY)}:
        headers.popall(name, None)
    headers["Accept-Encoding"] = "identity"
    return replace(asked, method="GET", path=path, headers=headers, body=None)


def catalogue_in(body: bytes, target: Target) -> Catalogue | None:
    entries, name = ("models", "name") if target.speaks is OLLAMA else ("data", "id")
    try:
        # Together AI gives a bare list.
        listing = parse_object(b'{"data":%b}' % body if body.lstrip()[:1] == b"[" else body)
        abilities = {e.get("name"): e.get("capabilities") for e in listing.get("models") or ()}
        models = [
            Model(each[name], each, abilities.get(each[name]))
            for each in listing[entries] or ()  # an Ollama with no models says null
            if isinstance(each, dict) and isinstance(each.get(name), str)
        ]
    except (Unreadable, *OTHER_SHAPE):
        return None
    return Catalogue(models, listing)
