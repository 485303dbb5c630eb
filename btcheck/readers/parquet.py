"""Parquet files, which duckdb alone reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from btcheck.readers.cells import cell_text
from btcheck.readers.database import connect
from btcheck.readers.tables import Query, Row, Table

_SCAN = "read_parquet(getvariable('file'), hive_partitioning = false)"


@dataclass(frozen=True)
class Parquet(Table):
    path: Path
    cells: list[str]

    def rows(self, columns: Sequence[int]) -> Iterator[Row]:
        selected = ", ".join(f"({self.cells[k]})::VARCHAR" for k in columns)
        with connect(self.path) as database:
            cursor = database.execute(f"SELECT {selected} FROM {_SCAN}")
            yield from enumerate(iter(cursor.fetchone, None), 1)

    def queries(self, columns: Sequence[int]) -> Iterator[Query]:
        yield Query(self.path, _SCAN, [self.cells[k] for k in columns])


def parquet_table(name: str, path: Path) -> Table:
    with connect(path) as database:
        schema = database.sql(f"DESCRIBE FROM {_SCAN}").fetchall()
    cells = [_cell(column, kind) for column, kind, *_ in schema]
    return Parquet(name, [cell_text(column) for column, *_ in schema], path, cells)


def _cell(column: str, kind: str) -> str:
    quoted = '"' + column.replace('"', '""') + '"'
    if kind in ("FLOAT", "DOUBLE"):  # as in a data frame, NaN is empty and 7.0 is 7
        return rf"regexp_replace({quoted}::VARCHAR, '\.0$|^-?nan$', '')"
    return quoted
