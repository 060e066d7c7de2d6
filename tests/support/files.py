"""Looking into the files of a notebook that is open."""

import subprocess
from pathlib import Path


def names_holding(folder, text):
    """In a process of its own: closing a SQLite file here would drop this process's locks on it."""
    found = subprocess.run(["grep", "-rlFs", "-e", text, folder], capture_output=True, text=True)
    return [Path(line).name for line in found.stdout.splitlines()]
