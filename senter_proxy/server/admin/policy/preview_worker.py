"""The child's side of a preview: the same requests replayed under two policies."""

import asyncio
import logging
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from senter_proxy.logs import configure_logging
from senter_proxy.policy.loading import Settings
from senter_proxy.replay.readers import Reading, Request, read_sessions
from senter_proxy.replay.replayer import replaying
from senter_proxy.replay.report import compared, of_replay
from senter_proxy.turn import Json

MOST_REQUESTS = 300
MOST_LISTED = 100
MOST_PROBLEMS = 5


class PreviewWorker:
    def __init__(self, scratch: Path) -> None:
        """The models' own processes inherit all of this."""
        os.nice(10)
        os.environ["HF_HUB_OFFLINE"] = "1"
        tempfile.tempdir = str(scratch)  # which the proxy removes, even if this is killed
        configure_logging(logging.ERROR)
        self._scratch = scratch

    def compare(self, now: Settings, edited: Settings, source: Path | list[Request]) -> Json:
        reading = read_sessions(source) if isinstance(source, Path) else Reading(source)
        folder = f"{source.parent}{os.sep}" if isinstance(source, Path) else ""
        problems = [each.removeprefix(folder) for each in reading.problems[:MOST_PROBLEMS]]
        requests = reading.requests[:MOST_REQUESTS]
        counts = {"requests": len(requests), "of": len(reading.requests), "problems": problems}
        if not requests:
            return counts
        before, after = (asyncio.run(self._replayed(each, requests)) for each in (now, edited))
        changes = compared(before, after, "")["changes"]
        return counts | {
            "before": _totals(before),
            "after": _totals(after),
            "changed": len(changes),
            "turns": changes[:MOST_LISTED],
        }

    async def _replayed(self, settings: Settings, requests: list[Request]) -> Json:
        async with replaying(self._without_the_local_llm(settings)) as replayer:
            return of_replay([step async for step in replayer.steps(requests)], [])

    def _without_the_local_llm(self, settings: Settings) -> Settings:
        """It may be an endpoint anywhere. It keeps its name, to which rules may send a turn."""
        policy = settings.policy
        absent = policy.senter.llm and str(self._scratch / "absent.gguf")
        senter = policy.senter.model_copy(update={"llm": absent})
        return replace(settings, policy=policy.model_copy(update={"senter": senter}))


def _totals(report: Json) -> Json:
    return {
        "cost": report["cost"]["with_cache"]["proxy"],
        "tokens": report["tokens"]["input"]["proxy"],
        "answered_here": report["upstream_calls_avoided"],
        "handoffs": report["handoffs"],
    }
