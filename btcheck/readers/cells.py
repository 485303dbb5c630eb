"""Cells as text, and the spellings that count as the same."""

import re
import unicodedata
from collections.abc import Iterable

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b"))


def cell_text(cell: object) -> str:
    """A cell's text, composed (NFC) and with no stray spaces. Null and NaN are empty."""
    if not isinstance(cell, str):
        if cell is None or (isinstance(cell, float) and cell != cell):
            return ""
        if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
            return str(int(cell))
        cell = str(cell).lower() if isinstance(cell, bool) else str(cell)
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).translate(_INVISIBLE)
    return " ".join(cell.split())


def listed(given: object) -> list[object]:
    """An option's one value or several values."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]


def texts(given: object) -> list[str]:
    return [*map(cell_text, listed(given))]


def most_filled(rows: Iterable[Iterable[object]]) -> int:
    return max((sum(bool(cell_text(cell)) for cell in row) for row in rows), default=0)


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def header_key(name: str) -> str:
    """What `Model A`, `model_a` and `MODEL-A` have in common."""
    return re.sub(r"[\W_]", "", folded(name))
