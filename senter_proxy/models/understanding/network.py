"""Running a converted model. Native code: for child processes and training only."""

import os
import subprocess
import sys
from pathlib import Path
from subprocess import PIPE

import numpy as np
import onnxruntime

from senter_proxy.failure import Unavailable
from senter_proxy.models.understanding.recipes import converted_folder
from senter_proxy.models.vectors import Vector, unpacked


def prepared(name: str, source: str) -> Path:
    """The converted model, which is first downloaded if need be."""
    if not (folder := converted_folder(name, source)).exists():
        module = "senter_proxy.models.understanding.conversion"
        command = [sys.executable, "-P", "-m", module, source, name, str(folder)]
        # Its input stays open for as long as this process lives.
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as converting:
            assert converting.stdout
            cause = converting.stdout.read().strip() or "converting the model failed"
            if converting.wait():
                raise Unavailable(f"{cause} (senter.{name})")
    return folder


def session_of(weights: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the other cores are the relay's and the upstream's
    options.enable_cpu_mem_arena = False  # it would keep the longest text's memory for good
    options.log_severity_level = 4
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])


class Network:
    def __init__(self, folder: Path, name: str) -> None:
        try:
            self._session = session_of(folder / f"{name}.onnx")
            self._parts = dict(np.load(folder / f"{name}.npz"))
            # Most of a model is its vocabulary, of which a text needs a few rows.
            self._words = os.open(folder / "words", os.O_RDONLY)
        except Exception:
            raise Unavailable(
                f"the model in {folder} is damaged; delete that folder to make it again"
            ) from None

    def scores(self, ids: list[int], second_from: int) -> Vector:
        """The head's outputs for each token."""
        places, sides = self._parts["places"], self._parts["sides"]
        size = 2 * places.shape[1]
        embedded = unpacked([os.pread(self._words, size, id * size) for id in ids])
        embedded += places[: len(ids)]
        embedded[:second_from] += sides[0]
        embedded[second_from:] += sides[-1]
        states = self._session.run(None, {"embedded": embedded[None]})[0][0]
        scores: Vector = np.einsum("td,od->to", states, self._parts["head"]) + self._parts["bias"]
        return scores
