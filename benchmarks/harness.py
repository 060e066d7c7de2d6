"""What the benchmarks share: their data, and the pipeline under the shipped policy."""

import argparse
import json
import logging
import tempfile
from pathlib import Path

from senter_proxy.logs import configure_logging
from senter_proxy.policy.home import Home
from senter_proxy.policy.loading import Sources

HERE = Path(__file__).parent


def arguments(description):
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="folder of evaluation data")
    return parser


def rows(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def settings(**policy):
    """The defaults with these keys laid over them, and nothing of the user's."""
    configure_logging(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        home.policies.write_text(json.dumps(policy))
        return Sources(home).load()


# o200k_base would be downloaded, and the figures would depend on whether that worked.
OFFLINE_TOKENS = {"encoding": "cl100k_base_offline"}


def share(count, total):
    return f"{count}/{total} ({count / max(1, total):.2%})"


def percentile(values, fraction):
    return sorted(values)[int(len(values) * fraction)]
