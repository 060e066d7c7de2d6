"""The limit on open files. A relayed request takes two: one to each side."""

import contextlib
import os
import resource

from senter_proxy.failure import Exhausted

WANTED = 65_536  # macOS refuses to make the soft limit as high as its unlimited hard one


def raise_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = WANTED if hard == resource.RLIM_INFINITY else min(hard, WANTED)
    if 0 <= soft < allowed:
        with contextlib.suppress(ValueError, OSError):  # then a refusal will name the limit
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))


def limit() -> int:
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


def spare() -> int:
    """At most. A new file gets the lowest free number, so all below that are in use."""
    try:
        lowest = os.open(os.devnull, os.O_RDONLY)
    except OSError:
        return 0
    os.close(lowest)
    return limit() - lowest


def exhausted() -> Exhausted:
    message = (
        f"senter-proxy has run out of open files (its limit is {limit()}); try again shortly. "
        "Raise the hard limit: `ulimit -Hn`, or LimitNOFILE under systemd."
    )
    return Exhausted(503, "too_many_open_files", message, {"Connection": "close"})
