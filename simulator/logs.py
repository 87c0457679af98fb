"""Structured logs on standard error, from our code and from libraries."""

import logging
import sys

import structlog


def keep_logs_quiet() -> None:
    """Inside a user's program. Left alone, structlog prints everything on standard output."""
    if not structlog.is_configured():
        structlog.configure(
            processors=[structlog.processors.format_exc_info, structlog.processors.LogfmtRenderer()],
            logger_factory=structlog.stdlib.LoggerFactory(),
        )


def configure_logging(*, verbose: bool, as_json: bool = False) -> None:
    level = logging.INFO if verbose else logging.WARNING
    shared: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,  # a plain traceback: a rich one would show secrets among the locals
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(level),
    )
    renderer = structlog.processors.JSONRenderer() if as_json else structlog.processors.LogfmtRenderer()
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(renderer, foreign_pre_chain=shared))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("simulator").setLevel(level)
