"""Reading recordings, data sets, chat exports and coding agents' logs as requests to replay.

It reads files, and needs no model.
"""

from senter_proxy.replay.readers.requests import Billed, Reading, Request
from senter_proxy.replay.readers.sessions import read_sessions

__all__ = ["Billed", "Reading", "Request", "read_sessions"]
