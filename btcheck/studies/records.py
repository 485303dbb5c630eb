"""What a study returns: comparisons with its paper, measurements of our own, and charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from btcheck.analysis.evaluation import Mean

SIGMAS = 3.5  # a true agreement is missed about once in 2,000 findings

Relation: TypeAlias = Literal["=", "≤", "≥"]
Style: TypeAlias = Literal["line", "dashed", "dotted", "points", "cloud", "bars"]


@dataclass(frozen=True)
class Finding:
    """A figure from a paper beside ours. The paper says: measured `relation` paper."""

    id: str
    description: str
    relation: Relation
    paper: float
    measured: float
    error: float  # the Monte Carlo standard error of `measured`
    design_spread: float  # its standard deviation between random designs
    allowance: float
    agrees: bool
    known_cause: str  # set for a disagreement that is on record

    @property
    def unexpected(self) -> bool:
        return not self.agrees and not self.known_cause


def compare(
    id: str,
    description: str,
    paper: float,
    measured: Mean | float,
    *,
    relation: Relation = "=",
    slack: float = 0.0,
    paper_trials: int | None = None,
    design_spread: float = 0.0,
    on_record: tuple[float, float, str] | None = None,
) -> Finding:
    """Agreement within `slack` (the paper's rounding, or its "about") plus SIGMAS deviations.

    The deviations are ours, the paper's own over `paper_trials`, and the spread of two designs.
    `on_record` is the range of a known other result, and its cause; it excuses no other result.
    """
    ours = measured if isinstance(measured, Mean) else Mean(float(measured), 0.0, 0)
    theirs = ours.error * sqrt(ours.trials / paper_trials) if paper_trials else 0.0
    allowance = slack + SIGMAS * hypot(ours.error, theirs, sqrt(2) * design_spread)
    excess = {"=": abs(ours.value - paper), "≤": ours.value - paper, "≥": paper - ours.value}
    agrees = bool(excess[relation] <= allowance)
    cause = ""
    if (
        on_record
        and not agrees
        and on_record[0] - allowance <= ours.value <= on_record[1] + allowance
    ):
        cause = on_record[2]
    figures = (float(paper), ours.value, ours.error, design_spread, allowance)
    return Finding(id, description, relation, *figures, agrees, cause)


def growth_rate(sizes: Sequence[int], means: Sequence[Mean]) -> Mean:
    """The least-squares slope of log(mean) on log(size), for independent means."""
    centred = np.log(sizes) - np.log(sizes).mean()
    weights = centred / (centred @ centred)
    slope = weights @ np.log([mean.value for mean in means])
    error = np.linalg.norm(weights * [mean.error / mean.value for mean in means])
    return Mean(float(slope), float(error), min(mean.trials for mean in means))


@dataclass(frozen=True)
class Addition:
    """A measurement for which the paper has no figure."""

    id: str
    description: str
    measured: float
    error: float


def add(id: str, description: str, measured: Mean | float) -> Addition:
    if isinstance(measured, Mean):
        return Addition(id, description, measured.value, measured.error)
    return Addition(id, description, float(measured), 0.0)


@dataclass(frozen=True, eq=False)
class Series:
    label: str
    x: ArrayLike
    y: ArrayLike
    whisker: ArrayLike | None = None
    style: Style = "line"
    colour: int | None = None  # a place in the palette; by default the series' own
    shade: ArrayLike | None = None  # a value that colours each point of a cloud


def curve(
    label: str,
    x: ArrayLike,
    means: Sequence[Mean],
    colour: int | None = None,
    style: Style = "line",
) -> Series:
    """Means, with whiskers of one standard error."""
    return Series(label, x, [m.value for m in means], [m.error for m in means], style, colour)


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log: Literal["", "x", "y", "xy"] = ""
    level: float | None = None  # a horizontal line for reference
    reach: Sequence[float] = ()  # heights that the y axis must include


@dataclass(frozen=True, eq=False)
class Chart:
    name: str  # of its PNG and CSV files
    caption: str
    panels: Sequence[Panel]


@dataclass(frozen=True, eq=False)
class Outcome:
    findings: Sequence[Finding] = ()
    additions: Sequence[Addition] = ()
    charts: Sequence[Chart] = ()
    not_run: str = ""  # the reason, if so
