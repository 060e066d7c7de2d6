"""The coding agents' logs on this machine, for a replay that was given no file."""

import time
from pathlib import Path
from typing import NamedTuple

from senter_proxy.replay.readers.agents.known import AGENTS


class Offer(NamedTuple):
    what: str
    path: Path


def offers() -> list[Offer]:
    """Each agent's latest log and its whole folder. No log is opened."""
    found = []
    for agent in AGENTS:
        paths = (path for path in agent.folder.rglob("*.jsonl*") if "subagents" not in path.parts)
        logs = {path: path.stat() for path in paths if path.is_file()}
        if not logs:
            continue
        latest = max(logs, key=lambda path: logs[path].st_mtime)
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(logs[latest].st_mtime))
        found.append(Offer(f"{agent.name}: the latest log, of {when}", latest))
        if len(logs) > 1:
            size = sum(each.st_size for each in logs.values()) / 1e6
            found.append(
                Offer(f"{agent.name}: all {len(logs):,} logs, {size:,.1f} MB", agent.folder)
            )
    return found


def places() -> str:
    return ", ".join(str(agent.folder) for agent in AGENTS)
