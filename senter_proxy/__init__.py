"""senter-proxy. Its public surface is the command, the HTTP routes and the policy keys.

No Python name is public but `__version__`.
"""

from importlib.metadata import version

__version__ = version("senter-proxy")
