"""A local LLM behind any OpenAI-compatible endpoint."""

import os
import secrets
from collections.abc import Mapping, Sequence

import aiohttp
import structlog

from senter_proxy.failure import Unavailable
from senter_proxy.models.local_llm.llm import Chunks, LocalLLM, collect
from senter_proxy.policy.schema import Senter
from senter_proxy.turn import Json
from senter_proxy.wire.coding import Unreadable, parse_object
from senter_proxy.wire.credentials import key_headers
from senter_proxy.wire.sse import EventReader

log = structlog.get_logger()

# Sent with every call, so that an endpoint which is really this proxy does not call itself again.
OWN_CALL = {"X-Senter-Route": "pass", "X-Senter-Caller": secrets.token_hex(8)}


def is_own_call(headers: Mapping[str, str]) -> bool:
    return headers.get("x-senter-caller") == OWN_CALL["X-Senter-Caller"]


class EndpointLLM(LocalLLM):
    calls_tools = True

    def __init__(self, senter: Senter) -> None:
        super().__init__()
        self.media = senter.endpoint.media
        self._url = f"{senter.llm}/chat/completions"
        self._model = senter.endpoint.model
        self._problem: str | None = None
        variable = senter.endpoint.api_key_env
        key = key_headers(os.environ[variable] if variable else "")
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(force_close=True),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers=OWN_CALL | key,
            timeout=aiohttp.ClientTimeout(sock_connect=5, sock_read=senter.llm_timeout_s),
        )

    @property
    def ready(self) -> bool:
        return True  # nothing to load; each call finds out for itself

    @property
    def problem(self) -> str | None:
        return self._problem

    async def settled(self) -> None:
        return

    async def close(self) -> None:
        await self._session.close()

    async def _generate(self, request: Json) -> Chunks:
        ours = {"model": self._model, "stream": True, "stream_options": {"include_usage": True}}
        try:
            async with self._session.post(
                self._url, json=request | ours, allow_redirects=False
            ) as response:
                if response.status != 200:
                    raise self._failed(f"answered {response.status}")
                self._problem = None
                if response.content_type != "text/event-stream":
                    yield parse_object(await response.read())
                    return
                events = EventReader()
                async for received in response.content.iter_any():
                    for data in events.feed(received):
                        if data == "[DONE]":
                            return
                        yield parse_object(data)
        except (aiohttp.ClientError, Unreadable) as error:
            raise self._failed(f"failed ({type(error).__name__})") from None

    async def _choose(self, messages: list[Json], labels: Sequence[str]) -> str:
        # A bare string from an enum is the fewest tokens that a schema can constrain.
        schema = {"name": "label", "schema": {"type": "string", "enum": list(labels)}}
        request = {
            "messages": messages,
            "temperature": 0,
            "max_tokens": 12,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        return (await collect(self._generate(request))).text.strip(' \n"')

    def _failed(self, how: str) -> Unavailable:
        problem = f"{self._url} {how}; check senter.llm and senter.endpoint"
        if self._problem is None:
            log.warning("the local LLM is unavailable; going on without it", cause=problem)
        self._problem = problem
        return Unavailable(problem)
