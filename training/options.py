"""The command line that the training scripts share."""

import argparse
from pathlib import Path


def data_folder(text):
    if not Path(text, "routing-train.jsonl").is_file():
        reason = f"{text} has no routing-train.jsonl; training/build_data.py writes it"
        raise argparse.ArgumentTypeError(reason)
    return Path(text)


def fraction(text):
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError("must be above 0 and at most 1")
    return float(text)


def options(description, shipped, reads_data=False, scales=False):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=shipped, help="default: the shipped file")
    if reads_data:
        parser.add_argument("data", type=data_folder, help="as training/build_data.py writes it")
    if scales := scales or reads_data:
        parser.add_argument(
            "--scale",
            type=fraction,
            default=1.0,
            help="for a trial run, use this share of the project's own examples and words",
        )
    given = parser.parse_args()
    if scales and given.scale < 1 and given.out == shipped:
        parser.error("--scale needs --out, since a trial must not replace the shipped file")
    if not given.out.parent.is_dir():
        parser.error(f"--out: {given.out.parent} is not a folder")
    return given


def thinned(items, scale, least=10):
    """An even sample, which at full scale is all of them."""
    count = min(len(items), max(least, round(len(items) * scale)))
    return [items[number * len(items) // count] for number in range(count)]
