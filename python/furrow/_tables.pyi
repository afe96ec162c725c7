from typing import NewType

Database = NewType("Database", object)
Comparisons = list[tuple[str, int, int | float | str]]


def open(
    paths: list[str],
    patterns: list[str],
    exclusions: list[str],
    filter: str | None,
    pids: list[int],
    threads: list[str],
    begin: str | None,
    end: str | None,
    is_utc: bool,
    pairs: list[tuple[str, ...]],
    symbols: list[str],
    sysroot: str,
    /,
) -> Database:
    """The values are those of the command's options."""


def tables(database: Database, /) -> list[tuple[str, bool, bool, list[tuple[str, bool]]]]:
    """Each one's name, whether it may have rows, whether those are events, and which columns are hidden."""


def schema(database: Database, table: str, columns: list[str], where: Comparisons, allows: bool, /) -> object:
    """A capsule of Arrow's. An operator is a number of furrow::query::Comparison::Operator."""


def stream(database: Database, table: str, columns: list[str], where: Comparisons, allows: bool, /) -> object:
    """The same. Unless it `allows` damage, that ends the stream with an error."""


def warnings(database: Database, /) -> list[str]:
    """It reads the header of each packet, and so also finds damage to those."""


def damage(database: Database, /) -> list[str]:
    """What has been met so far."""


def hosts(database: Database, /) -> list[str]:
    """The different host names in the metadata."""


def recorded_events(database: Database, /) -> list[str]:
    """The names of which there is an event. It reads the whole trace."""


def split_times(database: Database, size: int, /) -> list[int]:
    """Rising times that cut the events into parts of about that many bytes."""
