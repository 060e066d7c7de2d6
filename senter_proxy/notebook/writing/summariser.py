"""What the local LLM writes into the notebook when it has nothing more urgent to do."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any

import structlog
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import Connection, Row, select, update

from senter_proxy.failure import Quotable, Unavailable, describe
from senter_proxy.language import gist
from senter_proxy.language.secrets import masked
from senter_proxy.language.text import excerpt, stems
from senter_proxy.models.local_llm.llm import LocalLLM
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.tables import moments, sessions
from senter_proxy.notebook.writing.exchange import Recorded
from senter_proxy.supervision import supervised
from senter_proxy.turn import Attachment

log = structlog.get_logger()

MOMENTS_PER_SUMMARY = 6
MOST_READ = 24  # moments
MOST_WAITING = 32  # chores; the oldest give way, since attachments are large
GROUNDED = 0.5  # share of a summary's words that must come from the conversation

_SUMMARISE = (
    "You keep notes on a conversation. Reply in JSON with: task (one line), summary (a few "
    "sentences that keep names, numbers and decisions), concepts (key words), and importance "
    "(low, normal or high: how much of this will matter later)."
)
_IMPORTANCE = {"low": 0.0, "normal": 0.4, "high": 0.8}


class _Notes(BaseModel):
    task: Annotated[str, Field(max_length=120)]
    summary: Annotated[str, Field(min_length=20, max_length=800)]
    concepts: Annotated[list[Annotated[str, Field(max_length=30)]], Field(max_length=6)]
    importance: Annotated[str, Field(json_schema_extra={"enum": list(_IMPORTANCE)})]


class Summariser:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._chores: OrderedDict[object, Callable[[], Awaitable[None]]] = OrderedDict()
        self._working: asyncio.Task[None] | None = None

    def consider(self, recorded: Recorded, llm: LocalLLM, summaries: bool) -> None:
        for moment_id, message in recorded.new_moments.items():
            if any(each.part and each.kind in llm.media for each in message.attachments):
                self._chores[moment_id] = partial(
                    self._describe, llm, moment_id, message.attachments
                )
        if summaries:
            session_id = recorded.session_id
            self._chores["session", session_id] = partial(self._summarise, llm, session_id)
        while len(self._chores) > MOST_WAITING:
            self._chores.popitem(last=False)
        if self._working is None or self._working.done():
            self._working = supervised("summariser", self._work)

    async def idle(self) -> None:
        if self._working:
            await asyncio.wait([self._working])

    async def close(self) -> None:
        if self._working:
            self._working.cancel()
        await self.idle()

    async def _work(self) -> None:
        while self._chores:
            try:
                await self._chores.popitem(last=False)[1]()
            except Quotable as error:
                log.debug("the local LLM's note was skipped", cause=describe(error))

    async def _describe(self, llm: LocalLLM, moment_id: int, parts: tuple[Attachment, ...]) -> None:
        descriptions = []
        for attachment in parts:
            description = str(attachment)
            if attachment.part and attachment.kind in llm.media:
                ask = {"type": "text", "text": f"Describe this {attachment.kind} in one sentence."}
                messages = [{"role": "user", "content": [ask, attachment.part]}]
                reply = await llm.write_when_idle({"messages": messages, "max_tokens": 100})
                description = f"{attachment.kind}: {excerpt(masked(reply.text), 400)}"
            descriptions.append(description)
        noted = update(moments).values(multimodal_summary="; ".join(descriptions))
        still_there = (moments.c.id == moment_id) & (moments.c.multimodal_summary != "")
        await self._database.write(lambda db: db.execute(noted.where(still_there)))

    async def _summarise(self, llm: LocalLLM, session_id: int) -> None:
        earlier, new = await self._database.read(_unsummarised, session_id)
        if len(new) < MOMENTS_PER_SUMMARY:
            return
        lines = [f"{moment.role}: {excerpt(moment.text, 400)}" for moment in new]
        source = "\n".join([f"Notes so far: {earlier}"] * bool(earlier) + lines)
        schema = {"name": "notes", "schema": _Notes.model_json_schema()}
        reply = await llm.write_when_idle(
            {
                "messages": [
                    {"role": "system", "content": _SUMMARISE},
                    {"role": "user", "content": source},
                ],
                "response_format": {"type": "json_schema", "json_schema": schema},
                "temperature": 0,
                "max_tokens": 400,
            }
        )
        try:
            notes = _Notes.model_validate_json(reply.text)
        except ValidationError:
            raise Unavailable("the local LLM's notes were malformed") from None
        if not _is_grounded(notes.summary, source):
            raise Unavailable("the local LLM's summary strayed from the conversation")
        await self._database.write(_save_notes, session_id, (earlier, new), notes, source)


def _is_grounded(text: str, source: str) -> bool:
    """A summary goes upstream as a record, so it must not bring numbers or topics of its own."""
    words, known = stems(text), stems(source)
    invented_number = any(word.isdigit() for word in words - known)
    return bool(words) and not invented_number and len(words & known) >= GROUNDED * len(words)


def _unsummarised(db: Connection, session_id: int) -> tuple[str, list[Row[Any]]]:
    session = db.execute(select(sessions).where(sessions.c.id == session_id)).one()
    query = select(moments.c.id, moments.c.role, moments.c.text, moments.c.importance).where(
        moments.c.session_id == session_id,
        moments.c.id > (session.summarised_to or 0),
        moments.c.origin.not_in((Origin.LOCAL, Origin.TOOL)),
    )
    earlier = session.summary if session.summarised_to else ""
    return earlier, list(db.execute(query.order_by(moments.c.id).limit(MOST_READ)))


def _save_notes(
    db: Connection, session_id: int, read: tuple[str, list[Row[Any]]], notes: _Notes, source: str
) -> None:
    earlier, new = read
    earlier_now, new_now = _unsummarised(db, session_id)
    if (earlier_now, new_now[: len(new)]) != (earlier, new):
        return  # something was forgotten meanwhile
    values = {"summary": notes.summary, "summarised_to": new[-1].id}
    if _is_grounded(notes.task, source):
        values["task"] = notes.task
    db.execute(update(sessions).where(sessions.c.id == session_id).values(values))
    for moment in new:
        named = [each.lower() for each in notes.concepts if stems(each) & stems(moment.text)]
        if named:
            concepts = list(dict.fromkeys(named + gist.concepts(moment.text)))[: gist.MOST_CONCEPTS]
            importance = max(moment.importance, _IMPORTANCE.get(notes.importance, 0.0))
            changed = update(moments).values(concepts=concepts, importance=importance)
            db.execute(changed.where(moments.c.id == moment.id))
