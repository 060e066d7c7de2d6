"""Who is calling, and how a key is shown."""

import hashlib
import json
from collections.abc import Mapping

CREDENTIAL_HEADERS = ("authorization", "x-api-key", "api-key")


def credential_in(headers: Mapping[str, str]) -> str:
    return next(filter(None, map(headers.get, CREDENTIAL_HEADERS)), "")


def key_headers(key: str) -> dict[str, str]:
    """For a request that is the proxy's own. A key read from a file may end in a line break."""
    key = key.strip()
    return {"Authorization": f"Bearer {key}"} if key else {}


def caller_of(headers: Mapping[str, str]) -> str:
    """A hash of the key alone, whichever user it speaks for."""
    return owner_key(credential_in(headers))


def secret_in(credential: str) -> str:
    scheme, _, token = credential.partition(" ")
    return token.strip() if scheme.lower() == "bearer" else credential


def owner_key(credential: str, user: str = "") -> str:
    return hashlib.sha256(json.dumps([secret_in(credential), user]).encode()).hexdigest()
