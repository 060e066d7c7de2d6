"""A job as a streamed reply. A quick one is never streamed, so that it can still fail open."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from senter_proxy.answers.direct import Generation
from senter_proxy.answers.plugins.hosting.slot import Unanswered
from senter_proxy.models.local_llm.llm import Chunks
from senter_proxy.turn import Json, Reply

QUIET_S = 2.0
KEEP_ALIVE_S = 5.0
POLL_S = 0.2

Run = Callable[[Callable[[str], None]], Coroutine[Any, Any, str]]


async def streamed(intent: str, run: Run) -> Reply | Generation:
    """Raises what the job raises, until there is progress to show."""
    notes: list[str] = []

    def note(words: str) -> None:
        if words and words not in notes:
            notes.append(words)

    job = asyncio.create_task(run(note))
    try:
        await asyncio.wait([job], timeout=QUIET_S)
        while not (job.done() or notes):
            await asyncio.wait([job], timeout=POLL_S)
    except asyncio.CancelledError:
        job.cancel()
        raise
    if job.done():
        return Reply(job.result())
    chunks = _chunks(intent, job, notes)
    return Generation([await anext(chunks)], chunks)


async def _chunks(intent: str, job: asyncio.Task[str], notes: list[str]) -> Chunks:
    shown, silent_s = 0, 0.0
    try:
        while not job.done():
            if shown < len(notes):
                words, shown = " " * bool(shown) + " ".join(notes[shown:]), len(notes)
                yield _chunk(words)
            elif (silent_s := silent_s + POLL_S) >= KEEP_ALIVE_S:
                silent_s = 0.0
                yield {}
            await asyncio.wait([job], timeout=POLL_S)
    finally:
        job.cancel()
    try:
        ending = job.result()
    except Unanswered as error:
        ending = f"The {intent} plugin did not finish: {error}."
    yield _chunk(f"\n\n{ending}", "stop")


def _chunk(text: str, finish_reason: str | None = None) -> Json:
    return {"choices": [{"delta": {"content": text}, "finish_reason": finish_reason}]}
