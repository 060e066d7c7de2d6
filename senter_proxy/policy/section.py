"""What the sections of a policy share."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from yarl import URL


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def upstream_url(text: str) -> str:
    """A base URL, which for Azure may end in its `api-version`."""
    base, _, query = text.strip().partition("?")
    if not re.fullmatch(r"api-version=[\w.-]+", query):
        return base_url(text)
    return f"{base_url(base)}?{query}"


def base_url(text: str) -> str:
    url = URL(text.strip())
    if url.scheme not in ("http", "https") or not url.host:
        raise ValueError("must be a base URL such as http://127.0.0.1:8080/v1")
    if url.user or url.query_string or url.fragment:
        raise ValueError("must hold no credentials, query or fragment; for a key, see api_key_env")
    if url.path.rstrip("/").endswith("/chat/completions"):
        raise ValueError("must be the base URL: leave out /chat/completions")
    return str(url).rstrip("/")


AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
OneOrMore = BeforeValidator(lambda given: [given] if isinstance(given, str) else given or ())
BaseUrl = Annotated[str, AfterValidator(base_url)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
