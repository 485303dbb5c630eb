"""Terminal output in which users' text stays text: no markup and no control characters."""

import sys
from collections.abc import Collection, Iterable, Sequence

from rich.cells import cell_len


def printable(text: object) -> str:
    """One line of text, with anything a terminal would act on written as an escape."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def table(
    header: Sequence[str], rows: Iterable[Sequence[object]], right: Collection[str] = ()
) -> str:
    """Aligned columns that never cut a cell short. Columns named in `right` align right."""
    cells = [list(header), *([printable(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])

    def padded(name: str, cell: str, width: int) -> str:
        space = " " * (width - cell_len(cell))
        return space + cell if name in right else cell + space

    return "\n".join("  ".join(map(padded, header, row, widths)).rstrip() for row in cells)


def tell(message: str) -> None:
    """Progress and messages go to stderr, so that stdout holds results alone."""
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def show_status(line: str) -> None:
    """On a terminal, a line that the next one replaces. An empty line clears it."""
    if sys.stderr.isatty():
        print(f"\x1b[K{printable(line)}\r", end="", file=sys.stderr, flush=True)
