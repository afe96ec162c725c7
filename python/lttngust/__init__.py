"""Stands in for LTTng's agent: importing it lets sessions record the program's log records.

As with LTTng, the root logger then lets all levels through, and has a handler only while records are wanted,
so that logging.basicConfig() and the last resort work as usual at other times.
"""

import logging

from furrow._logging import Handler, is_recorded, make_claimable

__version__ = "2.13.9"

_handler = Handler()
_root = logging.getLogger()
_make_record = logging.getLogRecordFactory()


def _follow_sessions(is_wanted: bool) -> None:
    if _handler in _root.handlers:
        # A new list, since another thread may be going through the old one.
        _root.handlers = [handler for handler in _root.handlers if handler is not _handler]
    if is_wanted:
        # As the last, it leaves each record to the program's own Handler, which may have a formatter.
        _root.addHandler(_handler)


def _make_watched_record(*arguments: object, **options: object) -> logging.LogRecord:
    record = _make_record(*arguments, **options)
    handlers = _root.handlers
    if is_recorded():
        if not handlers or handlers[-1] is not _handler:
            _follow_sessions(True)
        make_claimable(record)
    elif _handler in handlers:
        _follow_sessions(False)
    return record


_root.setLevel(logging.NOTSET)
logging.setLogRecordFactory(_make_watched_record)
