"""Runs this folder's tests where only loopback exists. Arguments go to pytest.

    SENTER_TEST_CLIENTS=DIR python -m tests.real_clients

Left alone, the clients look for updates, prices and telemetry hosts.
"""

import os
import sys
from pathlib import Path

from tests.support import loopback

if __name__ == "__main__":
    if not os.environ.get("SENTER_TEST_CLIENTS"):
        sys.exit("set SENTER_TEST_CLIENTS to the folder that .ci/install-clients filled")
    loopback.main([str(Path(__file__).parent), *sys.argv[1:]])
