"""A folder of many hosts' traces as a data source of Spark 4. docs/data-frames.md describes it."""

from __future__ import annotations

import decimal
import fnmatch
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import unquote, urlparse

import pyarrow  # type: ignore
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition  # type: ignore
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema  # type: ignore

from . import _reading, _tables
from ._errors import Error

__all__ = ["Source"]

_Result = TypeVar("_Result")

_KEYWORDS = "filter", "begin", "end", "thread", "pair", "symbols", "sysroot"
_OPTIONS = {
    "path",
    "paths",
    "table",
    "columns",
    "traces",
    "partitionbytes",
    "allowdamage",
    "pushdown",
    *_KEYWORDS,
}
_SYMBOLS = {
    "EqualTo": "==",
    "LessThan": "<",
    "LessThanOrEqual": "<=",
    "GreaterThan": ">",
    "GreaterThanOrEqual": ">=",
}
_WIDE = pyarrow.decimal128(20, 0)
# Spark has no unsigned integers.
_SIGNED = {"uint8": pyarrow.int16(), "uint16": pyarrow.int32(), "uint32": pyarrow.int64(), "uint64": _WIDE}


def _for_spark(kind: Any) -> Any:
    return (
        pyarrow.list_(_for_spark(kind.value_type))
        if pyarrow.types.is_list(kind)
        else _SIGNED.get(str(kind), kind)
    )


def _joined(name: str, left: Any, right: Any) -> Any:
    """The type for a field that two hosts declare differently."""
    if {str(left), str(right)} <= {"int8", "int16", "int32", "int64", str(_WIDE)} and _WIDE in (left, right):
        return _WIDE
    try:
        schemas = [pyarrow.schema([(name, each)]) for each in (left, right)]
        return pyarrow.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pyarrow.ArrowException:
        if pyarrow.types.is_list(left) or pyarrow.types.is_list(right):
            raise Error(f"the column {name!r} is {left} in one trace and {right} in another") from None
        return pyarrow.string()


def _traces_in(folder: Path) -> list[Path]:
    """What lies directly in a folder is one recording each, unless the folder is one itself."""
    if not folder.is_dir() or any(
        (folder / name).exists() for name in ("metadata", "ust", "kernel", "archives")
    ):
        return [folder]
    found = [
        path
        for path in sorted(folder.iterdir())
        if not path.name.startswith((".", "_"))
        and (path.is_dir() or path.suffix == ".furrow" or not path.exists())
    ]
    if not found:
        raise Error(f"there is no trace in {folder}")
    return found


def _name_of(path: Path) -> str:
    return os.fsencode(path.name.removesuffix(".furrow")).decode(errors="replace")


def _flag(options: Any, key: str) -> bool:
    value: str = options.get(key, "false").lower()
    if value not in ("true", "false"):
        raise Error(f"{key} is true or false, not {value!r}")
    return value == "true"


@dataclass
class _Settings:
    """The options, and the traces that they name."""

    paths: list[Path]
    table: str
    partition_bytes: int
    allows_damage: bool
    keywords: dict[str, Any]

    @staticmethod
    def of(options: Any) -> _Settings:
        if unknown := sorted(set(options) - _OPTIONS):
            raise Error(f"the option {unknown[0]!r} is not supported")
        if "table" not in options:
            raise Error("say which table to read with .option('table', NAME)")
        paths = []
        for text in json.loads(options.get("paths", "[]")) + ([options["path"]] if "path" in options else []):
            url = urlparse(text)
            if url.scheme != "file" and "://" in text:
                raise Error(f"{text} is not supported: the traces must be in a folder that each executor has")
            paths += _traces_in(Path(unquote(url.path) if url.scheme == "file" else text).absolute())
        patterns = [each.strip() for each in options.get("traces", "*").split(",")]
        paths = [
            path for path in paths if any(fnmatch.fnmatchcase(_name_of(path), each) for each in patterns)
        ]
        if not paths:
            raise Error(f"the folder has no trace with a name like {' or '.join(patterns)}")
        size = options.get("partitionBytes", str(256 << 20))
        if not size.isdecimal() or int(size) == 0:
            raise Error(f"partitionBytes is a number above 0, not {size!r}")
        keywords = {key: options[key] for key in _KEYWORDS if key in options}
        return _Settings(paths, options["table"], int(size), _flag(options, "allowDamage"), keywords)

    def open(self, path: Path) -> _reading.Trace | None:
        """None only where damage is allowed."""
        try:
            return _reading.open(path, allow_damage=self.allows_damage, warn=False, **self.keywords)
        except Error as error:
            if not self.allows_damage:
                raise
            print(f"furrow: warning: {error}", file=sys.stderr)
            return None

    def survey(self, paths: list[Path], look: Callable[[Path, _reading.Trace], _Result]) -> list[_Result]:
        """Looks at each trace that has the table. Opening one mostly waits for its files."""

        def look_at(path: Path) -> list[_Result]:
            trace = self.open(path)
            return [look(path, trace)] if trace and self.table in trace._columns else []

        with ThreadPoolExecutor(16) as pool:
            return [result for results in pool.map(look_at, paths) for result in results]


@dataclass
class _Partition(InputPartition):  # type: ignore
    path: Path | None
    begin: int | None = None
    end: int | None = None


