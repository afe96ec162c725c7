"""Traces as tables, through Arrow's C stream interface."""

from __future__ import annotations

import importlib
import operator
import os
import warnings
from collections.abc import Iterable
from typing import Any

from . import _tables
from ._errors import Error, TraceWarning

Path = str | os.PathLike[str]
Comparison = tuple[str, str, int | float | str]

_OPERATORS = ["==", "!=", "<", "<=", ">", ">="]


class Table:
    """Rows that are read anew, in batches, each time that pyarrow, Polars or DuckDB asks for them."""

    def __init__(self, trace: Trace, name: str, columns: list[str], where: Iterable[Comparison]) -> None:
        comparisons: list[tuple[str, int, int | float | str]] = []
        for column, symbol, value in where:
            symbol = "==" if symbol == "=" else symbol
            if symbol not in _OPERATORS:
                raise Error(f"{symbol!r} is none of the operators {' '.join(_OPERATORS)}")
            comparisons.append((column, _OPERATORS.index(symbol), value))
        self.name, self.columns = name, columns
        self._request = trace._database, name, list(columns), comparisons, trace.allows_damage
        # A wrong name is refused here, and not deep inside another library.
        self.__arrow_c_schema__()

    def __arrow_c_schema__(self) -> object:
        return _tables.schema(*self._request)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _tables.stream(*self._request)

    def batches(self) -> Any:
        """A pyarrow.RecordBatchReader, for a table that does not fit into memory."""
        return importlib.import_module("pyarrow").RecordBatchReader.from_stream(self)

    def to_arrow(self) -> Any:
        """A pyarrow.Table."""
        batches = self.batches()
        # The loop is Python's, so that Ctrl-C ends it.
        return importlib.import_module("pyarrow").Table.from_batches(list(batches), batches.schema)

    def to_pandas(self) -> Any:
        """A pandas.DataFrame. Integers stay exact beside nulls, in pandas' own types for that."""
        pandas, table = importlib.import_module("pandas"), self.to_arrow()
        frame = table.to_pandas()
        for name, column in zip(table.column_names, table.columns):
            if column.null_count and (kind := str(column.type)).startswith(("int", "uint")):
                exact = pandas.api.types.pandas_dtype(kind.replace("uint", "UInt").replace("int", "Int"))
                frame[name] = column.to_pandas(types_mapper={column.type: exact}.get)
        return frame

    def to_polars(self) -> Any:
        """A polars.DataFrame."""
        return importlib.import_module("polars").DataFrame(self)

    def __repr__(self) -> str:
        return f"<furrow.Table {self.name!r}: {', '.join(self.columns)}>"


class Trace:
    """What furrow.open() gives."""

    def __init__(self, database: _tables.Database, allows_damage: bool) -> None:
        self._database = database
        self.allows_damage = allows_damage
        listed = _tables.tables(database)
        self._columns = {name: columns for name, _, _, columns in listed}
        self._event_tables = {name for name, _, is_of_events, _ in listed if is_of_events}
        self.tables = [name for name, may_have_rows, _, _ in listed if may_have_rows]
        self.hosts = _tables.hosts(database)
        self._check()

    def table(
        self, name: str, columns: Iterable[str] | None = None, where: Iterable[Comparison] = ()
    ) -> Table:
        """Only `columns` are decoded. All tests of `where`, such as ("total", ">", 100), must hold."""
        usual = [column for column, is_hidden in self._columns.get(name, []) if not is_hidden]
        return Table(self, name, usual if columns is None else _listed(columns), where)

    @property
    def warnings(self) -> list[str]:
        """Of losses, and of binaries that the tables read so far have lacked."""
        return _tables.warnings(self._database)

    @property
    def damage(self) -> list[str]:
        """Each place that could not be read so far, with the cause."""
        return _tables.damage(self._database)

    def _check(self) -> None:
        if self.damage and not self.allows_damage:
            raise Error(f"the trace is damaged: {self.damage[0]}")

    def __repr__(self) -> str:
        return f"<furrow.Trace: {', '.join(self.tables)}>"


def _listed(value: object) -> list[Any]:
    """A keyword takes one value or several."""
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
        return list(value)
    return [value]


def _time(value: int | str | None) -> str | None:
    if value is None or isinstance(value, str):
        return value
    seconds, nanoseconds = divmod(abs(operator.index(value)), 1_000_000_000)
    return f"{'-' if value < 0 else ''}{seconds}.{nanoseconds:09}"


def open(
    path: Path | Iterable[Path],
    *,
    begin: int | str | None = None,
    end: int | str | None = None,
    utc: bool = False,
    pid: int | Iterable[int] = (),
    thread: int | str | Iterable[int | str] = (),
    event: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    filter: str | None = None,
    pair: str | Iterable[str] = (),
    symbols: Path | Iterable[Path] = (),
    sysroot: Path = "",
    allow_damage: bool = False,
    warn: bool = True,
) -> Trace:
    """Opens the CTF traces under a folder, or a packed trace.

    Most keywords are options of `furrow query`. A time that is a number counts nanoseconds since the epoch.
    Damage is an error unless it is allowed, and losses give a TraceWarning unless `warn` is false.
    """
    pairs = [tuple(each.split(",")) for each in _listed(pair)]
    if any(len(each) not in (2, 3) for each in pairs):
        raise Error("a pair is 'BEGIN,END' or 'BEGIN,END,KEY'")
    paths = _listed(path)
    if not paths:
        raise Error("no trace is named")
    database = _tables.open(
        [os.path.abspath(os.path.expanduser(os.fsdecode(each))) for each in paths],
        _listed(event),
        _listed(exclude),
        filter,
        [operator.index(each) for each in _listed(pid)],
        [str(each) for each in _listed(thread)],
        _time(begin),
        _time(end),
        utc,
        pairs,
        [os.path.abspath(each) for each in _listed(symbols)],
        os.path.abspath(sysroot) if sysroot else "",
    )
    trace = Trace(database, allow_damage)
    for line in trace.warnings if warn else []:
        warnings.warn(f"{os.fsdecode(paths[0])}: {line}", TraceWarning, stacklevel=2)
    trace._check()
    return trace
