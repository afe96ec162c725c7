"""Stands in for LTTng's agent: importing it lets sessions record the program's log records.

As with LTTng, the root logger then lets all levels through, and has a handler only while records are wanted,
so that logging.basicConfig() and the last resort work as usual at other times.
"""

import logging

from furrow._logging import Handler, is_recorded

__version__ = "2.13.9"

_handler = Handler()
_root = logging.getLogger()
_make_record = logging.getLogRecordFactory()


def _follow_sessions() -> None:
    if is_recorded():
        _root.addHandler(_handler)
    else:
        # A new list, since another thread may be going through the old one.
        _root.handlers = [handler for handler in _root.handlers if handler is not _handler]


def _make_watched_record(*arguments: object, **options: object) -> logging.LogRecord:
    if is_recorded() is not (_handler in _root.handlers):
        _follow_sessions()
    return _make_record(*arguments, **options)


_root.setLevel(logging.NOTSET)
logging.setLogRecordFactory(_make_watched_record)
