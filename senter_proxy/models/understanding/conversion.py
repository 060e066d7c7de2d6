"""Turning a published BERT or RoBERTa model into a small ONNX graph, once.

It runs as a process of its own, whose memory is gone when it ends. An adapter that we have trained
is added to the weights here, so that it costs nothing later.
"""

import json
import os
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from filelock import FileLock

from senter_proxy.failure import Unavailable
from senter_proxy.models.hub import model_file
from senter_proxy.models.understanding.recipes import ADAPTERS, QUANTISED, RECIPES, Recipe
from senter_proxy.models.understanding.weights import Array, QuantisedOnnx, Safetensors

HIGHEST_STEP = 63  # without VNNI, a processor's sums of larger steps overflow
ROWS = 8192  # of the vocabulary, copied at a time
# The encoder's folder need not hold a config.json, and its model has been checked by then.
ENCODER_CONFIG: dict[str, Any] = {
    "model_type": "bert",
    "num_hidden_layers": 6,
    "num_attention_heads": 12,
    "hidden_size": 384,
    "layer_norm_eps": 1e-12,
}


class _Graph:
    def __init__(
        self, stored: Safetensors | QuantisedOnnx, config: dict[str, Any], adapter: dict[str, Array]
    ) -> None:
        self._stored, self._config, self._adapter = stored, config, adapter
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def weight(self, name: str) -> Array:
        own = self._adapter.get(name)
        found = self._stored.whole(name) if own is None else own
        if f"{name}.down" in self._adapter:
            found = found + self._adapter[f"{name}.up"] @ self._adapter[f"{name}.down"]
        return found

    def model(self) -> onnx.ModelProto:
        state = self._normalised("embedded", "embeddings.LayerNorm")
        for number in range(self._config["num_hidden_layers"]):
            state = self._layer(state, f"encoder.layer.{number}")
        ends = (
            onnx.helper.make_tensor_value_info(
                name, onnx.TensorProto.FLOAT, [1, "tokens", self._config["hidden_size"]]
            )
            for name in ("embedded", state)
        )
        graph = onnx.helper.make_graph(
            self._nodes, "encoder", [next(ends)], [next(ends)], self._constants
        )
        sets = [onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid("com.microsoft", 1)]
        return onnx.helper.make_model(graph, opset_imports=sets, ir_version=8)

    def _layer(self, state: str, name: str) -> str:
        views = [
            self._dense(state, f"{name}.attention.self.{v}") for v in ("query", "key", "value")
        ]
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", *views, domain="com.microsoft", num_heads=heads)
        state = self._added(state, attended, f"{name}.attention.output")
        wide = self._dense(state, f"{name}.intermediate.dense")
        return self._added(
            state, self._node("Gelu", wide, domain="com.microsoft"), f"{name}.output"
        )

    def _added(self, state: str, change: str, name: str) -> str:
        total = self._node("Add", state, self._dense(change, f"{name}.dense"))
        return self._normalised(total, f"{name}.LayerNorm")

    def _normalised(self, state: str, name: str) -> str:
        scale, bias = (self.weight(f"{name}.{part}") for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self._node("LayerNormalization", state, scale, bias, epsilon=epsilon)

    def _dense(self, state: str, name: str) -> str:
        weight = self.weight(f"{name}.weight").T
        scales = np.maximum(abs(weight).max(0), 1e-8) / HIGHEST_STEP
        steps, bias = np.round(weight / scales).astype(np.int8), self.weight(f"{name}.bias")
        given = (state, steps, scales, "", bias)
        return self._node("DynamicQuantizeMatMul", *given, domain="com.microsoft")

    def _node(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"node{len(self._nodes)}"
        self._nodes.append(onnx.helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Array) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name


def convert(source: str, recipe: Recipe, folder: Path) -> None:
    stored: Safetensors | QuantisedOnnx
    if recipe.weights == QUANTISED:
        config, stored = ENCODER_CONFIG, QuantisedOnnx(model_file(source, recipe.weights))
    else:
        config = json.loads(model_file(source, "config.json").read_bytes())
        if (config.get("num_hidden_layers"), config.get("vocab_size")) != recipe.shape:
            raise Unavailable(f"{source} is not a copy of {recipe.base}")
        stored = Safetensors(model_file(source, recipe.weights), f"{config['model_type']}.")
    shutil.copy(model_file(source, recipe.vocabulary), folder / recipe.vocabulary)
    for name in recipe.networks:
        trained = np.load(ADAPTERS / f"{name}.npz")
        graph = _Graph(stored, config, {key: trained[key].astype(np.float32) for key in trained})
        onnx.save(graph.model(), folder / f"{name}.onnx")
        skipped = 2 if config["model_type"] == "roberta" else 0  # they stand for padding
        np.savez(
            folder / f"{name}.npz",
            places=graph.weight("embeddings.position_embeddings.weight")[skipped:],
            sides=graph.weight("embeddings.token_type_embeddings.weight"),
            head=graph.weight("head.weight"),
            bias=graph.weight("head.bias"),
        )
    words, count = stored.rows("embeddings.word_embeddings.weight"), recipe.shape[1]
    with (folder / "words").open("wb") as copy:
        for start in range(0, count, ROWS):
            copy.write(words[start : min(start + ROWS, count)].astype("<f2").tobytes())


def main(source: str, recipe: str, target: str) -> None:
    """The folder appears whole or not at all."""
    folder, partial = Path(target), Path(f"{target}.partial")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not folder.exists():
            partial.mkdir(exist_ok=True)
            convert(source, RECIPES[recipe], partial)
            partial.rename(folder)


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        main(*sys.argv[1:])
    except Exception as error:  # it sees no conversation, so the cause can be quoted
        print(error)
        sys.exit(1)
