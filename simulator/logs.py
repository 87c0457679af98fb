"""Structured logs on standard error, from our code and from libraries, with no secret in them."""

import logging
import sys
import traceback
from collections.abc import Callable, Hashable
from typing import Any

import structlog

_masks: dict[Hashable, Callable[[str], str]] = {}


def keep_logs_quiet() -> None:
    """For when ringtest runs inside a user's program. Left alone, structlog prints everything on standard output."""
    if not structlog.is_configured():
        structlog.configure(
            processors=[_redact_event, structlog.processors.format_exc_info, structlog.processors.LogfmtRenderer()],
            logger_factory=structlog.stdlib.LoggerFactory(),
        )


def configure_logging(*, verbose: bool, as_json: bool = False) -> None:
    level = logging.INFO if verbose else logging.WARNING
    shared: list[structlog.typing.Processor] = [
        _redact_event,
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


def redact_logs(key: Hashable, mask: Callable[[str], str]) -> None:
    """From now on, all that this process logs goes through `mask`, whichever handler writes it."""
    if not _masks:
        logging.setLogRecordFactory(_redacting(logging.getLogRecordFactory()))
    _masks[key] = mask
    keep_logs_quiet()
    if _redact_event not in (processors := structlog.get_config()["processors"]):  # a user's own set-up
        structlog.configure(processors=[_redact_event, *processors])


def _masked(value: Any) -> Any:
    """Returns the same object if it shows no secret, and its masked text if it does."""
    if value is None or isinstance(value, int | float):
        return value
    text = masked = value if isinstance(value, str) else repr(value)
    for mask in list(_masks.values()):
        masked = mask(masked)
    return value if masked == text else masked


def _redact_event(logger: Any, method: str, event: structlog.typing.EventDict) -> structlog.typing.EventDict:
    if not _masks:
        return event
    event = structlog.processors.format_exc_info(logger, method, event)
    return {name: value if name.startswith("_") else _masked(value) for name, value in event.items()}


def _redacting(make_record: Callable[..., logging.LogRecord]) -> Callable[..., logging.LogRecord]:
    def make(*arguments: Any, **options: Any) -> logging.LogRecord:
        record = make_record(*arguments, **options)
        if isinstance(record.msg, dict) or str(record.name).partition(".")[0] == "simulator":  # masked already
            return record
        try:
            text = record.getMessage()
        except (TypeError, ValueError, KeyError):  # logging would print the arguments that do not fit
            text = f"{record.msg} {record.args}"
        if record.exc_info:
            text += "\n" + "".join(traceback.format_exception(record.exc_info[1])).rstrip()
        if (masked := _masked(text)) is not text:
            record.msg, record.args, record.exc_info = masked, (), None
        return record

    return make
