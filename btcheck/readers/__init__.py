"""Files and data frames to `Comparisons`."""

import warnings
from typing import TYPE_CHECKING, Any

from btcheck.readers.options import Options

if TYPE_CHECKING:
    from btcheck.model.comparisons import Comparisons


def read(source: Any, **options: Any) -> "Comparisons":
    """Read games from a path, "-" (stdin), a binary stream, a data frame, or a list of those.

    Files are CSV, TSV, JSON or JSON Lines (also gzipped), Parquet or xlsx. The options are those
    of `btcheck fit`, with underscores. Labels are text. Unclear input raises InputError.
    """
    from btcheck.readers.games import read_games  # commands import this package for its options

    reading = read_games(source, Options.of(options))
    for doubt in reading.doubts:
        warnings.warn(doubt, stacklevel=2)
    return reading.data
