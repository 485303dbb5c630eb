"""The progress of a Monte Carlo run, on stderr."""

import sys

from btcheck.report.terminal import show_status, tell


def show_progress(name: str, done: int, total: int) -> None:
    """On a terminal, one line that is rewritten; in a log, a line for each finished run."""
    line = f"{name}: {done:,} of {total:,} trials"
    show_status("" if done == total else line)
    if done == total and not sys.stderr.isatty():
        tell(line)
