"""OpenAI's models behind Azure's paths. Paths and headers: openai-python, lib/azure.py."""

import re

from ..shared.answers import Event, Refusal
from .chat import OpenAIChat
from .responses import OpenAIResponses

_DEPLOYMENT = re.compile(r"/openai/deployments/([^/]+)/chat/completions")


class _Azure:
    """The wordings of these refusals are recalled."""

    base = "/openai/v1"

    def credentials(self, key):
        return {"api-key": key}

    def admit(self, path, query, headers):
        if path != f"/openai/v1{self.path}":
            raise Refusal("Resource not found", 404, code="404")
        bearer = headers.get("Authorization", "").removeprefix("Bearer ")
        return self._key(headers.get("api-key") or bearer)

    def _key(self, key):
        if not key:
            message = "Access denied due to invalid subscription key or wrong API endpoint."
            raise Refusal(message, 401, code="401")
        return key


class AzureChat(_Azure, OpenAIChat):
    """Serves both kinds of path. `deployment=None` has `.url` and clients use /openai/v1."""

    deployment = "chat"

    def __init__(self, **options):
        super().__init__(**options)
        if self.deployment:
            self.base = f"/openai/deployments/{self.deployment}"
            self.query = {"api-version": "2024-10-21"}

    def admit(self, path, query, headers):
        named = _DEPLOYMENT.fullmatch(path)
        if not named or not query.get("api-version"):
            return super().admit(path, query, headers)
        if named[1] != self.deployment:
            message = "The API deployment for this resource does not exist."
            raise Refusal(message, 404, code="DeploymentNotFound")
        return self._key(headers.get("api-key"))  # a bearer here must be an Entra token, not a key

    def routed(self, path, body):
        if _DEPLOYMENT.fullmatch(path) and isinstance(body, dict):
            return {"model": self.model} | body
        return body

    def reply(self, reading, says, charge, cut):
        answer = super().reply(reading, says, charge, cut)
        if answer.events:
            # Recalled: the content filter speaks first, in a chunk with no choices and no id.
            filtered = [{"prompt_index": 0, "content_filter_results": {}}]
            blank = {"id": "", "object": "", "created": 0, "model": "", "choices": []}
            answer.events.insert(0, Event(blank | {"prompt_filter_results": filtered}))
        return answer


class AzureResponses(_Azure, OpenAIResponses):
    """At /openai/v1/responses."""
