"""Running a workflow that the user exported from ComfyUI, with the prompt put in as data."""

import asyncio
import contextlib
import json
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import quote

import aiohttp

from senter_proxy.answers.plugins.service import (
    Refused,
    fetch,
    fetch_json,
    percent,
    poll,
    stopped_if_abandoned,
)
from senter_proxy.plugin import Unavailable, Work
from senter_proxy.turn import Json

PLACEHOLDER = "%prompt%"
FIRST_POLL_S, SLOWEST_POLL_S = 0.05, 1.0
# Best first. A video's workflow may also save stills, and ComfyUI lists videos under `images`.
_ENDINGS = {
    "image": (".png", ".jpg", ".jpeg", ".webp"),
    "video": (".mp4", ".webm", ".mov", ".mkv", ".webp", ".gif", ".png"),
    "music": (".mp3", ".flac", ".wav", ".opus", ".ogg"),
}


def read_workflow(path: Path) -> Json:
    try:
        nodes = json.loads(path.read_bytes())
    except OSError as error:
        raise Unavailable(f"{path}: {error.strerror}") from None
    except ValueError as error:
        raise Unavailable(f"{path} is not JSON: {error}") from None
    if not isinstance(nodes, dict) or not all(
        isinstance(node, dict) and "class_type" in node for node in nodes.values()
    ):
        raise Unavailable(f"{path} is not in the API format; in ComfyUI, use Export (API)")
    if PLACEHOLDER not in json.dumps(nodes):
        raise Unavailable(f"{path} has no {PLACEHOLDER}; type that where the prompt goes")
    return nodes


async def check(url: str, work: Work) -> None:
    await fetch_json(work.http, "GET", f"{url}/queue")


async def run(url: str, workflow: Path, prompt: str, kind: str, work: Work) -> bytes:
    client = secrets.token_hex(16)
    request = {"prompt": _filled(read_workflow(workflow), prompt), "client_id": client}
    watching = asyncio.create_task(_show_progress(url, client, work))
    try:
        try:
            job = (await fetch_json(work.http, "POST", f"{url}/prompt", json=request))["prompt_id"]
        except Refused as error:
            raise Unavailable(f"{error}; does {workflow.name} run in ComfyUI itself?") from None
        result = await _finished(url, job, work)
    finally:
        watching.cancel()
    if (result.get("status") or {}).get("status_str") == "error":
        raise Unavailable("the workflow failed; ComfyUI's log says why")
    return await fetch(work.http, "GET", f"{url}/view", params=_file_of(result, kind))


def _filled(value: Any, prompt: str, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _filled(item, prompt, name) for name, item in value.items()}
    if key in ("seed", "noise_seed") and isinstance(value, int):
        return secrets.randbelow(2**31)  # or ComfyUI skips a repeated request, and saves nothing
    return value.replace(PLACEHOLDER, prompt) if isinstance(value, str) else value


async def _finished(url: str, job: str, work: Work) -> Json:
    pause, address = FIRST_POLL_S, f"{url}/history/{quote(job, safe='')}"
    is_queued = True
    async with stopped_if_abandoned(lambda: _stop(url, job, work)):
        while job not in (history := await poll(work.http, address)):
            if not is_queued:
                raise Unavailable("the job is gone from ComfyUI's queue")
            await asyncio.sleep(pause := min(pause * 1.5, SLOWEST_POLL_S))
            queue = await poll(work.http, f"{url}/queue")
            entries = (*queue["queue_running"], *queue["queue_pending"])
            is_queued = any(entry[1] == job for entry in entries)
    result: Json = history[job]
    return result


async def _stop(url: str, job: str, work: Work) -> None:
    await fetch(work.http, "POST", f"{url}/queue", json={"delete": [job]})
    # Older versions ignore the id, and would interrupt someone else's job.
    queue = await fetch_json(work.http, "GET", f"{url}/queue")
    if any(entry[1] == job for entry in queue.get("queue_running", ())):
        await fetch(work.http, "POST", f"{url}/interrupt", json={"prompt_id": job})


async def _show_progress(url: str, client: str, work: Work) -> None:
    """The job does not depend on this socket, which a reverse proxy may refuse."""
    with contextlib.suppress(aiohttp.ClientError, ValueError, KeyError):
        async with work.http.ws_connect(f"{url}/ws", params={"clientId": client}) as socket:
            async for message in socket:
                event = message.json() if message.type is aiohttp.WSMsgType.TEXT else {}
                if event.get("type") == "progress":
                    work.progress(percent(event["data"]["value"], event["data"]["max"]))


def _file_of(result: Json, kind: str) -> dict[str, str]:
    listed = (each for node in result["outputs"].values() for each in node.values())
    files = [f for each in listed if isinstance(each, list) for f in each if isinstance(f, dict)]
    files.sort(key=lambda file: file.get("type") != "output")  # previews last
    for ending in _ENDINGS[kind]:
        for file in files:
            if file.get("filename", "").lower().endswith(ending):
                return {key: file.get(key, "") for key in ("filename", "subfolder", "type")}
    raise Unavailable(f"the workflow saved no {kind}; add a node that saves it")
