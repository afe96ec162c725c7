"""Log records, events, scopes and counters of a Python program, in the same trace as its C and C++ code's."""

from ._events import counter, event, scope
from ._logging import Handler

__all__ = ["Handler", "counter", "event", "scope"]
