"""Train the gates' estimates in senter_proxy/models/gates.npz, from the model-labelled gates/.

uv run --group training python training/train_gates.py [--out FILE]
"""

import json
from pathlib import Path

import numpy as np
from fitting import train
from options import options

from senter_proxy.models.heads import GATE_WEIGHTS

HERE = Path(__file__).parent


def rows(name):
    return map(json.loads, (HERE / "gates" / name).read_text("utf-8").splitlines())


def main():
    out = options(__doc__, GATE_WEIGHTS).out
    tasks = list(rows("tasks.jsonl"))
    examples = {
        "search": [(row["task"], "search" if row["needs_web"] else "no_search") for row in tasks],
        "tier": [(row["task"], row["tier"]) for row in tasks],
        "notification": [(row["event"], row["delivery"]) for row in rows("events.jsonl")],
    }
    stored = {}
    for name, labelled in examples.items():
        stored |= train(name, labelled)
    np.savez_compressed(out, **stored)


if __name__ == "__main__":
    main()
