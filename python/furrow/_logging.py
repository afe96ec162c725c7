"""Log records as the event lttng_python:event."""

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


class Handler(logging.Handler):
    """Records what it is given. A formatter, if it has one, makes the field `msg`."""

    def handle(self, record: logging.LogRecord) -> bool:
        if self.filters:
            return super().handle(record)
        # Without the lock, which the tracer does not need.
        self.emit(record)
        return True

    def emit(self, record: logging.LogRecord) -> None:
        try:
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
