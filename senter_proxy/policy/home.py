"""The folder that holds one installation's state."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def find(cls, given: Path | None = None) -> Self:
        chosen = given or Path(os.environ.get("SENTER_HOME") or "~/.senter")
        return cls(chosen.expanduser().absolute())

    @property
    def policies(self) -> Path:
        return self.path / "policies.yaml"

    @property
    def rules(self) -> Path:
        return self.path / "rules"

    @property
    def notebook(self) -> Path:
        return self.path / "notebook.db"

    @property
    def index(self) -> Path:
        return self.path / "notebook.index"

    @property
    def dispatch(self) -> Path:
        return self.path / "dispatch.db"

    @property
    def media(self) -> Path:
        return self.path / "media"

    @property
    def decision_log(self) -> Path:
        return self.path / "decisions.jsonl"

    @property
    def admin_token(self) -> Path:
        """The token that the proxy made, where the policy sets none."""
        return self.path / "admin.token"

    @property
    def policy_code(self) -> Path:
        """What approves an edit of the policy in the dashboard."""
        return self.path / "policy.code"

    @property
    def corrections(self) -> Path:
        """The rule file that the dashboard writes."""
        return self.rules / "corrections.yaml"

    @property
    def address(self) -> Path:
        """Where the proxy that holds the lock listens."""
        return self.path / "serve.address"

    @property
    def runs(self) -> Path:
        """The locks of `run`, and the log of the proxy that it starts."""
        return self.path / "run.state"

    def state_files(self) -> list[Path]:
        """What the proxy made here. The policy, the rules and all else are the user's."""
        ours = re.compile(
            r"(notebook|dispatch)\.db(-wal|-shm|-journal)?|notebook\.suspect"
            r"|decisions\.jsonl(\.\d)?|serve\.lock"
        )
        present = sorted(self.path.iterdir()) if self.path.is_dir() else []
        named = self.address, self.index, self.media, self.admin_token, self.runs, self.policy_code
        return [path for path in present if ours.fullmatch(path.name) or path in named]

    def lock(self) -> FileLock:
        return FileLock(self.path / "serve.lock", blocking=False, mode=0o600)

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)

    def running_proxy(self) -> str | None:
        """The URL of the proxy that serves from this home, if one does."""
        if not self.address.exists():
            return None
        try:
            with self.lock():
                return None
        except Timeout:
            return self.address.read_text()
