"""The URL at the upstream for a client's path, and the header that Azure wants its key in."""

from multidict import CIMultiDict
from yarl import URL

from senter_proxy.wire.formats import AZURE_PREFIX, DEPLOYMENTS


def upstream_url(base: str, path: str) -> URL:
    """/v1 stands for the base URL. Other paths, such as Ollama's /api/tags, lie beside it."""
    base, _, version = base.partition("?")
    if path[:3] == "/v1" and path[3:4] in ("", "/", "?"):
        url = base + path[3:]
    elif path.startswith(AZURE_PREFIX) and AZURE_PREFIX in f"{URL(base).raw_path}/":
        url = f"{base}/".rpartition(AZURE_PREFIX)[0] + path
    else:
        url = base.removesuffix("/v1") + path
    if version and "api-version=" not in path:
        url += ("&" if "?" in path else "?") + version
    return URL(url, encoded=True)


def put_key_for_azure(url: URL, headers: CIMultiDict[str], is_ours: bool) -> None:
    """There a bearer is an Entra token, which is a JWT. A key goes in `api-key`.

    `is_ours`: the key is the policy's, in place of the caller's.
    """
    bearer = headers.get("Authorization", "").removeprefix("Bearer ")
    is_azure = DEPLOYMENTS in url.raw_path or (is_ours and "api-key" in headers)
    if is_azure and bearer and not bearer.startswith("eyJ"):
        headers.setdefault("api-key", bearer)
        if is_ours:
            del headers["Authorization"]
