"""senter-proxy. No Python name is public but `__version__` and those in `senter_proxy.plugin`."""

__version__ = "0.2.0"
