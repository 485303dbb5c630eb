"""pandas and polars frames, which count their own distinct rows. Neither library is imported."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from btcheck.readers.cells import cell_text
from btcheck.readers.tables import Row, Table


@dataclass(frozen=True)
class Frame(Table):
    frame: Any

    def rows(self, columns: Sequence[int]) -> Iterator[Row]:
        return enumerate(_rows(self._selected(columns)))

    def counted(self, columns: Sequence[int]) -> Mapping[Sequence[object], int]:
        selected = self._selected(columns)
        names = list(selected.columns)
        if _is_pandas(selected):
            groups = selected.groupby(
                names, dropna=False, observed=True, sort=False, as_index=False
            )
            sizes = groups.size()
        else:
            sizes = selected.group_by(names).len()
        counts: Counter[Sequence[object]] = Counter()
        for row in _rows(sizes):
            counts[row[:-1]] += row[-1]
        return counts

    def _selected(self, columns: Sequence[int]) -> Any:
        """Under plain names, since a frame's own may repeat or clash with that of the count."""
        at = self.frame.iloc if _is_pandas(self.frame) else self.frame
        return type(self.frame)({f"c{place}": at[:, k] for place, k in enumerate(columns)})


def frame_table(frame: Any) -> Table:
    """Rows are numbered from 0. A pandas index that is not a plain count becomes columns."""
    if _is_pandas(frame):
        counted = frame.index.names == [None] and frame.index.dtype.kind == "i"
        square = len(frame) == len(frame.columns) and set(frame.index) == set(frame.columns)
        frame = frame.reset_index(drop=counted and not square, allow_duplicates=True)
    return Frame("the data frame", [*map(cell_text, frame.columns)], frame)


def _is_pandas(frame: Any) -> bool:
    return hasattr(frame, "iloc")


def _rows(frame: Any) -> Iterator[tuple[Any, ...]]:
    if not _is_pandas(frame):
        rows: Iterator[tuple[Any, ...]] = frame.iter_rows()
        return rows
    columns = (frame[name].to_numpy(dtype=object, na_value=None).tolist() for name in frame.columns)
    return zip(*columns, strict=True)
