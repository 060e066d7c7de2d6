"""What a text is about, from a table of word vectors, far faster than the encoder.

The table imitates the encoder, and knows nothing of grammar. training/train_sketch.py makes it.
"""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from senter_proxy.language.text import every_stem
from senter_proxy.models.vectors import Vector, unit

TABLE = Path(__file__).with_name("sketch.npz")


@dataclass(frozen=True)
class Table:
    rows: dict[str, int]  # by stem; row 0 is added to every text
    steps: NDArray[np.int8]
    scales: Vector  # of each row's steps
    axes: Vector  # from the encoder's dimensions to the table's
    centre: Vector  # what all texts share, and would make any two look a little alike


@cache
def load_table() -> Table:
    with np.load(TABLE) as stored:
        rows = {stem: row for row, stem in enumerate(stored["stems"].tobytes().decode().split(" "))}
        return Table(rows, *(stored[part] for part in ("steps", "scales", "axes", "centre")))


@lru_cache(maxsize=1024)
def sketch(text: str) -> Vector:
    table = load_table()
    rows = [0, *filter(None, map(table.rows.get, every_stem(text)))]
    return unit(unit(table.scales[rows] @ table.steps[rows]) - table.centre)


def as_sketch(encoded: Vector) -> Vector:
    """The encoder's own vector, in a form that can be compared with a sketch."""
    table = load_table()
    return unit(table.axes @ encoded - table.centre)
