"""Counting the distinct rows of a large file in duckdb, confined to that file."""

import glob
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

from btcheck.model.arrays import Indices
from btcheck.readers.tables import Query, Unreadable


@contextmanager
def connect(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection that loads no extension, opens no URL and has `path` as the variable `file`."""
    pattern = glob.escape(str(path))  # duckdb reads every name as a pattern
    config: dict[str, str | bool | int | float | list[str]] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "allow_community_extensions": False,
        "python_enable_replacements": False,
        # With more threads duckdb stops merging repeated rows early, and memory follows the rows.
        "threads": 2,
        "memory_limit": "600MB",  # the rest goes to the temporary folder
    }
    with TemporaryDirectory(prefix="btcheck-") as spill, duckdb.connect(config=config) as database:
        database.execute(
            f"""
            SET enable_progress_bar = false;
            SET temp_directory = {literal(spill)};
            SET VARIABLE file = {literal(pattern)};
            SET allowed_paths = [{literal(str(path))}, {literal(pattern)}];
            SET enable_external_access = false;
            SET lock_configuration = true;
            """
        )
        try:
            yield database
        except (duckdb.Error, RuntimeError) as error:
            if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
                raise KeyboardInterrupt from None
            raise Unreadable(str(error).splitlines()[0]) from error


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def count_distinct(query: Query) -> tuple[list[tuple[list[object], Indices]], Indices]:
    """For each column its values and each distinct row's code; and the rows' repeats."""
    names = [f"v{position}" for position in range(len(query.cells))]
    selected = ", ".join(f"{cell} AS {name}" for cell, name in zip(query.cells, names, strict=True))
    counting = (
        f"n FROM {query.scan}" if query.counted else f"count(*) AS n FROM {query.scan} GROUP BY ALL"
    )
    columns = []
    with connect(query.path) as database:
        database.execute(f"CREATE TABLE tally AS SELECT {selected}, {counting}")
        for name in names:
            text = f"coalesce({name}::VARCHAR, '')"
            # The empty text is always a member, since duckdb refuses an enum with none.
            database.execute(
                f"CREATE TYPE {name}s AS ENUM (SELECT {text} FROM tally UNION SELECT '')"
            )
            values = database.sql(f"SELECT enum_range(NULL::{name}s)").fetchall()[0][0]
            if query.misread and any(map(re.compile(query.misread).match, values)):
                raise Unreadable("a value was misread")
            codes = _integers(database, f"enum_code({text}::{name}s)::INTEGER")
            columns.append((values, codes))
        return columns, _integers(database, "n")


def _integers(database: duckdb.DuckDBPyConnection, expression: str) -> Indices:
    return np.asarray(database.sql(f"SELECT {expression} AS x FROM tally").fetchnumpy()["x"])
