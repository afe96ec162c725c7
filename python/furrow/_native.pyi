from logging import LogRecord
from typing import NewType

EventType = NewType("EventType", object)


def declare(name: str, field_names: tuple[str, ...], kinds: str, ends_scope: bool = False, /) -> EventType:
    """`kinds` has a letter for each field: i and u for integers, f for a float, s for str() of anything."""


def is_enabled(event: EventType, /) -> bool:
    """Whether any session or trigger wants it."""


def write(event: EventType, /, *values: object) -> None:
    """Looks at the values only if the event is enabled."""


def begin_scope(begin: EventType, end: EventType, /, *values: object) -> bytes | None:
    """Writes `begin`, and returns what end_scope() needs to know of it."""


def end_scope(end: EventType, scope: bytes | None, /, *values: object) -> None:
    """`end` was declared as the end of a scope."""


def write_record(event: EventType, record: LogRecord, usual_size: int, /) -> bool:
    """Returns False if the event is not enabled, or the record has a traceback or more attributes."""


def spell_time(seconds: float, milliseconds: float, /) -> str:
    """As logging's %(asctime)s."""
