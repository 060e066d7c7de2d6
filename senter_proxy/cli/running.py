"""Talking to the proxy that is serving from a home folder."""

import json
from collections.abc import Mapping

import urllib3

from senter_proxy.failure import Quotable
from senter_proxy.policy.home import Home
from senter_proxy.turn import Json


def ask_proxy(
    home: Home, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
) -> Json | None:
    """None if no proxy is running."""
    url = home.running_proxy()
    if url is None:
        return None
    method = "GET" if body is None else "POST"
    try:
        reply = urllib3.request(
            method, url + path, body=body, headers=headers, timeout=30, retries=False
        )
    except urllib3.exceptions.HTTPError:
        raise Quotable(f"the proxy at {url} does not answer") from None
    answer: Json = json.loads(reply.data)
    if "error" in answer:
        raise Quotable(answer["error"]["message"])
    return answer
