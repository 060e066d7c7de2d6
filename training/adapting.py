"""Trains a low-rank adapter on a published model, in the form that the conversion reads."""

import json
import random
import time

import numpy as np
import torch
from safetensors.torch import load_file
from torch.nn import functional

from senter_proxy.models.hub import model_file

RANK = 24
BATCH = 24
DROPOUT = 0.1
IS_QUICKER_IN_16_BITS = torch.cpu._is_avx512_bf16_supported()
DENSE = (
    *(f"attention.self.{view}" for view in ("query", "key", "value")),
    *(f"{part}.dense" for part in ("attention.output", "intermediate", "output")),
)


class Adapted(torch.nn.Module):
    def __init__(self, base, outputs, frozen_layers=0):
        super().__init__()
        torch.manual_seed(0)
        self.config = json.loads(model_file(base, "config.json").read_bytes())
        stored = load_file(model_file(base, "model.safetensors"))
        kind = self.config["model_type"]
        self.fixed = {name.removeprefix(f"{kind}."): value for name, value in stored.items()}
        self._first_place = 2 if kind == "roberta" else 0
        self.learned = {
            "head.weight": torch.randn(outputs, self.config["hidden_size"]) * 0.02,
            "head.bias": torch.zeros(outputs),
        }
        for number in range(frozen_layers, self.config["num_hidden_layers"]):
            for name in (f"encoder.layer.{number}.{each}.weight" for each in DENSE):
                rows, columns = self.fixed[name].shape
                self.learned[f"{name}.down"] = torch.randn(RANK, columns) / columns**0.5
                self.learned[f"{name}.up"] = torch.zeros(rows, RANK)
        for value in self.learned.values():
            value.requires_grad_()

    def states(self, inputs):
        """`inputs` are pairs of token ids and the place at which the second text begins."""
        rows = [torch.tensor(ids) for ids, _ in inputs]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        places = torch.arange(ids.shape[1])
        present = places < torch.tensor([len(row) for row in rows])[:, None]
        sides = (places >= torch.tensor([second for _, second in inputs])[:, None]).long()
        sides *= self.config["type_vocab_size"] - 1
        tables = {"word": ids, "position": places + self._first_place, "token_type": sides}
        state = sum(self.fixed[f"embeddings.{n}_embeddings.weight"][at] for n, at in tables.items())
        state = self._normalised(state, "embeddings")
        for number in range(self.config["num_hidden_layers"]):
            state = self._layer(state, present[:, None, None], f"encoder.layer.{number}")
        return state, present

    def forward(self, inputs):
        state = functional.dropout(self.states(inputs)[0], DROPOUT, self.training)
        return functional.linear(state, self.learned["head.weight"], self.learned["head.bias"])

    def _layer(self, state, present, name):
        views = (
            self._dense(state, f"{name}.{view}")
            .unflatten(-1, (self.config["num_attention_heads"], -1))
            .transpose(1, 2)
            for view in DENSE[:3]
        )
        seen = functional.scaled_dot_product_attention(*views, present).transpose(1, 2).flatten(2)
        state = self._added(state, seen, f"{name}.attention.output")
        wide = functional.gelu(self._dense(state, f"{name}.intermediate.dense"))
        return self._added(state, wide, f"{name}.output")

    def _added(self, state, change, name):
        change = functional.dropout(self._dense(change, f"{name}.dense"), DROPOUT, self.training)
        return self._normalised(state + change, name)

    def _normalised(self, state, name):
        scale, bias = (self.fixed[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(state, scale.shape, scale, bias, self.config["layer_norm_eps"])

    def _dense(self, state, name):
        result = functional.linear(state, self.fixed[f"{name}.weight"], self.fixed[f"{name}.bias"])
        if (down := self.learned.get(f"{name}.weight.down")) is None:
            return result
        return result + state @ down.T @ self.learned[f"{name}.weight.up"].T

    def fit(self, epoch_of, loss_of, epochs, rate):
        """`epoch_of` gives a fresh list of an input and its target for each example."""
        optimiser = torch.optim.AdamW(self.learned.values(), rate, weight_decay=0.01, fused=True)
        chance, began = random.Random(0), time.monotonic()
        for epoch in range(epochs):
            rows = sorted(epoch_of(), key=lambda row: len(row[0][0]) + chance.random() * 4)
            batches = [rows[at : at + BATCH] for at in range(0, len(rows), BATCH)]
            chance.shuffle(batches)
            total = 0.0
            for number, batch in enumerate(batches, 1):
                done = (epoch + number / len(batches)) / epochs
                optimiser.param_groups[0]["lr"] = rate * min(done / 0.05, 1.02 - done)
                inputs, targets = zip(*batch, strict=True)
                with torch.autocast("cpu", enabled=IS_QUICKER_IN_16_BITS):
                    scores = self(inputs)
                loss = loss_of(scores.float(), targets)
                optimiser.zero_grad()
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.learned.values(), 1.0)
                optimiser.step()
                total += loss.item() / len(batches)
            print(f"epoch {epoch + 1}: loss {total:.3f}, {time.monotonic() - began:.0f} s")
        self.eval()

    def save(self, path):
        halves = {name: value.detach().half().numpy() for name, value in self.learned.items()}
        np.savez_compressed(path, **halves)
