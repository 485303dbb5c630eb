"""Tables that are held in memory: sheets of a workbook and data frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from btcheck.model.errors import InputError
from btcheck.readers.cells import cell_text, first_few, folded, most_filled
from btcheck.readers.tables import HEAD_ROWS, Row, Table

_FRAME_CHUNK = 1 << 16  # rows turned into Python objects at a time


@dataclass(frozen=True)
class Grid(Table):
    cells: Sequence[Sequence[object]]
    skipped: int
    first_number: int

    def rows(self, columns: Sequence[int]) -> Iterator[Row]:
        for number, row in islice(enumerate(self.cells, self.first_number), self.skipped, None):
            if len(row) != len(self.header):
                raise InputError(
                    f"{self.place(number)} has {len(row)} cells and the header has "
                    f"{len(self.header)}; correct or delete the row"
                )
            yield number, tuple(row[k] for k in columns)


def grid_tables(
    name: str,
    cells: Sequence[Sequence[object]],
    header: list[str] | None = None,
    first_number: int = 1,
) -> Iterator[Table]:
    """One table for each row that could be the header."""
    if header:
        yield Grid(name, header, cells, 0, first_number)
        return
    for skipped, row in enumerate(cells[:HEAD_ROWS], 1):
        above = most_filled(cells[: skipped - 1])
        yield Grid(name, [*map(cell_text, row)], cells, skipped, first_number, widest_above=above)


def workbook_tables(
    name: str, path: Path, sheet: str | None, header: list[str] | None
) -> Iterator[Iterator[Table]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        titles = workbook.sheet_names
        chosen = [title for title in titles if sheet is None or folded(title) == folded(sheet)]
        if not chosen:
            raise InputError(
                f"{name} has no sheet {sheet!r}; give --sheet one of {first_few(titles)}"
            )
        for title in chosen:
            cells = workbook.get_sheet_by_name(title, load_merged_cells=False).to_python(
                False, preserve_errors=True
            )
            texts = [[getattr(cell, "value", cell) for cell in row] for row in cells]
            yield grid_tables(f"{name}, sheet {title!r}", texts, header)
    except CalamineError as error:
        raise InputError(
            f"{name} is not a readable workbook ({error}); unpack it if it is an archive, "
            "or save it again as xlsx or CSV"
        ) from None


@dataclass(frozen=True)
class Frame(Table):
    series: list[Any]

    def rows(self, columns: Sequence[int]) -> Iterator[Row]:
        for start in range(0, len(self.series[0]), _FRAME_CHUNK):
            chunk = [_cells(self.series[k], start) for k in columns]
            yield from enumerate(zip(*chunk, strict=True), start)


def frame_table(frame: Any) -> Table:
    """Rows are numbered from 0. A pandas index that is not a plain count becomes columns."""
    if hasattr(frame, "iloc"):
        counted = frame.index.names == [None] and frame.index.dtype.kind == "i"
        square = len(frame) == len(frame.columns) and set(frame.index) == set(frame.columns)
        if square or not counted:
            frame = frame.reset_index(allow_duplicates=True)
        series = [column for _, column in frame.items()]
    else:
        series = frame.get_columns()
    return Frame("the data frame", [cell_text(column.name) for column in series], series)


def _cells(series: Any, start: int) -> list[object]:
    rows = slice(start, start + _FRAME_CHUNK)
    if not hasattr(series, "iloc"):
        return list(series[rows].to_list())
    return list(series.iloc[rows].to_numpy(dtype=object, na_value=None).tolist())
