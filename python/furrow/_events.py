"""Events whose fields take their names and types from a call's arguments."""

import functools
import inspect
import numbers
import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _native

# A type of event is never freed, so names that are made up at run time must not grow without end.
MOST_TYPES = 10_000

Function = TypeVar("Function", bound=Callable[..., Any])

_types: dict[tuple[object, ...], "_native.EventType"] = {}


def _kind_of(value: object) -> str:
    return "i" if isinstance(value, numbers.Integral) else "f" if isinstance(value, numbers.Real) else "s"


@functools.cache
def _overflow_type() -> "_native.EventType":
    warnings.warn(
        f"furrow: over {MOST_TYPES:,} types of events; further ones are recorded as python:other",
        RuntimeWarning,
        stacklevel=4,
    )
    return _native.declare("python:other", ("name", "fields"), "ss")


def _type_of(name: str, fields: dict[str, object], ends_scope: bool = False) -> "_native.EventType | None":
    """None if there are too many types."""
    key = (name, ends_scope, *fields, *map(type, fields.values()))
    known = _types.get(key)
    if known is None and len(_types) < MOST_TYPES:
        kinds = "".join(map(_kind_of, fields.values()))
        known = _types[key] = _native.declare(name, tuple(fields), kinds, ends_scope)
    return known


def _write(name: str, fields: dict[str, object]) -> None:
    known = _type_of(name, fields)
    if known is None:
        return _native.write(_overflow_type(), name, fields)
    _native.write(known, *fields.values())


def event(name: str, /, **fields: object) -> None:
    """Records an event. Integers keep their low 64 bits; what is not a number is recorded as its str()."""
    _write(name, fields)


def counter(name: str, value: float, /) -> None:
    """Records a number that reports and the timeline draw as a chart."""
    _write(name, {"value": value if isinstance(value, (int, float)) else float(value)})


class scope:
    """Records NAME_begin and NAME_end, each with the fields, around a `with` block or a function's calls."""

    __slots__ = ("_name", "_fields", "_end", "_open")

    def __init__(self, name: str, /, **fields: object) -> None:
        self._name = name
        self._fields = fields
        self._end: _native.EventType | None = None
        # One object may be open in several tasks or threads at once, so each entry has the id of the frame
        # whose `with` it is.
        self._open: list[tuple[int, bytes | None]] = []

    def __enter__(self) -> None:
        begin = _type_of(self._name + "_begin", self._fields)
        self._end = end = _type_of(self._name + "_end", self._fields, True) if begin is not None else None
        if begin is None or end is None:
            return _write(self._name + "_begin", self._fields)
        self._open.append((id(sys._getframe(1)), _native.begin_scope(begin, end, *self._fields.values())))

    def __exit__(self, *exception: object) -> None:
        if self._end is None or not self._open:
            return _write(self._name + "_end", self._fields)
        frame = id(sys._getframe(1))
        entry = self._open[-1]
        if entry[0] != frame:
            entry = next((each for each in self._open[::-1] if each[0] == frame), entry)
        self._open.remove(entry)
        _native.end_scope(self._end, entry[1], *self._fields.values())

    def __call__(self, function: Function) -> Function:
        def call(*arguments: object, **options: object) -> object:
            with scope(self._name, **self._fields):
                return function(*arguments, **options)

        async def call_and_wait(*arguments: object, **options: object) -> object:
            with scope(self._name, **self._fields):
                return await function(*arguments, **options)

        wrapper = call_and_wait if inspect.iscoroutinefunction(function) else call
        return cast(Function, functools.wraps(function)(wrapper))