class _Reader(DataSourceReader):  # type: ignore
    def __init__(self, settings: _Settings, schema: Any) -> None:
        self.settings = settings
        self.schema = to_arrow_schema(schema)
        self.where: list[_reading.Comparison] = []
        # By the column `trace` or `host`.
        self.wanted: dict[str, set[object]] = {}

    def partitions(self) -> list[_Partition]:
        def split(path: Path, trace: _reading.Trace) -> list[_Partition]:
            if "host" in self.wanted and not self.wanted["host"] & {_name_of(path), *trace.hosts}:
                return []
            is_of_events = self.settings.table in trace._event_tables
            times = (
                _tables.split_times(trace._database, self.settings.partition_bytes) if is_of_events else []
            )
            starts: list[int | None] = [None, *times]
            return [_Partition(path, begin, end) for begin, end in zip(starts, [*times, None])]

        names = self.wanted.get("trace")
        paths = [path for path in self.settings.paths if names is None or _name_of(path) in names]
        return [each for parts in self.settings.survey(paths, split) for each in parts] or [_Partition(None)]

    def comparisons(self, partition: _Partition, own: Any) -> list[_reading.Comparison]:
        """Only those that mean to the reader what they mean to Spark."""
        where = [
            (column, symbol, value)
            for column, symbol, value in self.where
            if column in own.names
            and column not in ("trace", "host")
            and (pyarrow.types.is_string if isinstance(value, str) else pyarrow.types.is_integer)(
                own.field(column).type
            )
            and not (isinstance(value, str) and not value.isascii())
        ]
        bounds = (">=", partition.begin), ("<", partition.end)
        return where + [("time_ns", symbol, time) for symbol, time in bounds if time is not None]

    def read(self, partition: _Partition) -> Iterator[Any]:
        trace = partition.path and self.settings.open(partition.path)
        if not partition.path or not trace:
            return
        known = [name for name, _ in trace._columns[self.settings.table]]
        own = pyarrow.schema(trace.table(self.settings.table, known))
        columns = [name for name in known if _column_name(name) in self.schema.names] or known[:1]
        for batch in trace.table(self.settings.table, columns, self.comparisons(partition, own)).batches():
            arrays = dict(zip(map(_column_name, columns), batch.columns))
            name = pyarrow.scalar(_name_of(partition.path))
            arrays["trace"] = pyarrow.repeat(name, batch.num_rows)
            arrays["host"] = arrays["host"].fill_null(name) if "host" in arrays else arrays["trace"]
            nulls = pyarrow.nulls(batch.num_rows)
            cast = [arrays.get(field.name, nulls).cast(field.type, safe=False) for field in self.schema]
            yield pyarrow.RecordBatch.from_arrays(cast, schema=self.schema)
        for line in trace.damage + (trace.warnings if partition.begin is None else []):
            print(f"furrow: warning: {partition.path}: {line}", file=sys.stderr)


class _PushdownReader(_Reader):
    """Spark 4.1 gives a later query of the same frame the reader of an earlier one, filters and all."""

    def pushFilters(self, filters: list[Any]) -> Iterable[Any]:
        """All are handed back, so that Spark applies them to what is left."""
        for each in filters:
            kind = type(each).__name__
            if kind not in (*_SYMBOLS, "In") or len(each.attribute) != 1:
                continue
            [column], value = each.attribute, each.value
            if column in ("trace", "host") and kind in ("EqualTo", "In"):
                self.wanted[column] = set(value) if kind == "In" else {value}
            if isinstance(value, decimal.Decimal) and value == value.to_integral_value():
                value = int(value)
            if kind != "In" and (
                isinstance(value, str) or isinstance(value, int) and -(2**63) <= value < 2**64
            ):
                self.where.append((column, _SYMBOLS[kind], value))
        return filters


def _column_name(name: str) -> str:
    return "fields." + name if name.lower() == "trace" else name


class Source(DataSource):  # type: ignore
    """Once it is registered: spark.read.format("furrow").option("table", NAME).load(FOLDER)."""

    @classmethod
    def name(cls) -> str:
        return "furrow"

    def schema(self) -> Any:
        settings = _Settings.of(self.options)

        def schema_in(path: Path, trace: _reading.Trace) -> Any:
            return pyarrow.schema(trace.table(settings.table))

        schemas = settings.survey(settings.paths, schema_in)
        if not schemas:
            # For the message, which has the nearest name.
            _reading.open(settings.paths[0], warn=False).table(settings.table)
        kinds = {"trace": pyarrow.string(), "host": pyarrow.string()}
        for field in (field for schema in schemas for field in schema):
            name, kind = _column_name(field.name), _for_spark(field.type)
            kinds[name] = kind if kinds.get(name, kind) == kind else _joined(name, kinds[name], kind)
        names = (
            [each.strip() for each in self.options["columns"].split(",")]
            if "columns" in self.options
            else list(kinds)
        )
        if unknown := [name for name in names if name not in kinds]:
            raise Error(f"the table has no column {unknown[0]!r}; there are {', '.join(kinds)}")
        return from_arrow_schema(pyarrow.schema([(name, kinds[name]) for name in names]))

    def reader(self, schema: Any) -> _Reader:
        kind = _PushdownReader if _flag(self.options, "pushdown") else _Reader
        return kind(_Settings.of(self.options), schema)
