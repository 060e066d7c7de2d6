"""Previewing an edit, in a process of its own so that serving keeps its pace."""

import asyncio
import contextlib
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from aiohttp import BodyPartReader, web

from senter_proxy.failure import HttpError, Unavailable
from senter_proxy.models.child import Child
from senter_proxy.policy.loading import Settings
from senter_proxy.policy.schema import Policy
from senter_proxy.replay.readers import Request
from senter_proxy.server.admin.bodies import Model, from_json, invalid
from senter_proxy.server.admin.notebook_access import NotebookAccess
from senter_proxy.server.admin.policy.draft import Draft
from senter_proxy.server.admin.policy.recent import recent_requests
from senter_proxy.turn import Json

WORKER = "senter_proxy.server.admin.policy.preview_worker:PreviewWorker"
LONGEST_S = 600
MOST_BYTES = 64 * 2**20  # of a recording
_MODELS = ("encoder", "tagger", "multilingual", "reader")
_HOW = "Send the parts `edit`, as JSON, and `recording`, a file."


class Previews:
    def __init__(self, notebook: NotebookAccess) -> None:
        self._notebook, self._is_running = notebook, False

    @contextlib.contextmanager
    def room(self) -> Iterator[Path]:
        """For one preview, since each loads the models anew. The folder goes with it."""
        if self._is_running:
            raise HttpError(409, "preview_running", "Another preview is still running.")
        self._is_running = True
        try:
            with tempfile.TemporaryDirectory(
                prefix="senter-preview-", ignore_cleanup_errors=True
            ) as scratch:
                yield Path(scratch)
        finally:
            self._is_running = False

    async def run(self, now: Settings, draft: Draft, recording: Path | None, scratch: Path) -> Json:
        source = recording or await self._recent()
        if not source:
            raise invalid("The notebook holds no recent message. Preview on a recording instead.")
        tried, left_out = _safe_to_try(draft, now.policy)
        worker = Child("preview", WORKER, scratch, stall_s=LONGEST_S)
        try:
            await worker.settled()
            compared: Json = await worker.call("compare", now, replace(now, policy=tried), source)
        except Unavailable as error:
            raise HttpError(500, "preview_failed", f"{error}. See the proxy's log.") from None
        finally:
            await worker.close()
        if not compared["requests"]:
            raise invalid(" ".join(["That file holds no readable session.", *compared["problems"]]))
        return compared | {"not_previewed": left_out}

    async def _recent(self) -> list[Request] | None:
        return await self._notebook.if_present(lambda admin: admin.read(recent_requests))


def _safe_to_try(draft: Draft, running: Policy) -> tuple[Policy, list[str]]:
    """A preview needs no code, so it loads no model or plugin that only the draft names."""
    keys = [change.key for change in draft.guarded if change.key.startswith("plugins.")]
    intents = {key.split(".")[1] for key in keys}
    plugins = {intent: getattr(running.plugins, intent) for intent in intents}
    models = {name: getattr(running.senter, name) for name in _MODELS}
    kept = {
        "plugins": draft.policy.plugins.model_copy(update=plugins),
        "senter": draft.policy.senter.model_copy(update=models),
        "tokens": running.tokens,
    }
    unloaded = ("tokens.encoding", "senter.llm", *(f"senter.{name}" for name in _MODELS))
    keys += [change.key for change in draft.changes if change.key in unloaded]
    return draft.policy.model_copy(update=kept), keys


async def draft_beside_a_recording(
    request: web.Request, model: type[Model], scratch: Path
) -> tuple[Model, Path]:
    """A recording is uploaded and never named, so that no file on this machine can be read."""
    edit, recording = None, None
    try:
        async for part in await request.multipart():
            if isinstance(part, BodyPartReader) and part.name == "edit":
                edit = from_json(await part.read(), model)
            elif isinstance(part, BodyPartReader) and part.name == "recording" and not recording:
                recording = await _received(part, scratch)
            else:
                raise invalid(_HOW)
    except ValueError:
        raise invalid(_HOW) from None
    if edit is None or recording is None:
        raise invalid(_HOW)
    return edit, recording


async def _received(part: BodyPartReader, scratch: Path) -> Path:
    name = re.sub(r"[^\w.-]", "_", part.filename or "", flags=re.ASCII)[-100:].lstrip(".")
    (folder := scratch / "upload").mkdir()
    with (path := folder / (name or "recording")).open("wb") as file:
        while chunk := await part.read_chunk(2**16):
            if file.tell() + len(chunk) > MOST_BYTES:
                mend = "Use `senter-proxy replay --compare` for it."
                raise HttpError(413, "request_too_large", f"The recording is over 64 MB. {mend}")
            await asyncio.to_thread(file.write, chunk)
    return path
