"""The two APIs that programs take a base URL for, and the variables that name it."""

from dataclasses import dataclass

from yarl import URL

USUAL_PORT = 11500
ANY_KEY = "senter-proxy"  # for a client that wants a key where no upstream does


@dataclass(frozen=True)
class Api:
    format: str
    title: str
    provider: str  # where a client goes unless it is told otherwise
    path: str  # of its base URL at the proxy
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    section: str  # of the policy


OPENAI = Api(
    "chat",
    "OpenAI's API",
    "https://api.openai.com/v1",
    "/v1",
    ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    ("OPENAI_API_KEY",),
    "upstream",
)
ANTHROPIC = Api(
    "messages",
    "Anthropic's API",
    "https://api.anthropic.com",
    "",
    ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE", "ANTHROPIC_API_URL"),
    ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"),
    "upstream.messages",
)
APIS = (OPENAI, ANTHROPIC)


def is_same_server(one: str, other: str) -> bool:
    return _plain(one) == _plain(other)


def is_the_proxy(url: str, running: str | None = None) -> bool:
    usual = f"http://127.0.0.1:{USUAL_PORT}"
    return is_same_server(url, usual) or is_same_server(url, running or usual)


def _plain(base_url: str) -> object:
    try:
        url = URL(base_url.strip())
    except ValueError:
        return base_url
    host = "127.0.0.1" if url.host == "localhost" else url.host
    return url.scheme, host, url.port, url.path.rstrip("/").removesuffix("/v1")
