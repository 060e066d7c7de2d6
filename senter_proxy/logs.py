"""How the proxy's own messages are written."""

import logging
import sys

import structlog


def configure_logging(level: int = logging.INFO) -> None:
    """Readable on a terminal, JSON otherwise."""
    renderer = (
        structlog.dev.ConsoleRenderer()
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    # aiohttp's own reports of malformed requests quote them.
    logging.getLogger("aiohttp.server").disabled = True
