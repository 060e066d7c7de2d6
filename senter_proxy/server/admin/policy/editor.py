"""Routes that show, check, preview and save the user's policy file."""

import asyncio
import os
import re
import stat
from pathlib import Path

from aiohttp import web

from senter_proxy.failure import HttpError
from senter_proxy.policy.documents import PolicyError, read_text
from senter_proxy.policy.editing import replace_text
from senter_proxy.policy.loading import DEFAULTS
from senter_proxy.policy.reload import LiveSettings
from senter_proxy.server.admin.bodies import Fields, Words, from_body, reply
from senter_proxy.server.admin.notebook_access import NotebookAccess
from senter_proxy.server.admin.policy.approval import Approval
from senter_proxy.server.admin.policy.draft import Draft, PolicyFile, version_of
from senter_proxy.server.admin.policy.preview import Previews, draft_beside_a_recording
from senter_proxy.turn import Json


class _Edit(Fields):
    text: Words
    version: str  # of the file that was edited


class _Saving(_Edit):
    acknowledge: bool = False
    code: Words = ""


class PolicyEditor:
    def __init__(self, live: LiveSettings, notebook: NotebookAccess) -> None:
        self._live, self._path = live, live.sources.user_policy
        self._approval, self._previews = Approval(live.sources.home), Previews(notebook)

    async def show(self, _: web.Request) -> web.Response:
        return reply(await self._shown())

    async def check(self, request: web.Request) -> web.Response:
        try:
            draft = await self._draft(await from_body(request, _Edit))
        except PolicyError as error:
            return reply({"problem": _located(error, self._path), "changes": [], "warnings": []})
        return reply({"problem": None} | draft.as_dict())

    async def preview(self, request: web.Request) -> web.Response:
        with self._previews.room() as scratch:
            if request.content_type == "multipart/form-data":
                edit, recording = await draft_beside_a_recording(request, _Edit, scratch)
            else:
                edit, recording = await from_body(request, _Edit), None
            draft = await self._draft(edit)
            return reply(await self._previews.run(self._live.current(), draft, recording, scratch))

    async def save(self, request: web.Request) -> web.Response:
        asked = await from_body(request, _Saving)
        if _is_read_only(self._path):
            raise HttpError(409, "read_only", f"{self._path} is read-only.")
        draft = await self._draft(asked)
        if draft.warnings and not asked.acknowledge:
            message = f"{' '.join(draft.warnings)} Send `acknowledge: true` to go on."
            raise HttpError(409, "not_acknowledged", message)
        if draft.guarded:
            self._approval.require(draft.text, draft.guarded, asked.code)
        # Nothing is awaited from here to the writing, so two edits cannot cross.
        _check_version(version_of(self._path), asked)
        replace_text(self._path, draft.text)
        self._approval.spend()
        return reply(await self._shown() | draft.as_dict())

    async def _shown(self) -> Json:
        file = await self._read()
        return {
            "file": str(self._path),
            "text": file.hidden.text,
            "version": file.version,
            "is_read_only": _is_read_only(self._path),
            "code_file": str(self._approval.file),
            "defaults": read_text(DEFAULTS / "policies.yaml"),
        }

    async def _read(self) -> PolicyFile:
        running = self._live.current().policy
        return await asyncio.to_thread(PolicyFile.read, self._live.sources, running)

    async def _draft(self, edit: _Edit) -> Draft:
        file = await self._read()
        _check_version(file.version, edit)  # its stand-ins may now mean other keys
        return await asyncio.to_thread(file.edited, edit.text)


def _check_version(on_disk: str, edit: _Edit) -> None:
    if edit.version != on_disk:
        raise HttpError(409, "file_changed", "The file has changed on disk since it was opened.")


def _is_read_only(path: Path) -> bool:
    """Replacing the file would get round its permissions."""
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR)


def _located(error: PolicyError, path: Path) -> Json:
    found = re.fullmatch(rf"{re.escape(path.name)}(?::(\d+))?: (.*)", str(error), re.DOTALL)
    line, message = found.groups() if found else (None, str(error))
    return {"line": line and int(line), "message": message}
