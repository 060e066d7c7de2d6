"""Requests in the shapes that Claude Code, Open WebUI and Home Assistant give them."""

import json
import uuid

LAPTOP, DESKTOP = "a1" * 32, "b2" * 32  # Claude Code's ids of devices
ACCOUNT = "7c1f3a52-90de-4b6a-8c11-5e2d7f40a9b3"
CLAUDE_CODE = (
    "You are Claude Code, Anthropic's official CLI for Claude.\n"
    "You are an agent working with the user."
)


def claude_code(key, messages, device=LAPTOP, account="", session=None, **fields):
    """Body, path and headers. Without `session`, it is a new one."""
    session = session or str(uuid.uuid4())
    ids = {"device_id": device, "account_uuid": account, "session_id": session}
    user_id = json.dumps(ids | {"cc_entrypoint": "cli"}, separators=(",", ":"))
    body = {"model": "m", "max_tokens": 1000, "messages": messages}
    headers = {
        "Authorization": f"Bearer {key}",
        "anthropic-version": "2023-06-01",
        "X-Claude-Code-Session-Id": session,
    }
    return body | {"metadata": {"user_id": user_id}} | fields, "/v1/messages", headers


def open_webui(key, messages, person=None, chat=None):
    named = {"X-OpenWebUI-User-Id": person, "X-OpenWebUI-Chat-Id": chat}
    headers = {"Authorization": f"Bearer {key}"} | {name: v for name, v in named.items() if v}
    return {"model": "m", "messages": messages}, "/v1/chat/completions", headers


async def ask(proxy, request):
    """The reason that the proxy gave, and the reply's body."""
    async with proxy.post(*request) as reply:
        text = await reply.text()
    await proxy.services.notebook.caught_up(vectors=False)
    return reply.headers["X-Senter-Reason"], text
