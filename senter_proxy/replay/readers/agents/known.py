"""The agents whose logs can be read, and where each keeps them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from senter_proxy.replay.readers.agents import claude_code, codex, pi
from senter_proxy.replay.readers.agents.calls import Lines, Log
from senter_proxy.replay.readers.problems import Problems
from senter_proxy.turn import Json


class Agent(NamedTuple):
    name: str
    wrote: Callable[[Json], bool]  # judged by one line
    read: Callable[[Lines, Log, Problems], None]
    usual_folder: str
    variables: dict[str, str]  # that move it, each with the way from there; the first that is set

    @property
    def folder(self) -> Path:
        moved = (Path(at, way) for name, way in self.variables.items() if (at := os.getenv(name)))
        return next(moved, Path(self.usual_folder)).expanduser()


AGENTS = (
    Agent(
        "Claude Code",
        claude_code.wrote,
        claude_code.read,
        "~/.claude/projects",
        {"CLAUDE_CONFIG_DIR": "projects"},
    ),
    Agent("Codex", codex.wrote, codex.read, "~/.codex/sessions", {"CODEX_HOME": "sessions"}),
    Agent(
        "pi",
        pi.wrote,
        pi.read,
        "~/.pi/agent/sessions",
        {"PI_CODING_AGENT_SESSION_DIR": "", "PI_CODING_AGENT_DIR": "sessions"},
    ),
)
