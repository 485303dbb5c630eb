"""Numbers as people write them, read with every digit."""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from btcheck.model.counts import LARGEST_COUNT, SMALLEST_COUNT
from btcheck.readers.cells import folded
from btcheck.readers.tables import Table
from btcheck.readers.tally import Tally

EXACT_SUMS = 2**49  # float64 adds multiples of 1/4 exactly below this
NOT_PLAYED = ("", "na", "n/a", "nan", "x", "-", "--", "–", "—", ".", "*")  # in a matrix

_PLAIN = re.compile(r"\d+\.?\d*")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_FORMS = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{grouping} '’]\d{{3}})+)([{mark}]\d*)?(e[+-]?\d{{1,6}})?"
    )
    for mark, grouping in (".,", ",.")
}
_TRUTH = {"true": Decimal(1), "false": Decimal(0)}


class NumberReader:
    """Reads the numbers of one table, whose clear cases settle what 1,234 means in it."""

    def __init__(self, table: Table, texts: Iterable[str], mark: str | None) -> None:
        self.texts, self.given = texts, mark
        self.points_may_group = table.points_may_group

    def __call__(self, text: str) -> Decimal | None:
        """None where the text is no number, or could be two."""
        if self.given:
            return _read(text, self.given)
        if not _EITHER_WAY.fullmatch(text):
            return plain_number(text)
        if self._shown:
            return _read(text, self._shown)
        return None if "," in text or self.points_may_group else Decimal(text)

    @cached_property
    def _shown(self) -> str | None:
        """The decimal mark of the numbers that can be read only one way, if they agree."""
        readings = {
            tuple(_readings(text)) for text in self.texts if not _EITHER_WAY.fullmatch(text)
        }
        marks = [reading[0] for reading in readings if len(reading) == 1]
        return marks[0] if len(marks) == 1 else None

    def why_not(self, text: str) -> str:
        if _EITHER_WAY.fullmatch(text):
            return ", whose mark may or may not group thousands; give --decimal '.' or ','"
        return ", but a number belongs there; correct it"


def plain_number(text: str) -> Decimal | None:
    """The number under whichever decimal mark makes sense of it, trying the point first."""
    number = _read(text, ".")
    return _read(text, ",") if number is None else number


def _readings(text: str) -> list[str]:
    return [mark for mark in _FORMS if _read(text, mark) is not None]


def _read(text: str, mark: str) -> Decimal | None:
    if mark == "." and _PLAIN.fullmatch(text):  # most numbers, at a tenth of the cost
        return Decimal(text)
    text = folded(text).replace("−", "-")
    if not _FORMS[mark].fullmatch(text):
        return None
    try:
        return Decimal(re.sub(rf"[^\de+{mark}-]", "", text).replace(mark, "."))
    except InvalidOperation:
        return None


def drop_hint(table: Table, column: int, text: str) -> str:
    return f"leave such rows out with --drop {shlex.quote(f'{table.header[column]}={text[:80]}')}"


def read_numbers(
    tally: Tally,
    columns: Sequence[int],
    mark: str | None,
    *,
    counts: bool,
    nothing: Iterable[str] = (),
) -> list[NDArray[Any]]:
    """Each column as float64 if that holds it exactly, or else as Decimals.

    Counts may be true or false and may not be negative. The words in `nothing` stand for 0.
    """
    reader = NumberReader(tally.table, (text for k in columns for text in tally.values[k]), mark)
    words = (_TRUTH if counts else {}) | dict.fromkeys(nothing, Decimal(0))
    return [_column(tally, column, reader, words, counts) for column in columns]


def _column(
    tally: Tally, column: int, reader: NumberReader, words: dict[str, Decimal], counts: bool
) -> NDArray[Any]:
    def require(valid: list[bool], why: Callable[[str], str]) -> None:
        if not all(valid):
            tally.refuse(
                ~np.array(valid)[tally.codes[column]],
                column,
                lambda text: f"{why(text)}, or {drop_hint(tally.table, column, text)}",
            )

    lowered = ((text, text.lower()) for text in tally.values[column])
    read = [words[word] if word in words else reader(text) for text, word in lowered]
    require([number is not None for number in read], reader.why_not)
    numbers = [number for number in read if number is not None]
    if counts:
        require(
            [not number or SMALLEST_COUNT <= float(number) <= LARGEST_COUNT for number in numbers],
            lambda _: f", but a count is 0 or from {SMALLEST_COUNT} to {LARGEST_COUNT}; correct it",
        )
    halves = all(
        abs(near := float(x)) < EXACT_SUMS and near % 0.5 == 0 and near == x for x in numbers
    )
    return np.array(numbers, dtype=np.float64 if halves else object)[tally.codes[column]]
