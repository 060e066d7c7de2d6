"""Runs pytest where only loopback exists. Arguments go to pytest.

python -m tests.support.loopback tests/test_real_ollama.py
"""

import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

import pytest
import yaml

INSIDE = "--inside-namespace"
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def cache_encoder():
    # Imported here, so that the tests' own process loads no native code.
    from senter_proxy.models.onnx_encoder import OnnxEncoder

    policy = yaml.safe_load((Path(__file__).parents[2] / "policies.yaml").read_text())
    OnnxEncoder(policy["senter"]["encoder"])


def raise_loopback():
    """`ip link set lo up`, without needing iproute2."""
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def main(arguments):
    if arguments[:1] == [INSIDE]:
        raise_loopback()
        sys.exit(pytest.main(arguments[1:]))
    cache_encoder()
    unshare = ["unshare", "--net"] + ["--map-root-user"] * (os.geteuid() != 0)
    os.execvp("unshare", [*unshare, sys.executable, "-m", __spec__.name, INSIDE, *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
