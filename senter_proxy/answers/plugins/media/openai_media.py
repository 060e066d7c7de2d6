"""Images, videos and speech from OpenAI-style endpoints."""

import asyncio
import base64
from urllib.parse import quote

import aiohttp
from yarl import URL

from senter_proxy.answers.plugins.service import (
    Refused,
    bearer,
    fetch,
    fetch_json,
    percent,
    poll,
    stopped_if_abandoned,
)
from senter_proxy.plugin import Unavailable, Work
from senter_proxy.policy.plugins import OpenAISettings, PictureSettings, SpeechSettings

FIRST_POLL_S, SLOWEST_POLL_S = 0.1, 5.0
LONGEST_SPEECH = 4096  # characters that the endpoint takes


async def check(settings: OpenAISettings, work: Work) -> None:
    """Many small servers have no list of models, so only silence and a refused key count."""
    try:
        await fetch(
            work.http, "GET", f"{settings.url}/models", headers=bearer(settings.api_key_env)
        )
    except Refused as error:
        if error.status in (401, 403):
            raise Unavailable(f"{error}; check api_key_env") from None


async def image(settings: PictureSettings, prompt: str, work: Work) -> bytes:
    url, key = f"{settings.url}/images/generations", bearer(settings.api_key_env)
    reply = await fetch_json(work.http, "POST", url, json=_fields(settings, prompt), headers=key)
    made = (reply.get("data") or [{}])[0]
    if made.get("b64_json"):
        return base64.b64decode(made["b64_json"])
    if not made.get("url"):
        raise Unavailable("the service returned no image")
    address = URL(url).join(URL(made["url"], encoded=True))
    is_its_own = address.origin() == URL(url).origin()
    return await fetch(work.http, "GET", address, headers=key if is_its_own else {})


async def video(settings: PictureSettings, prompt: str, work: Work) -> bytes:
    url, key = f"{settings.url}/videos", bearer(settings.api_key_env)
    form = aiohttp.FormData(_fields(settings, prompt), default_to_multipart=True)
    job = await fetch_json(work.http, "POST", url, data=form, headers=key)
    url, pause = f"{url}/{quote(job['id'], safe='')}", FIRST_POLL_S
    async with stopped_if_abandoned(lambda: fetch(work.http, "DELETE", url, headers=key)):
        while job["status"] in ("queued", "in_progress"):
            work.progress(percent(job.get("progress") or 0, 100))
            await asyncio.sleep(pause := min(pause * 1.5, SLOWEST_POLL_S))
            job = await poll(work.http, url, headers=key)
    if job["status"] != "completed":
        raise Unavailable("the service could not make the video")
    return await fetch(work.http, "GET", f"{url}/content", headers=key)


async def speech(settings: SpeechSettings, model: str, text: str, work: Work) -> bytes:
    body = {"model": model, "voice": settings.voice, "input": text}
    url, key = f"{settings.url}/audio/speech", bearer(settings.api_key_env)
    return await fetch(work.http, "POST", url, json=body, headers=key)


def _fields(settings: PictureSettings, prompt: str) -> dict[str, str]:
    fields = {"prompt": prompt, "model": settings.model, "size": settings.size}
    return {name: value for name, value in fields.items() if value}
