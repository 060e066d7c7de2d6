"""Digests, ids, and the sealed strings that a client must send back untouched."""

import base64
import functools
import hashlib
import hmac
import json

_SECRET = b"known to the provider alone"


def canonical(value):
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


@functools.lru_cache(maxsize=2**15)
def digest(text):
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()


def chained(before, text):
    return hashlib.blake2b((before + digest(text)).encode(), digest_size=12).hexdigest()


def seal(*facts):
    payload = json.dumps(facts).encode()
    return base64.b64encode(hmac.digest(_SECRET, payload, "sha256") + payload).decode()


@functools.lru_cache(maxsize=2**15)
def unseal(sealed):
    """The facts that were sealed, or None for a string that the provider did not make."""
    try:
        raw = base64.b64decode(sealed, validate=True)
    except (ValueError, TypeError):
        return None
    genuine = hmac.compare_digest(raw[:32], hmac.digest(_SECRET, raw[32:], "sha256"))
    return tuple(json.loads(raw[32:])) if genuine else None
