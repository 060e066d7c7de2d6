"""`senter-proxy run` in front of real clients that have not been set up for the proxy."""

import shutil

import pytest
import yaml

from tests.real_clients.clients import KEY, Aider, ClaudeCode, Codex, Llm
from tests.support.command import COMMAND
from tests.support.proxy import BASE_POLICY

ANSWER = "Wrens sing at dawn."


@pytest.mark.parametrize("kind", [Codex, Llm, Aider, ClaudeCode])
async def test_a_client_is_pointed_at_a_proxy_and_keeps_its_provider(kind, provider, tmp_path):
    client = kind(tmp_path, provider.url)
    provider.script = lambda _: ANSWER
