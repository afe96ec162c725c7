"""Writes log records, events, scopes and counters to a trace, and reads traces as tables."""

import importlib
from typing import TYPE_CHECKING, Any

from ._errors import Error, TraceWarning
from ._events import counter, event, scope
from ._logging import Handler

if TYPE_CHECKING:
    from ._reading import Table as Table, Trace as Trace, open as open  # noqa: F401
else:

    def __getattr__(name: str) -> Any:
        """A traced program does not load the reader and its libraries."""
        if name == "spark":
            return importlib.import_module(".spark", __name__)
        if name in ("Table", "Trace", "open"):
            return getattr(importlib.import_module("._reading", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


# A `from furrow import *` must not replace the built-in open().
__all__ = ["Error", "Handler", "TraceWarning", "counter", "event", "scope"]
