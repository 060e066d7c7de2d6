"""`senter-proxy run` in front of real clients."""

import json
import re
import shlex

import pytest

from tests.real_clients.clients import KEY, Aider, ClaudeCode, Codex, Llm
from tests.support.command import COMMAND
from tests.support.providers import Anthropic, Says

ANSWER = "Wrens sing at dawn."


async def assert_it_goes_through(proxy, client, provider):
    proxy.configure(upstream={"url": provider.url})
    run = shlex.join(map(str, (*COMMAND, "run", "--home", proxy.home.path, "--", client.program)))
    client.write("run", f'#!/bin/sh\nexec {run} "$@" 2>&1\n')
    client.program = client.home / "run"
    client.program.chmod(0o700)
    printed = await client.converse("Explain birdsong")
    assert ANSWER in printed and re.search(r"while it ran.*Spent \$", printed), printed


@pytest.mark.parametrize("kind", [Codex, Llm, Aider])
async def test_a_client_that_was_set_up_for_the_upstream(kind, proxy, provider, tmp_path):
    provider.reply = lambda _: ANSWER
    await assert_it_goes_through(proxy, kind(tmp_path, provider.url), provider)
    assert provider.asked[-1].headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("login", [None, "sk-of-the-login"])
async def test_codex_with_no_provider_of_its_own(login, proxy, provider, tmp_path):
    provider.reply, codex = lambda _: ANSWER, Codex(tmp_path, provider.url)
    codex.write(".codex/config.toml", "")
    if login:
        codex.write(".codex/auth.json", json.dumps({"OPENAI_API_KEY": login}))
    await assert_it_goes_through(proxy, codex, provider)
    assert provider.asked[-1].headers["Authorization"] == f"Bearer {login or KEY}"


async def test_claude_code(proxy, tmp_path):
    async with Anthropic().running() as provider:
        provider.script = lambda _: Says(ANSWER)
        await assert_it_goes_through(proxy, ClaudeCode(tmp_path, provider.url), provider)
