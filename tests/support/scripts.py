"""The training and benchmark scripts, each as a process of its own."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run(script, *arguments):
    command = [sys.executable, ROOT / script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def output(script, *arguments):
    ran = run(script, *arguments)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout
