"""The progress of a Monte Carlo run, on stderr."""

import sys

from btcheck.report.terminal import printable, tell


def show_progress(name: str, done: int, total: int) -> None:
    """On a terminal, one line that is rewritten; in a log, a line for each finished run."""
    line = f"{name}: {done:,} of {total:,} trials"
    if sys.stderr.isatty():
        rest = "" if done == total else f"{printable(line)}\r"
        print(f"\x1b[K{rest}", end="", file=sys.stderr, flush=True)
    elif done == total:
        tell(line)
