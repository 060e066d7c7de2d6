"""What the benchmarks share: their data, and the pipeline under the shipped policy."""

import argparse
import gzip
import json
import logging
import sys
import tempfile
from pathlib import Path

from senter_proxy.logs import configure_logging
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources

HERE = Path(__file__).parent


def folder(text):
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is no folder; training/build_data.py writes one")
    return Path(text)


def fraction(text):
    if not 0 < float(text) <= 1:
        raise argparse.ArgumentTypeError("must be above 0 and at most 1")
    return float(text)


def arguments(description, scales=False):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=folder, help="as training/build_data.py writes it")
    if scales:
        parser.add_argument(
            "--scale",
            type=fraction,
            default=1.0,
            help="for a trial run, shrink the fixed sizes and waits to this share",
        )
    return parser


def scaled(size, scale, least=1):
    return max(least, round(size * scale))


def is_there(path):
    """For the case files that no public repository has."""
    if not path.exists():
        print(f"{path.name}: skipped, since it is not in {path.parent} and has no public source")
    return path.exists()


def rows(path):
    if not path.is_file():
        sys.exit(f"error: {path} is missing; training/build_data.py writes the data folder")
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def settings(**policy):
    """The defaults with these keys laid over them, and nothing of the user's."""
    configure_logging(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        home = Home(Path(scratch))
        home.policies.write_text(json.dumps(policy))
        return Sources(home).load()


# o200k_base would be downloaded, and the figures would depend on whether that worked.
OFFLINE_TOKENS = {"encoding": "cl100k_base_offline"}


def share(count, total):
    return f"{count:d}/{total:d} ({count / max(1, total):.2%})"


def percentile(values, part):
    return sorted(values)[int(len(values) * part)]
