"""A published model's weights by their names, from either kind of file."""

from pathlib import Path
from typing import Any, cast

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors import safe_open

Array = NDArray[Any]


class Safetensors:
    def __init__(self, path: Path, prefix: str) -> None:
        self._file = cast(Any, safe_open(path, "numpy"))  # its methods have no types
        self._keys = {key.removeprefix(prefix): key for key in self._file.keys()}  # noqa: SIM118

    def whole(self, name: str) -> Array:
        found: Array = self._file.get_tensor(self._keys[name])
        return found

    def rows(self, name: str) -> Any:
        return self._file.get_slice(self._keys[name])


class QuantisedOnnx:
    """The encoder's own file, so that the judge needs no download."""

    def __init__(self, path: Path) -> None:
        graph = onnx.load(path).graph
        self._stored = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        # The export numbered the matrices, but each node that uses one still has its layer's path.
        self._matrices = {
            ".".join([*node.name.split("/")[1:-1], "weight"]): node.input[1]
            for node in graph.node
            if node.op_type == "MatMulInteger"
        }

    def whole(self, name: str) -> Array:
        if name in self._matrices:
            return self._restored(self._matrices[name].removesuffix("_quantized")).T
        return self._stored[name] if name in self._stored else self._restored(name)

    rows = whole

    def _restored(self, name: str) -> Array:
        parts = ("quantized", "zero_point", "scale")
        steps, zero, scale = (self._stored[f"{name}_{part}"] for part in parts)
        restored: Array = (steps.astype(np.float32) - zero) * scale
        return restored
