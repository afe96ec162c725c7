"""Log records as the event lttng_python:event."""

from __future__ import annotations

import json
import logging

from . import _native
from ._native import write_record

_NAME = "lttng_python:event"
_FIELDS = ("asctime", "msg", "logger_name", "funcName", "lineno", "int_loglevel", "thread", "threadName")
_KINDS = "ssssuuus"
# The first has LTTng's fields and no others, for the tools that expect just those.
_PLAIN = _native.declare(_NAME, _FIELDS, _KINDS)
_DETAILED = _native.declare(_NAME, (*_FIELDS, "traceback", "extra"), _KINDS + "ss")

_USUAL = frozenset(vars(logging.LogRecord("", 0, "", 0, "", (), None)))
_USUAL_SIZE = len(_USUAL)
_FROM_FORMATTERS = ("message", "asctime")
_FORMATTER = logging.Formatter()


def is_recorded() -> bool:
    return _native.is_enabled(_PLAIN)


def _traceback_of(record: logging.LogRecord) -> str:
    exception = _FORMATTER.formatException(record.exc_info) if record.exc_info else record.exc_text
    return "\n".join(part for part in (exception, record.stack_info) if part)


def _extra_of(record: logging.LogRecord) -> str:
    extra = {
        key: value for key, value in vars(record).items() if key not in _USUAL and key not in _FROM_FORMATTERS
    }
    try:
        return json.dumps(extra, default=str, ensure_ascii=False, allow_nan=False) if extra else ""
    except Exception:
        return json.dumps({str(key): repr(value) for key, value in extra.items()}, ensure_ascii=False)


class _Claim(float):
    """Takes the place of a record's `relativeCreated`, and says which handler has recorded it.

    A new attribute would show in the output of other handlers, and a QueueHandler's copy shares this one.
    """

    def __reduce__(self) -> tuple[type[float], tuple[float]]:
        return float, (float(self),)


def make_claimable(record: logging.LogRecord) -> None:
    """Where there are several handlers, lets only the first that gets the record or a copy of it write it."""
    if Handler._count > 1 and type(record.relativeCreated) is float:
        record.relativeCreated = _Claim(record.relativeCreated)


class Handler(logging.Handler):
    """Records what it is given, unless another has. A formatter, if it has one, makes the field `msg`."""

    _count = 0

    def __init__(self, level: int | str = logging.NOTSET) -> None:
        super().__init__(level)
        Handler._count += 1

    def _claims(self, record: logging.LogRecord) -> bool:
        make_claimable(record)
        claim = record.relativeCreated
        # setdefault() is atomic, and a QueueListener's thread may be racing for its copy.
        return type(claim) is not _Claim or vars(claim).setdefault("handler", self) is self

    def handle(self, record: logging.LogRecord) -> bool:
        if self.filters:
            return super().handle(record)
        # Without the lock, which the tracer does not need.
        self.emit(record)
        return True

    def emit(self, record: logging.LogRecord) -> None:
        try:
            if Handler._count > 1 and not (is_recorded() and self._claims(record)):
                return
            if (self.formatter or not write_record(_PLAIN, record, _USUAL_SIZE)) and is_recorded():
                self._write_slowly(record)
        except RecursionError:
            raise
        except Exception:
            self.handleError(record)

    def _write_slowly(self, record: logging.LogRecord) -> None:
        message = self.formatter.format(record) if self.formatter else record.getMessage()
        values = (
            _native.spell_time(record.created, record.msecs),
            message,
            record.name,
            record.funcName,
            record.lineno,
            record.levelno,
            record.thread,
            record.threadName,
        )
        details = _traceback_of(record), _extra_of(record)
        if any(details):
            _native.write(_DETAILED, *values, *details)
        else:
            _native.write(_PLAIN, *values)
